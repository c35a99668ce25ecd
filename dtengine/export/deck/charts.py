"""Draws the bar charts and the gains chart on the slides that `presentation` lays out.

Each chart keeps its numbers in an embedded sheet, so it can be edited in PowerPoint.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
)
from pptx.enum.dml import MSO_LINE
from pptx.util import Pt

from dtengine.draw import colours
from dtengine.evaluate.gains import Gains, Selection
from dtengine.export.deck.slides import (
    STRONG,
    Box,
    Slide,
    paint,
    rgb,
)
from dtengine.runtime.language import _


def add_bars(
    slide: Slide,
    box: Box,
    names: Sequence[str],
    series: dict[str, list[Any]],
    form: str,
    description: str,
    is_upright: bool = False,
) -> Any:
    data = CategoryChartData(form)
    data.categories = names
    for name, values in series.items():
        data.add_series(name, [None if v is None or np.isnan(v) else float(v) for v in values])
    kind = XL_CHART_TYPE.COLUMN_CLUSTERED if is_upright else XL_CHART_TYPE.BAR_CLUSTERED
    chart = slide.chart(box, kind, data, description)
    chart.value_axis.visible, chart.category_axis.reverse_order = False, not is_upright
    chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    numbers = (value for values in series.values() for value in values if value is not None)
    if not any(number < 0 for number in numbers):
        chart.value_axis.minimum_scale = 0
    plot = chart.plots[0]
    plot.gap_width, plot.vary_by_categories = 45, False
    for each, colour in zip(plot.series, [colours.NEUTRAL, STRONG][-len(series) :], strict=True):
        paint(each.format.fill, colour)
        each.invert_if_negative = False
        labels = each.data_labels
        labels.show_value, labels.number_format, labels.font.size = True, form, Pt(12)
    if len(series) > 1:
        _add_legend(chart)
    return chart


def _add_legend(chart: Any) -> None:
    chart.has_legend = True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False


def name_axis(axis: Any, name: str) -> None:
    axis.axis_title.text_frame.text = name
    font = axis.axis_title.text_frame.paragraphs[0].runs[0].font
    font.size, font.bold, font.color.rgb = Pt(13), False, rgb(colours.FAINT_INK)


def add_gains(
    slide: Slide, box: Box, gains: Gains, at_cutoff: Selection | None, description: str
) -> None:
    data, marked = XyChartData("0%"), [at_cutoff] if at_cutoff else []
    curve = [gains.top(step / 20) for step in range(21)] + marked
    points = {
        _("The model"): sorted(curve, key=lambda top: top.share),
        _("At random"): [gains.top(0), gains.top(1)],
        _("The cut-off"): marked,
    }
    for name in filter(points.get, points):
        series = data.add_series(name)
        for top in points[name]:
            series.add_data_point(top.share, top.captured)
    _style_gains(slide.chart(box, XL_CHART_TYPE.XY_SCATTER_LINES_NO_MARKERS, data, description))


def _style_gains(chart: Any) -> None:
    names = _("Top share of the rows"), _("Share found")
    for axis, name in zip((chart.category_axis, chart.value_axis), names, strict=True):
        axis.minimum_scale, axis.maximum_scale, axis.major_unit = 0, 1, 0.2
        axis.tick_labels.number_format, axis.tick_labels.number_format_is_linked = "0%", False
        axis.major_gridlines.format.line.color.rgb = rgb(colours.tint(colours.NEUTRAL, 0.3))
        name_axis(axis, name)
    model, chance, *cutoff = chart.plots[0].series
    model.format.line.color.rgb, model.format.line.width = rgb(STRONG), Pt(3)
    chance.format.line.color.rgb, chance.format.line.width = rgb(colours.EDGE), Pt(1.5)
    chance.format.line.dash_style = MSO_LINE.DASH
    for point in cutoff:
        point.marker.style, point.marker.size = XL_MARKER_STYLE.DIAMOND, 13
        paint(point.marker.format.fill, colours.class_colour(1))
        point.format.line.fill.background()
    _add_legend(chart)
