"""One row's prediction with its reasons, as the estimators' `explain` returns it."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from dtengine.explain.row_path import RowPath
from dtengine.explain.shap.main_reasons import end_names, steps_of, without_rounding
from dtengine.explain.shap.values import Shap, why_undefined
from dtengine.model.models import Model
from dtengine.model.targets import Classes
from dtengine.runtime.language import _

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(repr=False, eq=False)
class Explanation:
    """One row's prediction and its reasons. Print it, or show it in a notebook.

    Attributes
    ----------
    prediction
        What `predict` gives for the row.
    probabilities : Series or None
        What `predict_proba` gives, by class. None for a regressor.
    reasons : list of str
        The steps that led to the prediction, in words.
    shap_values : Series or None
        What each feature adds to the prediction, or to the predicted class. None for a rule set or
        an oblique tree.
    expected_value : float or None
        The value from which the SHAP values are measured.
    """

    prediction: Any
    probabilities: pd.Series | None
    reasons: list[str]
    shap_values: pd.Series | None
    expected_value: float | None
    _model: Model
    _path: RowPath

    @classmethod
    def of(cls, model: Model, path: RowPath, classes: Any, shap: Shap | None) -> "Explanation":
        found = cls(path.prediction, None, path.reasons, None, None, model, path)
        if classes is not None:
            found.prediction = classes[found._output]
            found.probabilities = pd.Series(path.estimate, classes)
        if shap:
            names = [column.name for column in model.columns]
            [values] = shap.values_for(path.X, found._output)
            found.shap_values = pd.Series(without_rounding(shap, values), names)
            found.expected_value = float(shap.expected[found._output])
        return found

    @property
    def _output(self) -> int:
        return int(self._path.prediction) if isinstance(self._model.target, Classes) else 0

    def plot(self) -> "Figure":
        """A plotly waterfall chart, from the expected value to the prediction."""
        from dtengine.draw.shap_charts import waterfall

        shap = Shap(self._model)  # says why, if there are no values
        assert self.shap_values is not None
        return waterfall(shap, self._path.X[0], self.shap_values.to_numpy(), self._output)

    def _sum(self) -> list[tuple[str, str]]:
        """The lines of the sum of SHAP values, each a name and a number."""
        if self.shap_values is None or self.expected_value is None:
            return []
        values, start = self.shap_values.to_numpy(), self.expected_value
        names, steps = steps_of(self._model, self._path.X[0], values)
        spread, form = abs(values).sum(), self._model.target.format
        first, final = end_names(Shap(self._model), self._path.X[0], self._output)
        return [
            (first, form.text(start, spread)),
            *zip(names, map(form.signed, steps), strict=True),
            (final, form.text(start + values.sum(), spread)),
        ]

    def _headings(self) -> tuple[str, str]:
        title = f"{self._model.target.name}: {self._path.answer}"
        return title, why_undefined(self._model) or _(
            "SHAP values ({scale}):", scale=Shap(self._model).scale_name(self._output)
        )

    def __repr__(self) -> str:
        (title, heading), lines = self._headings(), self._sum()
        steps = [f"{number}. {reason}" for number, reason in enumerate(self.reasons, 1)]
        width = max((len(number) for _name, number in lines), default=0)
        table = [f"  {number:>{width}}  {name}" for name, number in lines]
        return "\n".join([title, *steps, "", heading, *table])

    def _repr_html_(self) -> str:
        title, heading = map(escape, self._headings())
        steps = "".join(f"<li>{escape(reason)}</li>" for reason in self.reasons)
        rows = "".join(
            f'<tr><td style="text-align:left">{escape(name)}</td><td>{escape(number)}</td></tr>'
            for name, number in self._sum()
        )
        # The classes keep a notebook from reading two dollar signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b></p><ol>{steps}</ol>'
            f"<p>{heading}</p><table>{rows}</table></div>"
        )
