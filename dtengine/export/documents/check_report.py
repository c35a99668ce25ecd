"""`CheckReport`: the result of checking a model on new rows, as text, HTML and DataFrames."""

from collections.abc import Iterator
from html import escape
from textwrap import fill

import pandas as pd
from pandas.io.formats.printing import get_adjustment

from dtengine.draw.drift_svg import SVG_WIDTH, then_and_now_svg
from dtengine.draw.text import one_line
from dtengine.evaluate.drift.check import Check
from dtengine.export.documents import check_sections
from dtengine.export.documents.blocks import Heading, HtmlBlock, Picture, TextTable, to_html
from dtengine.runtime.language import _

LINE_WIDTH = 100


class CheckReport:
    """What `check` returns. docs/guides/checking.md explains how to read it."""

    def __init__(self, check: Check) -> None:
        self._check = check
        self.ok = check.ok
        self.verdict = check.verdict
        self.findings = check.findings

    @property
    def columns(self) -> pd.DataFrame:
        """A row for each feature that the model reads, the worst first."""
        figures = "psi", "missing_then", "missing", "unseen", "out_of_range"
        rows = [
            (f.name, f.has_changed, *(getattr(f, name) for name in figures), " ".join(f.findings))
            for f in self._check.features
        ]
        frame = pd.DataFrame(rows, columns=["feature", "changed", *figures, "finding"])
        return frame.set_index("feature")

    @property
    def segments(self) -> pd.DataFrame:
        """A row for each segment, the worst first."""
        check, rows = self._check, []
        for each in check.segments:
            row = {"leaf": each.leaf, "rule": each.rule, "rows": each.n_now}
            row["share_then"] = each.share_then
            row["share"] = each.share_now
            if check.n_labelled:
                row |= {"class": each.label} if each.label else {}
                row |= {name: getattr(each, name) for name in ("expected", "actual", "low", "high")}
                row |= {"changed": each.has_changed, "verdict": _(each.verdict)}
            rows.append(row)
        return pd.DataFrame(rows).set_index("leaf")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each score. It is empty without the target."""
        source = self._check.summary.source
        rows = [
            (
                s.metric.label,
                s.then,
                s.now,
                source,
                bool(s.is_worse),
                check_sections.score_verdict(s.is_worse),
            )
            for s in self._check.scores
        ]
        frame = pd.DataFrame(rows, columns=["score", "then", "now", "source", "changed", "verdict"])
        return frame.set_index("score")

    def __repr__(self) -> str:
        findings = check_sections.main_findings(self._check)
        lines = [fill(self.verdict, LINE_WIDTH)]
        lines += (fill(f"- {each}", LINE_WIDTH, subsequent_indent="  ") for each in findings)
        lines += ["", fill(check_sections.scope_of(self._check), LINE_WIDTH)]
        for title, note, table, *_charts in check_sections.sections_of(self._check):
            lines += ["", title, *filter(None, [fill(note, LINE_WIDTH)]), *_text_lines(table)]
        return "\n".join(lines)

    def to_html(self) -> str:
        """The whole report with its charts, as one page that loads nothing."""
        title = _("Check of the model for {target}", target=self._check.model.target.name)
        return to_html(title, self._blocks(), is_spacious=True)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles cannot change the rest of a notebook.
        style = "width: 100%; height: 40rem; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'

    def _blocks(self) -> Iterator[HtmlBlock]:
        yield Heading(self.verdict, 3)
        yield from check_sections.main_findings(self._check)
        yield check_sections.scope_of(self._check)
        for section in check_sections.sections_of(self._check):
            yield from (Heading(section.title), section.note, section.table_beside_charts or "")
            for name, spread in section.charts[: check_sections.MAX_FEATURES]:
                yield "" if section.is_table_charted else Heading(name, 4)
                yield Picture(then_and_now_svg(spread), SVG_WIDTH * 0.75)


def _text_lines(table: TextTable) -> list[str]:
    """Long words in the first column, such as rules, go last so that the figures stay in line."""
    with pd.option_context("display.unicode.east_asian_width", True):
        text = get_adjustment()
    columns = [[*map(one_line, each)] for each in zip(table.header, *table.rows, strict=True)]
    widths = [max(map(text.len, column)) for column in columns]
    padded = [
        text.justify(column, width, "left" if place in table.words else "right")
        for place, (column, width) in enumerate(zip(columns, widths, strict=True))
    ]
    if widths[0] > LINE_WIDTH // 3:
        padded.append(padded.pop(0))
    return ["  " + "  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
