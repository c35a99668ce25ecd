"""Names and values appear literally, and run nothing."""

import numpy as np
import pandas as pd

VALUES = [
    "R&D",
    "<30",
    "D:\\",
    "a:b",
    "![](x)",
    "<img src=x>",
    "好瓜",
    "🍉",
    "two\nlines",
    "%{y}",
    "a\\Nb",
    "*a* <= $b$",
]
NAMES = ["cost ($)", "cost (%)", "<b>R&D</b> \\"]


def flat(text):
    return " ".join(text.replace("\u2060", "").split())


def test_awkward_text_in_tree_charts_labels_and_messages(app, tmp_path):
    rng = np.random.default_rng(0)
    values = VALUES * 3
    table = pd.DataFrame({NAMES[0]: rng.random(36).round(2), NAMES[1]: rng.random(36).round(2)})
    table[NAMES[2]], table["<i>y</i>"], table["![](x) :smile: $a$ -> $b$"] = values, values, "same"
    table.to_csv(path := tmp_path / "awkward.csv", index=False)
    app.upload(path)
    app.press("ID3")

    expected = {flat(value) for value in VALUES}
    assert expected | {NAMES[2]} <= set(map(flat, app.tree_text))
    assert expected == set(map(flat, app.page.locator(".legend span").all_text_contents()))
    assert set(NAMES) <= set(
        app.page.locator(".st-key-column_scores .ytick text").all_text_contents()
    )
    app.click_text("Worked arithmetic")
    assert expected <= set(map(flat, app.page.locator(".dt-table th").all_text_contents()))
    assert app.page.locator(".katex-error").count() == 0

    app.tab("Evaluate")
    assert expected == set(
        map(flat, app.page.locator(".st-key-confusion .xtick text").all_text_contents())
    )
    app.click_text("Whom to contact: cut-off, costs and gains")
    assert all(f"predicted as {value}" in flat(app.text) for value in expected - {"![](x)"})
    for tab in ("Compare", "Data"):
        app.tab(tab)
        assert NAMES[2] in app.text

    app.select("Column to predict", table.columns[-1])
    assert table.columns[-1] in flat(app.page.get_by_test_id("stAlert").inner_text())
    assert app.page.get_by_test_id("stMain").locator("img").count() == 0
    assert not [url for url in app.requests if url.endswith("/x")]


def test_thirty_classes_and_very_long_labels(app, tmp_path):
    codes = np.arange(900) % 30
    name = "How satisfied were you, all things considered, with " + "很长的问题" * 30 + " the end"
    labels = [f"An answer that goes on {'and on ' * 30}number {code}" for code in codes]
    pd.DataFrame({name: labels, "noise": np.arange(900) % 7, "class": labels}).to_csv(
        path := tmp_path / "long.csv", index=False
    )
    app.upload(path)
    swatches = app.page.locator(".legend i").evaluate_all("all => all.map(i => i.style.background)")
    assert len(set(swatches)) == 30
    assert len(set(app.page.locator(".legend span").all_text_contents())) == 30
    assert app.page.locator("#node-0").bounding_box()["width"] < 260
    overflowing = app.page.locator("g.node[tabindex]").evaluate_all(
        """nodes => nodes.filter(node => [...node.querySelectorAll('text')].some(text =>
            text.getBoundingClientRect().right >
            node.querySelector('.box').getBoundingClientRect().right
        )).length"""
    )
    assert overflowing == 0
    app.tab("Evaluate")
    assert app.page.locator(".st-key-confusion .ytick text").count() == 30
