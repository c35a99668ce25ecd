"""What Keynote and PowerPoint need of a deck's XML, beside what it shows."""

import io
import re
import zipfile

import pytest
from lxml import etree
from pptx import Presentation

from dtengine.export.deck.presentation import to_deck
from dtengine.export.deck.slides import TextLine, write
from dtengine.runtime.language import speaking
from tests.export.documents.test_handing_over import TEST, TRAINING, briefing_of, leavers

WIDE = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")
FOREST = {"algorithm": "forest"}


def parts_of(names, language="en", **choices):
    frame = (
        leavers(*TRAINING, *TEST).replace({"monthly": names[1]}).rename(columns={"plan": names[0]})
    )
    with speaking(language):
        file = zipfile.ZipFile(io.BytesIO(to_deck(briefing_of(frame, 100, **choices))))
    names = [name for name in file.namelist() if name.endswith((".xml", ".rels"))]
    return {name: etree.fromstring(file.read(name)) for name in names}


def test_the_notes_master_is_listed_after_the_slide_master():
    parts = parts_of(["plan", "monthly"])
    masters, notes_masters, *_rest = parts["ppt/presentation.xml"]
    assert masters.tag.endswith("}sldMasterIdLst") and notes_masters.tag.endswith("MasterIdLst")
    [key] = notes_masters.find("{*}notesMasterId").attrib.values()
    relation = parts["ppt/_rels/presentation.xml.rels"].find(f"*[@Id='{key}']")
    assert parts["ppt/" + relation.get("Target")].tag.endswith("}notesMaster")
    assert not any(b"YaHei" in etree.tostring(root) for root in parts.values())


@pytest.mark.parametrize(
    ("names", "language", "tag", "font"),
    [
        (["plan", "monthly"], "zh_CN", "zh-CN", "Microsoft YaHei"),
        (["套餐", "按月"], "en", "zh-CN", "Microsoft YaHei"),
        (["契約", "月払い"], "en", "ja-JP", "Yu Gothic"),
        (["요금제", "월간"], "en", "ko-KR", "Malgun Gothic"),
    ],
)
def test_east_asian_text_has_its_language_and_font(names, language, tag, font):
    places = set()
    for name, root in parts_of(names, language).items():
        for run in root.iterfind(".//{*}r"):
            if WIDE.search(run.findtext("{*}t")):
                properties = run.find("{*}rPr")
                assert (properties.get("lang"), properties[-1].get("typeface")) == (tag, font)
                places |= {name.split("/")[1], *(["table"] if run.xpath(TABLE_CELL) else [])}
    assert places >= {"slides", "notesSlides", "table"}


TABLE_CELL = "ancestor::*[local-name() = 'tc']"


def test_a_chart_of_chinese_names_has_them_too_in_an_english_deck():
    charts = [r for r in parts_of(["套餐", "按月"], **FOREST).values() if r.tag.endswith("Space")]
    [chart] = [root for root in charts if "套餐" in "".join(root.itertext())]
    assert [etree.QName(each).localname for each in chart[:3]] == ["date1904", "lang", "chart"]
    assert chart[1].get("val") == "zh-CN"
    defaults = chart.findall(".//{*}defRPr")
    assert {(d.get("lang"), d[-1].get("typeface")) for d in defaults} == {
        ("zh-CN", "Microsoft YaHei")
    }


def test_a_negative_threshold_has_a_sign_after_which_no_line_breaks():
    slide = (deck := Presentation()).slides.add_slide(deck.slide_layouts[6])
    frame = slide.shapes.add_textbox(0, 0, 1, 1).text_frame
    write(frame, [TextLine("-3.5 ≤ x < -2 and code = A-1 and 10-20 < band and y = -1", 12)])
    assert frame.text == "−3.5 ≤ x < −2 and code = A-1 and 10-20 < band and y = -1"
