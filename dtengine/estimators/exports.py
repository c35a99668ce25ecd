"""The estimators' methods that export a fitted model, and the list of them that the page offers.

The exports themselves are written in `export/`.
"""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from sklearn.utils.validation import check_is_fitted

from dtengine.draw.dot import to_dot
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.export import picture
from dtengine.export.code.python import to_python
from dtengine.export.sql.query import to_sql
from dtengine.export.text.indented import export_text
from dtengine.export.text.rules import export_rules
from dtengine.model.models import Model
from dtengine.runtime.language import N_


class TextExport(NamedTuple):
    """One export that the page offers as text."""

    title: str
    file_name: str
    language: str | None  # for syntax highlighting
    method: str = ""
    note: str = ""


_LEAVES = N_(
    "In a leaf, (20/3) means 20 training rows, of which 3 are misclassified, and (20) gives only "
    "the number of rows. With weights, a leaf shows its rows, and then its weight/misclassified "
    "weight."
)
_CLEAN_VALUES = N_(
    "The query stops with an error at a value such as $1,200 or 17/04/2023. To convert such a "
    "table, upload it in a new browser tab, and press Download as read in the Data tab there."
)
FORMS = {
    "text": TextExport(N_("Text"), "tree.txt", None, "export_text", _LEAVES),
    "rules": TextExport(N_("Rules"), "rules.txt", None, "export_rules"),
    "python": TextExport(N_("Python"), "predict.py", "python", "to_python"),
    "sql": TextExport(N_("SQL"), "predict.sql", "sql", "to_sql", _CLEAN_VALUES),
    "dot": TextExport(N_("DOT"), "tree.dot", "dot", "to_dot"),
}


class Exports:
    """Must come before BaseEstimator among the bases, so that a notebook shows the tree."""

    model_: Any
    monitor_: DriftMonitor

    def _fitted_model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def export_text(self) -> str:
        """The model as indented text, with a line for each branch."""
        return export_text(self._fitted_model())

    def export_rules(self) -> str:
        """A rule set's rules, or an if-then rule for each leaf, with their training support."""
        return export_rules(self._fitted_model())

    def to_dot(self, tree: int = 0) -> str:
        """The tree in Graphviz's DOT language.

        `tree` chooses among an ensemble's trees. A rule set draws the tree that its rules came
        from.
        """
        return to_dot(picture.tree_at(self._fitted_model(), tree))

    def to_svg(self, tree: int = 0) -> str:
        """The tree as an SVG picture. `tree` chooses among an ensemble's trees."""
        return picture.to_svg(picture.tree_at(self._fitted_model(), tree))

    def to_python(self) -> str:
        """The source code of a function `predict(row: dict)` that does not need dtengine."""
        return to_python(self._fitted_model(), self.monitor_.alarm)

    def to_sql(
        self,
        table: str | Sequence[str],
        dialect: str = "sqlite",
        column: str = "prediction",
        details: bool = True,
        surrogates: bool = True,
    ) -> str:
        """A SELECT statement that returns the prediction and all the columns of `table`.

        `dialect` is "sqlite", "duckdb", "postgres" or "spark". `column` names the prediction. With
        `details`, the probability of each class and a single tree's leaf id follow it. Pass
        `surrogates=False` if the table lacks the features that only surrogate splits read.
        """
        return to_sql(self._fitted_model(), table, dialect, column, details, surrogates)

    def _html_repr(self) -> str:
        # scikit-learn's _repr_html_ and _repr_mimebundle_ both call this.
        if not hasattr(self, "model_"):
            return super()._html_repr()  # type: ignore[misc]
        return f"<p><code>{escape(repr(self))}</code></p>{picture.to_notebook_html(self.model_)}"
