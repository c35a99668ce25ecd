"""The ROC and precision-recall curves of each class against the rest."""

import plotly.graph_objects as go

from dtengine.draw import colours, figures
from dtengine.draw.figures import diagonal, scatter
from dtengine.draw.text import plotly_text, shorten
from dtengine.evaluate.gains import Gains
from dtengine.evaluate.metrics import Evaluation
from dtengine.runtime.language import N_, _


def curve_classes(evaluation: Evaluation) -> list[int]:
    """The largest classes that some rows have and some lack."""
    totals = evaluation.confusion.sum(axis=1)
    return [
        label
        for label in evaluation.ranked
        if totals[label] > 0 and (evaluation.actual != label).any()
    ]


def ranking_curves(evaluation: Evaluation, is_roc: bool) -> go.Figure:
    traces = []
    for label in curve_classes(evaluation):
        probability = evaluation.probabilities[:, evaluation.ranked.index(label)]
        gains = Gains.of(probability, evaluation.actual == label, evaluation.weight)
        if is_roc:
            x, y = gains.false_positive_rate, gains.captured
            title, area = N_("{name} (AUC {area})"), gains.auc
        else:
            x, y = gains.captured, gains.precision
            title, area = N_("{name} (AP {area})"), gains.average_precision
        shown, short = figures.thinned(len(x), 400), shorten(evaluation.classes[label], 9)
        name = plotly_text(_(title, name=short, area=f"{area:.3f}"))
        line = {"color": colours.class_colour(label), "shape": "linear" if is_roc else "vh"}
        traces.append(scatter("lines", x[shown], y[shown], name=name, line=line, hoverinfo="x+y"))
    rates = _("false positive rate"), _("true positive rate")
    titles = rates if is_roc else (_("recall"), _("precision"))
    xaxis, yaxis = (figures.axis(title, range=[-0.02, 1.02]) for title in titles)
    shapes = [diagonal(0, 1)] if is_roc else []
    return figures.figure(traces, 330, xaxis=xaxis, yaxis=yaxis, shapes=shapes, showlegend=True)
