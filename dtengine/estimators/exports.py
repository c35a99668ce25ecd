"""The exports as methods of a fitted estimator."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from sklearn.utils.validation import check_is_fitted

from dtengine.draw.dot import to_dot
from dtengine.export import picture
from dtengine.export.code.python import to_python
from dtengine.export.sql.query import to_sql
from dtengine.export.text.indented import export_text
from dtengine.export.text.rules import export_rules
from dtengine.model.models import Model
from dtengine.runtime.language import N_


class TextExport(NamedTuple):
    """A text that the page offers."""

    title: str
    file_name: str
    language: str | None  # to highlight
    method: str = ""
    note: str = ""


_LEAVES = N_(
    "A leaf shows (rows), or (rows/misclassified). With weights it shows its rows, then its "
    "weight/misclassified weight."
)
_CLEAN_VALUES = N_(
    "The query stops at a cell such as $1,200 or 17/04/2023. The Data tab downloads any table in a "
    "form that it takes."
)
FORMS = {
    "text": TextExport(N_("Text"), "tree.txt", None, "export_text", _LEAVES),
    "rules": TextExport(N_("Rules"), "rules.txt", None, "export_rules"),
    "python": TextExport(N_("Python"), "predict.py", "python", "to_python"),
    "sql": TextExport(N_("SQL"), "predict.sql", "sql", "to_sql", _CLEAN_VALUES),
    "dot": TextExport(N_("DOT"), "tree.dot", "dot", "to_dot"),
}


class Exports:
    """Goes before BaseEstimator among the bases, to take over its display in a notebook."""

    model_: Any

    def _fitted_model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def export_text(self) -> str:
        return export_text(self._fitted_model())

    def export_rules(self) -> str:
        """A rule set's rules, or an if-then rule for each leaf, with their training support."""
        return export_rules(self._fitted_model())

    def to_dot(self, tree: int = 0) -> str:
        """`tree` chooses among an ensemble's trees. A rule set draws the tree it came from."""
        return to_dot(picture.tree_at(self._fitted_model(), tree))

    def to_svg(self, tree: int = 0) -> str:
        """The picture of `to_dot`."""
        return picture.to_svg(picture.tree_at(self._fitted_model(), tree))

    def to_python(self) -> str:
        """The source of a stand-alone `predict(row: dict)`."""
        return to_python(self._fitted_model())

    def to_sql(
        self,
        table: str | Sequence[str],
        dialect: str = "sqlite",
        column: str = "prediction",
        details: bool = True,
    ) -> str:
        """A SELECT of the prediction and all of `table`, for sqlite, duckdb, postgres or spark.

        With `details`, each class's probability and a tree's leaf follow the prediction.
        """
        return to_sql(self._fitted_model(), table, dialect, column, details)

    def _html_repr(self) -> str:
        # scikit-learn's _repr_html_ and _repr_mimebundle_ both call this.
        if not hasattr(self, "model_"):
            return super()._html_repr()  # type: ignore[misc]
        return f"<p><code>{escape(repr(self))}</code></p>{picture.to_notebook_html(self.model_)}"
