"""The textbook's chart of entropy, Gini and misclassification error in a node of two classes."""

import numpy as np
import plotly.graph_objects as go

from dtengine.draw import colours, figures
from dtengine.explain.notation import Notation
from dtengine.model.criteria import entropy, gini, misclassification_error
from dtengine.runtime.language import _


def impurity_curves(notation: Notation) -> go.Figure:
    """Each impurity against p, the proportion of one class."""
    p = np.linspace(0, 1, 101)
    nodes = np.column_stack([p, 1 - p])
    curves = {
        _("Entropy"): entropy(nodes) * notation.per_bit,
        _("Gini"): gini(nodes),
        _("Misclassification error"): misclassification_error(nodes),
    }
    traces = [
        figures.scatter("lines", p, values, name=name, line={"color": colours.class_colour(index)})
        for index, (name, values) in enumerate(curves.items())
    ]
    xaxis = figures.axis(_("p, the proportion of one class"))
    yaxis = figures.axis(_("impurity"), rangemode="tozero")
    return figures.figure(traces, 260, xaxis=xaxis, yaxis=yaxis, showlegend=True, hovermode="x")
