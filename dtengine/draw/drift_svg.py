"""A chart of the training rows against new rows, as SVG for a report that loads no script."""

from html import escape

from dtengine.draw import colours
from dtengine.draw.text import shorten
from dtengine.evaluate.drift.significance import Spread
from dtengine.model.wording import percent
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _

ROW_HEIGHT, LABEL_EMS = 26, 20
SVG_WIDTH, SVG_LABEL_WIDTH, SVG_BAR_WIDTH = 640, 260, 320


def sides_of(spread: Spread) -> list[tuple[str, str, Array]]:
    then, now = spread.shares
    return [(_("In training"), colours.NEUTRAL, then), (_("Now"), colours.ACCENT, now)]


def then_and_now_svg(spread: Spread) -> str:
    """A pair of horizontal bars for each bin."""
    sides, parts = sides_of(spread), []
    longest = max(shares.max() for _name, _colour, shares in sides) or 1

    def text(x: float, y: float, content: str, more: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y}" {more}>{escape(content)}</text>')

    def bar(x: float, y: float, width: float, colour: str) -> None:
        parts.append(f'<rect x="{x}" y="{y}" width="{width:.1f}" height="10" fill="{colour}"/>')

    for row, label in enumerate(spread.labels, 1):
        y = row * ROW_HEIGHT + 15
        text(SVG_LABEL_WIDTH - 8, y, shorten(label, LABEL_EMS), 'text-anchor="end"')
    for side, (name, colour, shares) in enumerate(sides):
        bar(SVG_LABEL_WIDTH + 120 * side, 4, 10, colour)
        text(SVG_LABEL_WIDTH + 120 * side + 15, 13, name)
        for row, share in enumerate(shares, 1):
            y, width = row * ROW_HEIGHT + 11 * side, SVG_BAR_WIDTH * share / longest
            bar(SVG_LABEL_WIDTH, y, width, colour)
            text(SVG_LABEL_WIDTH + width + 4, y + 9, percent(share, ".1f"), 'font-size="10"')
    size = SVG_WIDTH, ROW_HEIGHT * (len(spread.labels) + 1)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {size[0]} {size[1]}" font-size="12" fill="currentColor">'
        f"{''.join(parts)}</svg>"
    )
