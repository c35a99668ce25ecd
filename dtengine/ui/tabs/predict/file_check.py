"""The check of a scored file: one verdict, with the evidence folded away beneath it."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from dtengine.draw.drift_charts import then_and_now
from dtengine.evaluate.drift.check import Check
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.export.checked import check_upload
from dtengine.export.documents import check_sections
from dtengine.export.documents.check_report import CheckReport
from dtengine.export.scored import Upload
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.memo import Memo
from dtengine.ui.shell import controls, downloads, markup, visit
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.state import Store

FINDINGS_BESIDE_VERDICT = 3
CHARTS_ACROSS = 3


def show(store: Store, memo: Memo, monitor: DriftMonitor, upload: Upload, file_name: str) -> None:
    key = monitor, upload, visit.current().language
    try:
        with st.spinner(_("Checking the rows…")):
            check = memo.get("checked", key, partial(check_upload, monitor, upload))
    except DataError as fault:  # such as words in a numeric target, which scoring does not read
        markup.note(_("The rows could not be checked. {why}", why=fault))
        return
    lines = [f"**{markup.markdown(check.verdict)}**", ""]
    lines += (f"- {markup.markdown(each)}" for each in check.findings[:FINDINGS_BESIDE_VERDICT])
    if check.ok:
        st.success("\n".join(lines), icon=":material/check_circle:")
    else:
        st.warning("\n".join(lines), icon=":material/warning:")
    show_evidence = partial(_show_evidence, check, file_name)
    controls.section(store, _("Evidence of the check"), "check", show_evidence)


def _show_evidence(check: Check, file_name: str) -> None:
    report = File(f"{PurePath(file_name).stem}_check.html", CheckReport(check).to_html)
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.offer(_("Download the check"), report)
        markup.note(check_sections.scope_of(check))
    for finding in check_sections.main_findings(check)[FINDINGS_BESIDE_VERDICT:]:
        markup.say(finding)
    # One line of charts is enough, unless more features than that have changed.
    n_changed = sum(each.has_changed for each in check.features)
    n_charts = CHARTS_ACROSS if n_changed <= CHARTS_ACROSS else 2 * CHARTS_ACROSS
    for number, section in enumerate(check_sections.sections_of(check)):
        markup.heading(section.title)
        if section.note:
            markup.note(section.note)
        if table := section.table_beside_charts:
            markup.table(table.header, table.rows, n_labels=len(table.words))
        charts = section.charts[:n_charts]
        columns = st.columns(CHARTS_ACROSS, gap="medium") if charts else []
        for place, (name, spread) in enumerate(charts):
            with columns[place % len(columns)]:
                if table:
                    markup.say(name)
                markup.chart(then_and_now(spread), f"check_{number}_{place}")
