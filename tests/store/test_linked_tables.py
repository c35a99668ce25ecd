"""A link's table keeps its target, features and tree, though a file like it is now read otherwise.

links_v3_tables.json has links that the last release of version 3 made, with what it showed.
"""

import json
from pathlib import Path

import pytest

from dtengine.export.text.indented import export_text
from dtengine.runtime.memo import Memo
from dtengine.store.link import pack, unpack
from dtengine.study.setup import Setup
from dtengine.tables import parse_table
from tests.study.posing import fitted

LINKS = json.loads(Path(__file__).with_name("links_v3_tables.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", LINKS)
def test_a_stored_link_shows_what_it_did(name):
    link = unpack(LINKS[name]["query"])
    assert unpack(pack(link)) == link  # as the address is rewritten
    frame = parse_table(link.table, options=link.reading).frame
    setup = Setup(frame, link.choices, Memo(), dict(link.reading.kinds))
    assert setup.target == LINKS[name]["target"]
    assert list(setup.problem.columns) == LINKS[name]["features"]
    assert export_text(fitted(setup)[1].tree).splitlines() == LINKS[name]["tree"]
