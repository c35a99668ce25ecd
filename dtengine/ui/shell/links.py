"""Keep the address in step with the page, and open the page from an address."""

from dataclasses import replace
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from dtengine.runtime.errors import DataError
from dtengine.store.link import FOCUS, MOST_UNPACKED_BYTES, Link, pack, unpack
from dtengine.tables import Table
from dtengine.tables.examples import EXAMPLES
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import table_choices, visitor_choices
from dtengine.ui.shell.lessons import LESSONS
from dtengine.ui.sidebar.source import FIRST_EXAMPLE, Source, use_text
from dtengine.ui.tree.canvas import Focus


def open_from_address() -> None:
    """At the start of a visit, and when the browser's Back or Forward has changed the address."""
    state, query = st.session_state, st.query_params.to_dict()
    is_link = bool({"v", "s"} & set(query))
    is_wanted = _has_navigated(query) if "address" in state else is_link
    state.setdefault("address", (None, query))
    if not is_wanted:
        return
    try:
        link = unpack(query) if is_link else Link(FIRST_EXAMPLE)
        if not link.table.strip() and link.example not in {*EXAMPLES, *LESSONS}:
            raise DataError(
                "This link names an example that is not here, so the page starts afresh."
            )
    except DataError as problem:
        st.warning(markup.markdown(str(problem)), icon=":material/link_off:")
        return
    key = use_text(link.table, link.title or "Shared table", from_link=True) or link.example
    table_choices(key).values.clear()
    table_choices(key).values.update(link.choices)
    visitor_choices().values.update(example=link.example, algorithm=link.algorithm, tab=link.tab)
    folds = set(link.folds[:20])
    state.update({f"fold_{name}": name in folds for name in folds | markup.open_folds()})
    state.update(open_folds=folds, foci={})
    sets = {name: set(link.focus.get(name, ())) for name in ("opened", "closed")}
    state["linked_focus"] = Focus(**{**link.focus, **sets})


def _has_navigated(query: dict[str, str]) -> bool:
    """A quick click can also bring an old address, but then the view has changed too."""
    example, written = st.session_state["address"]
    return example is not None and query != written and _query_of(example) == written


def _view(source: Source) -> Link:
    state, visitor = st.session_state, visitor_choices()
    _, focus = state.get("foci", {}).get("tree", (None, state.get("linked_focus", Focus())))
    shown = {name: getattr(focus, name) for name in FOCUS}
    return Link(
        algorithm=visitor.get("algorithm", ""),
        tab=visitor.get("tab", ""),
        folds=tuple(sorted(markup.open_folds())),
        choices=dict(source.choices.values),
        focus={
            name: sorted(value) if isinstance(value, set) else value
            for name, value in shown.items()
            if value
        },
    )


def _query_of(source: Source) -> dict[str, str]:
    """Nothing of a visitor's own table enters the address, unless it came that way."""
    if source.is_example:
        link = replace(_view(source), example=source.key)
        return (link != Link(FIRST_EXAMPLE) and pack(link)) or {}
    if source.from_link:
        return pack(replace(_view(source), title=source.title, table=str(source.content))) or {}
    return {}


def update_address(source: Source) -> None:
    query = _query_of(source)
    if st.query_params.to_dict() != query:
        st.query_params.from_dict(query)
    st.session_state["address"] = source if source.is_example else None, query


def link_to(source: Source, table: Table) -> str | None:
    """None if it would be too long. Of a visitor's file it holds the table as read, and no more."""
    link = replace(_view(source), tab=visitor_choices().get("tab_before_export", ""))
    if source.is_example:
        query = pack(replace(link, example=source.key))
    elif table.frame.size > MOST_UNPACKED_BYTES:
        return None
    else:
        choices = {
            name: value for name, value in link.choices.items() if not name.startswith("read.")
        }
        choices |= _exact_reading(table, dict(source.options.kinds))
        query = pack(
            replace(
                link, title=source.title, table=table.frame.to_csv(index=False), choices=choices
            )
        )
    return f"{st.context.url or ''}?{urlencode(query)}" if query else None


def _exact_reading(table: Table, corrected: dict[str, str]) -> dict[str, object]:
    """The options under which the table's own CSV reads back as it is."""
    kinds = {
        name: kind for name, kind in table.understood.kinds if kind != "number" or name in corrected
    }
    orders = [
        (name, tuple(map(str, values.cat.categories)))
        for name, values in table.frame.items()
        if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
    ]
    return {
        "read.separator": ",",
        "read.header_row": 1,
        "read.decimal": ".",
        "read.missing": (),
        "read.merge_spellings": False,
        "read.kinds": tuple(kinds.items()),
        "read.orders": tuple(orders),
    }
