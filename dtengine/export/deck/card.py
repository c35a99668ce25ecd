"""The slide that shows a scorecard, in two tables side by side."""

import math

import numpy as np

from dtengine.evaluate.results.card_table import card_table, scale_table
from dtengine.export.deck.measuring import LEADING, fitted, n_lines, table_points
from dtengine.export.deck.slides import BODY, Deck, TextLine
from dtengine.export.documents.blocks import TextTable
from dtengine.model.scorecard import Scorecard, points_text
from dtengine.model.targets import Classes
from dtengine.runtime.language import _, count

MAX_ROWS, MAX_ROWS_IN_ONE_TABLE = 24, 8
MAX_CLASSES, MAX_LISTED = 4, 8
GUTTER, FOOT_GAP = 20, 8
FOOT_POINTS, MAX_FOOTNOTE_LINES = 11, 3
CROWDED_ROWS = 18  # with more, a footnote gets one line. Speaker notes keep the typical values.


def add_card(deck: Deck, card: Scorecard) -> None:
    slide = deck.slide(_("The scorecard"), card.combination)
    table, notes = card_table(card, MAX_LISTED), []
    header, rows = table.titles[:-1], [row[:-1] for row in table.texts]
    if isinstance(card.target, Classes) and card.link == "softmax":
        header[1:] = names = card.target.names
        if len(names) > MAX_CLASSES:
            header[1:] = [_("Most points")]
            for row, points in zip(rows, np.vstack([card.start, card.points]), strict=True):
                row[1:] = [f"{names[points.argmax()]} {points_text(points.max())}"]
            notes.append(_("The workbook has the points for every class."))
    if len(rows) > MAX_ROWS:
        facts = {"some": MAX_ROWS - 1, "all": count(len(card.lines))}
        notes.append(_("The first {some} of {all} are listed.", **facts))
        rows = rows[:MAX_ROWS]
    if card.link == "logistic":
        steps = (f"{total}: {share}" for total, share in scale_table(card).texts[::2])
        notes.append(_("From total to probability: {steps}", steps="  ·  ".join(steps)))
    most_lines = 1 if len(rows) > CROWDED_ROWS else MAX_FOOTNOTE_LINES
    texts = filter(None, ["  ".join(notes), card.missing_text])
    footnotes = [fitted(text, FOOT_POINTS, BODY.width, most_lines) for text in texts]
    n_foot_lines = sum(n_lines(text, FOOT_POINTS, BODY.width) for text in footnotes)
    foot_height = n_foot_lines * FOOT_POINTS * LEADING + FOOT_GAP
    room = BODY.height - foot_height

    n_tables = 1 if len(rows) <= MAX_ROWS_IN_ONE_TABLE else 2
    length = math.ceil(len(rows) / n_tables)
    width = (BODY.width - GUTTER * (n_tables - 1)) / n_tables
    boxes, tables = [], []
    for place in range(n_tables):
        own, left = (
            rows[place * length : (place + 1) * length],
            BODY.left + place * (width + GUTTER),
        )
        height = room * (len(own) + 1) / (max(length, MAX_ROWS_IN_ONE_TABLE) + 1)
        boxes.append(BODY._replace(left=left, width=width, height=height))
        tables.append(TextTable(header, own, (0,)))
    halves = list(zip(boxes, tables, strict=True))
    points = min(table_points(half, box.width, box.height, 14) for box, half in halves)
    for box, half in halves:
        slide.table(box, half, points)
    foot = BODY._replace(top=BODY.top + room + FOOT_GAP, height=foot_height - FOOT_GAP)
    slide.text(foot, [TextLine(text, FOOT_POINTS) for text in footnotes])
    whole_card = ["  ".join(row[:-1]) for row in card_table(card).texts]
    slide.speaker_notes([*whole_card, card.missing_text])
