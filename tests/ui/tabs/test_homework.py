"""A student's and a teacher's way through the arithmetic and the practice."""

from urllib.parse import parse_qsl

from dtengine.explain.notation import PLAIN
from dtengine.store.practice import Practice
from dtengine.store.view import Focus
from dtengine.teach.practice.exercises import exercise_of
from dtengine.teach.practice.sheet import questions_of
from tests.reference_tables import DATA
from tests.ui.harness import Page


def formulas(page):
    return " ".join(each.value for each in page.app.latex)


def test_a_candidate_opens_its_working_until_another_column_is_looked_at():
    page = Page().upload(DATA / "watermelon_3.csv").set("algorithm", "id3").unfold("arithmetic")
    page.store.show(focus=Focus(column="密度"))
    assert "= 0.2624" in formulas(page.run())
    assert "= 0.2624" not in formulas(page.set("candidate", 0))
    assert "= 0.3493" in formulas(page.set("column", "含糖率"))
    page.set("node_log_base", "e").set("node_decimals", 3)
    assert "= 0.242" in formulas(page) and r"\log" not in formulas(page)


def test_the_weakest_link_is_worked_out():
    page = Page().upload(DATA / "watermelon_2.csv").set("algorithm", "id3")
    page.tab("Pruning").unfold("weakest_links")
    # Under 清晰 and 稍蜷, four leaves put one wrong row right.
    assert r"\tfrac{(1 - 0)}{(4 - 1)} = 0.3333" in formulas(page)


def test_a_student_follows_the_teachers_link_to_a_finished_tree():
    teacher = Page()
    teacher.store.show(practice=Practice())
    teacher.unfold("teacher").set("practice_seed", 42).set("practice_criterion", "gini")
    teacher.set("practice_gives_answers", False)
    page = Page(query=dict(parse_qsl(teacher.app.code[0].value.partition("?")[2])))
    page.set("practice_variant", 17)
    assert not {"Show the solution"} & {button.label for button in page.app.button}
    assert not page.app.code
    given = exercise_of(Practice(42, 17, "gini"))
    for question in questions_of(given, PLAIN)[0]:
        score = question.figures[question.right[0]]
        page.set("practice_column", question.right[0]).set("practice_typed", f"{1 - score:.3f}")
        assert not page.app.success and page.app.warning
        page.set("practice_typed", f"{score:.3f}").press("Make this split")
    assert "finished" in page.app.success[0].value
    assert page.press("Try the next variant").store.state.view.practice.n_done == 0
    assert page.press("Leave practice").app.tabs


def test_a_typed_table_gives_hans_gain_of_income_whose_order_the_book_ignores():
    rows = [("high", 2, 2), ("medium", 4, 2), ("low", 3, 1)]  # the AllElectronics customers
    table = "income,buys\n" + "".join(f"{x},yes\n" * a + f"{x},no\n" * b for x, a, b in rows)
    page = Page().upload(table).set("algorithm", "id3")
    assert "information gain is 0.029" in page.text
    page.tab("Data").set("kind", "ordered")
    assert "low < medium < high" in page.text


def test_classes_of_a_few_prices_that_all_differ_start_at_the_median():
    prices = 120.5, 135, 150, 210, 230, 228, 310, 330, 420
    page = Page().upload("rooms,price\n" + "".join(f"{n // 2},{p}\n" for n, p in enumerate(prices)))
    assert page.set("task", "classification").value("target_rule") == "median"


def test_the_working_has_the_books_order_and_its_conditional_entropy():
    page = Page().upload(DATA / "watermelon_2.csv").set("algorithm", "id3").unfold("arithmetic")
    page.set("column", "色泽")
    assert all(name in page.text for name in ("D₁: 青绿", "D₂: 乌黑", "D₃: 浅白"))
    assert "H(D|A)" in formulas(page) and "0.9975 - 0.8894 = 0.1081" in formulas(page)
    page.set("criterion", "error").unfold("calculator")
    assert "Weighted error" in formulas(page)
    assert "Misclassification error (lower wins)" in page.tab("Compare").text
