"""The widgets of `ui/shell/controls.py`, apart from the page."""

from streamlit.testing.v1 import AppTest


def script():
    import streamlit as st

    from dtengine.ui.shell import controls, visit
    from dtengine.ui.shell.state import Field

    field = Field("size", 1, st.session_state["changes"].append)
    controls.select("Size", field, {1: "8 rows", 2: "12 rows"})
    st.session_state["report"] = visit.current().controls["size"].change


def test_a_list_ignores_the_old_label_of_an_option():
    """Streamlit reports that label in place of a value, if the labels changed before a click."""
    app = AppTest.from_function(script, default_timeout=60)
    app.session_state["changes"] = changes = []
    report = app.run().session_state["report"]
    report("10 rows")
    report(2)
    assert changes == [2]
