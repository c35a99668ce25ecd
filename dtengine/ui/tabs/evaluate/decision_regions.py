"""The Evaluate tab's section that plots the model's predictions over two features."""

import streamlit as st

from dtengine.draw import score_charts
from dtengine.draw.text import shorten
from dtengine.evaluate import regions
from dtengine.model import wording
from dtengine.model.models import columns_read
from dtengine.runtime.language import _
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace


def show(space: Workspace, ranked: list[int]) -> None:
    """`ranked` holds the indices of the features, the most important first."""
    data, model, field = space.fit.trainer.data, space.fit.model, space.store.view_field
    usable = space.memo.get(
        "axes", len(data), lambda: {i for i in ranked if regions.can_be_an_axis(data, i)}
    )
    offered = {data.columns[index].name: index for index in ranked if index in usable}
    if len(offered) < 2:
        markup.note(_("This picture needs two features that are numeric or have few categories."))
        return
    with st.container(horizontal=True):
        across = offered.pop(controls.select(_("Horizontal axis"), field("across"), list(offered)))
        up = offered.pop(controls.select(_("Vertical axis"), field("up"), list(offered)))
        # No category is typical of all rows, so the most important column's can be chosen.
        read, held_at = set(columns_read(model, False)), dict[int, float]()
        for index in [i for i in offered.values() if i in read and data.columns[i].categories][:1]:
            name, values = data.columns[index].name, data.columns[index].categories
            label = markup.markdown(_("With {column} at", column=shorten(name, 16)))
            usual = controls.among(field("held"), values, values[int(regions.typical(data, index))])
            held_at[index] = values.index(controls.select(label, usual, values))
    found = regions.decision_regions(model, data, across, up, held_at)
    markup.chart(score_charts.regions_chart(found, data), "regions")
    held = [f"{each.name} = {wording.value_text(each, at)}" for each, at in found.held.items()]
    markup.note(
        _(
            "Held fixed: {values}. Unless you choose a value, the median or the most frequent one "
            "is used. The dots are training rows, which have their own values of these features. "
            "So a dot on another colour is not always misclassified.",
            values=wording.listing(held, 8),
        )
        if held
        else _("The model uses no other feature. The dots are training rows.")
    )
