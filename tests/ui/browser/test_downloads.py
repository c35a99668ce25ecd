"""How the report and the PNG look in a browser."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dtengine.learn.settings import Pruning
from tests.export.documents.test_report import report_of

BROKEN_WORDS = r"""() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\w+([.,]\d+)*%?/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.mark.parametrize("width", [360, 1440])
def test_nine_classes_break_no_word_and_do_not_widen_the_page(browser, width):
    rng, column = np.random.default_rng(0), "mean_length_of_the_lesions_on_the_stem_in_mm"
    labels = rng.integers(0, 9, 12_000)
    frame = pd.DataFrame({column: labels + rng.normal(0, 0.3, len(labels)).round(1)})
    frame["disease"] = [f"Phytophthora{label}" for label in labels]
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        page.set_content(report_of(frame, "cart", [column], pruning=Pruning(cp=0.01)))
        assert page.evaluate(BROKEN_WORDS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_png_ends_in_a_legend_with_each_class_colour(app):
    picture = Image.open(BytesIO(app.download("PNG"))).convert("RGB")
    last_line = np.asarray(picture)[-60:].reshape(-1, 3)
    okabe_ito = {(0, 114, 178), (230, 159, 0), (0, 158, 115)}
    assert okabe_ito <= set(map(tuple, last_line.tolist()))
