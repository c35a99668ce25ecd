"""Gives a deck's Chinese, Japanese or Korean text its language and a font.

Without them PowerPoint takes such text for English. It then chooses a font character by character,
often a Japanese one for Chinese, and may start a line with a comma or a full stop.
"""

import re
from typing import Any, NamedTuple

from lxml import etree
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import XmlPart
from pptx.oxml.ns import qn

from dtengine.runtime.language import _


class Script(NamedTuple):
    language: str
    font: str  # one that Office has on Windows and on macOS


CHINESE = Script("zh-CN", "Microsoft YaHei")
JAPANESE = Script("ja-JP", "Yu Gothic")
KOREAN = Script("ko-KR", "Malgun Gothic")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
_HANGUL = re.compile("[\u1100-\u11ff\uac00-\ud7a3]")
_EAST_ASIAN = re.compile(
    "[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef"
    "\U00020000-\U0003ffff]"
)


def mark_languages(presentation: Any) -> None:
    """Marks the text of slides, tables, charts and notes. Call it on the finished deck."""
    parts = presentation.part.package.iter_parts()
    roots = [part._element for part in parts if isinstance(part, XmlPart)]
    texts = {root: _text_of(root) for root in roots}
    if not _EAST_ASIAN.search(whole := "".join(texts.values())):
        return
    # The three languages share characters, so a text of only those goes by the rest of the deck.
    usual = CHINESE if _("en").startswith("zh") else _script_of(whole, CHINESE)
    for root, text in texts.items():
        for run in root.iter(qn("a:r")):
            if _EAST_ASIAN.search(run.text):
                _mark(run.get_or_add_rPr(), _script_of(run.text, usual))
        if root.tag == qn("c:chartSpace") and _EAST_ASIAN.search(text):
            _mark_chart(root, _script_of(text, usual))
    _set_theme_font(presentation.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME), usual)


def _set_theme_font(part: Any, script: Script) -> None:
    """Sets the theme's East Asian font, for text that a person adds to the slides."""
    theme = etree.fromstring(part.blob)
    for font in theme.iter(qn("a:ea")):
        font.set("typeface", script.font)
    part.blob = etree.tostring(theme, encoding="UTF-8", standalone=True)


def _text_of(root: Any) -> str:
    """All the text of a part: its runs, and a chart's names and number formats."""
    holders = root.iter(qn("a:t"), qn("c:v"), qn("c:formatCode"))
    return "".join(holder.text or "" for holder in holders)


def _script_of(text: str, otherwise: Script) -> Script:
    if _KANA.search(text):
        return JAPANESE
    return KOREAN if _HANGUL.search(text) else otherwise


def _mark(properties: Any, script: Script) -> None:
    properties.attrib.update({"lang": script.language, "altLang": "en-US"})
    # The schema has it after the fill and the Latin font, and we write nothing that follows it.
    etree.SubElement(properties, qn("a:ea"), typeface=script.font)


def _mark_chart(chart: Any, script: Script) -> None:
    """Marks a chart's labels, which are not runs and so take the chart's default properties."""
    for properties in list(chart.iter(qn("a:defRPr"))):
        _mark(properties, script)
    for ending in chart.iter(qn("a:endParaRPr")):
        ending.set("lang", script.language)
    place = len(chart.findall(qn("c:date1904")))  # the only element that comes before it
    chart.insert(place, chart.makeelement(qn("c:lang"), val=script.language))
