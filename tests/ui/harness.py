"""The page without a browser."""

import html
import json
import re
from pathlib import Path
from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from dtengine.store.view import Focus
from dtengine.teach.lessons import LESSONS
from dtengine.ui.shell import address
from dtengine.ui.shell.visit import Visit

SCRIPT = str(Path(__file__).resolve().parents[2] / "streamlit_app.py")


FAULTS = Path(__file__).with_name("tables")
LINKS = json.loads((Path(__file__).parents[1] / "store/links_v1.json").read_text(encoding="utf-8"))
WIDGETS = "selectbox select_slider slider toggle button_group number_input text_input multiselect"


def name_of(widget):
    return widget.key.rpartition("@")[0]


class Page:
    def __init__(self, example=None, query=None, store=None, like=None):
        self.app = AppTest.from_file(SCRIPT, default_timeout=120)
        self.app.query_params.update(query or {})
        if store:  # a new visit that is handed a table and its state
            self.app.session_state["visit"] = visit = Visit("en")
            visit.store, visit.addressed = store, ("", None)
        if like:  # and what another page's visit holds beside that
            visit.language = like.visit.language
            visit.has_clicked_a_node = like.visit.has_clicked_a_node
        self.history = []  # of addresses, as a browser keeps it
        self.run()
        if example:
            self.set("example", example)

    def run(self):
        self.app.run()
        assert [[*problem.stack_trace, problem.message] for problem in self.app.exception] == []
        if self.history[-1:] != [self.address]:
            self.history.append(self.address)
        return self

    @property
    def address(self):
        query = self.app.query_params.items()
        return {name: value[0] if isinstance(value, list) else value for name, value in query}

    def go_to(self, query):
        """Within the visit, as Back and Forward do."""
        self.app.query_params.clear()
        self.app.query_params.update(query)
        with patch.object(address, "is_back_or_forward", lambda: True):
            return self.run()

    def back(self):
        del self.history[-1]
        return self.go_to(self.history[-1])

    @property
    def visit(self):
        return self.app.session_state["visit"]

    @property
    def store(self):
        return self.visit.store

    def widgets(self):
        return [widget for kind in WIDGETS.split() for widget in self.app.get(kind)]

    def widget(self, name):
        (found,) = (widget for widget in self.widgets() if name_of(widget) == name)
        return found

    def set(self, name, value):
        if name == "example" and value in LESSONS:
            self.visit.open_example(value)
            self.store.show(is_asking=False)  # past the first step's guess
            return self.run()
        self.widget(name).set_value(value)
        return self.run()

    def value(self, name):
        return self.widget(name).value

    def tab(self, title):
        self.store.open_tab(title.lower())
        return self.run()

    def unfold(self, *names):
        self.store.show(sections=self.store.state.view.sections | set(names))
        return self.run()

    def open_settings(self, label):
        """An expander of the sidebar, which in a lesson is empty until it is opened."""
        (box,) = (each for each in self.app.sidebar.expander if each.label == label)
        self.app.session_state[box.key] = True
        return self.run()

    def select_node(self, node_id):
        self.store.show(focus=Focus(selected=int(node_id)))
        return self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def upload(self, content, name="table.csv", uploader=None):
        if isinstance(content, Path):
            content, name = content.read_bytes(), content.name
        if hasattr(content, "to_csv"):
            content = content.to_csv(index=False)
        content = content.encode() if isinstance(content, str) else content
        (uploader or self.app.sidebar.file_uploader[0]).set_value((name, content, "text/plain"))
        return self.run()

    def remove_upload(self):
        self.app.sidebar.file_uploader[0].set_value(None)
        self.app.sidebar.button("removing").click()  # as page.js does
        return self.run()

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.app.metric}

    @property
    def text(self):
        parts = [element.proto.body for element in self.app.get("html")]
        text = html.unescape(
            re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", " ".join(parts), flags=re.S)
        )
        alerts = [
            alert.value for kind in ("error", "warning", "info") for alert in self.app.get(kind)
        ]
        return " ".join([*text.split(), *map(_unescaped, alerts)])

    @property
    def toasts(self):
        return " ".join(_unescaped(toast.value) for toast in self.app.toast)


def _unescaped(markdown):
    return re.sub(r"\\(.)", r"\1", markdown)
