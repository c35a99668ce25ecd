"""The page without a browser."""

import html
import re
from pathlib import Path

from streamlit.testing.v1 import AppTest

SCRIPT = str(Path(__file__).resolve().parents[2] / "streamlit_app.py")


class Page:
    def __init__(self, example=None, query=None):
        self.app = AppTest.from_file(SCRIPT, default_timeout=120)
        self.app.query_params.update(query or {})
        self.run()
        if example:
            self.set("example", example)

    def run(self):
        self.app.run()
        assert [[*problem.stack_trace, problem.message] for problem in self.app.exception] == []
        return self

    def widgets(self):
        kinds = (
            "selectbox select_slider slider toggle button_group number_input text_input multiselect"
        )
        return [widget for kind in kinds.split() for widget in self.app.get(kind)]

    def set(self, key, value):
        (widget,) = (widget for widget in self.widgets() if widget.key == key)
        widget.set_value(value)
        return self.run()

    def value(self, key):
        return self.app.session_state[key]

    def tab(self, name):
        self.app.session_state["choices"]["tab"] = name
        return self.run()

    def unfold(self, *names):
        for name in names:
            self.app.session_state[f"fold_{name}"] = True
        return self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def upload(self, content, name="table.csv", uploader=None):
        if hasattr(content, "to_csv"):
            content = content.to_csv(index=False)
        content = content.encode() if isinstance(content, str) else content
        (uploader or self.app.sidebar.file_uploader[0]).set_value((name, content, "text/plain"))
        return self.run()

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.app.metric}

    @property
    def text(self):
        parts = [element.proto.body for element in self.app.get("html")]
        text = html.unescape(
            re.sub(r"<style>.*?</style>|<[^>]*>", " ", " ".join(parts), flags=re.S)
        )
        alerts = [
            alert.value for kind in ("error", "warning", "info") for alert in self.app.get(kind)
        ]
        return " ".join([*text.split(), *(re.sub(r"\\(.)", r"\1", alert) for alert in alerts)])
