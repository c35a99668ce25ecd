"""The exercises on thresholds, two-way splits, regression and pruning, and on a teacher's table."""

import hashlib
from html import escape

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtengine.explain.notation import PLAIN
from dtengine.export.documents.blocks import HTML, TEX
from dtengine.runtime.errors import DataError
from dtengine.store.practice import Practice
from dtengine.tables.examples import example_path
from dtengine.teach.practice import pruning_questions, split_mistakes
from dtengine.teach.practice.exercises import SHAPES, exercise, exercise_of
from dtengine.teach.practice.marking import mark
from dtengine.teach.practice.picture import picture
from dtengine.teach.practice.sheet import finished_working, questions_of, sheet
from dtengine.teach.practice.table import as_stored

KINDS = [(kind, size) for kind in SHAPES for size in SHAPES[kind] if kind != "multiway"]


def asked(text, kind, **more):
    return questions_of(exercise_of(Practice(kind=kind, table=as_stored(text), **more)), PLAIN)[0]


def book(name):
    return example_path(name).read_text(encoding="utf-8-sig")


def figures(question):
    return {question.options[key]: value for key, value in question.figures.items()}


def reply(question, label, typed):
    (key,) = (key for key, each in question.options.items() if each == label)
    return mark(question, key, typed)


def test_links_that_were_sent_keep_their_tables():
    """Like a stored sample, this digest must never change."""
    tables = [
        exercise(seed, 3, "gain", size, kind).table.rows for seed in (1, 2) for kind, size in KINDS
    ]
    assert hashlib.sha256(repr(tables).encode()).hexdigest()[:16] == "7d2087984e7538af"


@pytest.mark.parametrize(("kind", "size"), KINDS)
def test_every_question_has_one_answer_which_the_working_hands_in(kind, size):
    practice = Practice(seed=9, kind=kind, size=size, n_variants=1, shown=frozenset({0}))
    questions, _final = questions_of(exercise_of(practice), PLAIN)
    for question in questions:
        (best,) = question.right
        for key, value in question.figures.items():
            assert mark(question, key, f"{value:.3f}").is_right == (key == best)
        assert not mark(question, best, f"{question.figures[best] + 0.5:.3f}").is_right
        practice = practice.but(column=best, typed=f"{question.figures[best]:.3f}").answered()
    page = finished_working(practice, "<Li>", PLAIN, HTML)
    assert page.count("That is right.") == len(questions) > 1
    assert "&lt;Li&gt;" in page and page.count("I saw the solution") == 1
    assert escape(questions[0].conclusion) in sheet(practice, PLAIN, HTML)
    assert "Answer to variant 1" in sheet(practice, PLAIN, TEX)


@pytest.mark.parametrize("variant", range(1, 6))
@pytest.mark.parametrize("kind", ["thresholds", "two_way", "regression"])
def test_scikit_learn_grows_the_same_nodes(kind, variant):
    given = exercise(4, variant, "gain", "large", kind)
    rows = np.array(given.table.rows)
    X, y = rows[:, :-1], rows[:, -1]
    if kind == "two_way":  # with three values at most, every grouping is one value against the rest
        X = np.hstack([value == X for value in range(3)])
    reference = {
        "thresholds": DecisionTreeClassifier(criterion="entropy"),
        "two_way": DecisionTreeClassifier(),
        "regression": DecisionTreeRegressor(max_depth=2),
    }[kind].fit(X, y)
    theirs = {tuple(np.flatnonzero(column)) for column in reference.decision_path(X).toarray().T}
    assert {node.rows for node in given.tree.grown} == theirs


def test_zhous_thresholds():
    (root, *_rest) = asked(book("watermelon_3_en"), "thresholds")
    assert figures(root)["density ≤ 0.3815"] == pytest.approx(0.262, abs=5e-4)
    assert figures(root)["sugar ≤ 0.126"] == pytest.approx(0.349, abs=5e-4)
    assert reply(root, "texture", "0.381").is_right


def test_li_hangs_two_way_splits():
    (root, _second) = asked(book("loan_en"), "two_way")
    printed = [0.44, 0.48, 0.44, 0.32, 0.27, 0.32, 0.47, 0.36]  # example 5.4
    assert list(root.figures.values()) == pytest.approx(printed, abs=0.005)
    assert reply(root, "owns_house = no", "4/15").is_right


@pytest.mark.parametrize(
    ("typed", "slip"),
    [
        ("1.93", None),  # Li Hang's m(6.5), of which 1.858 is on the left, from 19.114 before
        ("0.193", "mean error"),
        (f"{1.858 / 6 + 0.072 / 4:.3f}", "variances"),
        ("19.114", "one mean"),
        ("17.184", "error decrease"),
        ("1.858", "one branch"),
        ("3.55", "absolute"),
    ],
)
def test_a_squared_error_is_traced_to_its_slip(typed, slip):
    is_right, sentence = reply(asked(book("ten_points"), "regression")[0], "x ≤ 6.5", typed)
    assert is_right if slip is None else sentence == split_mistakes.MISTAKES[slip]


# The root splits on a into p (4 yes, 2 no) and q (5 no). Then b splits p into u (3 yes),
# v (1 yes) and w (2 no).
TRAINING = (
    "a,b,y\n" + "p,u,yes\n" * 3 + "p,v,yes\n" + "p,w,no\n" * 2 + "q,u,no\n" * 3 + "q,v,no\nq,w,no\n"
)
VALIDATION = "p,w,yes\np,w,yes\np,u,no\np,u,no\np,v,no\nq,u,no\nq,v,no\nq,w,no\nq,w,no\nq,u,no\n"


@pytest.mark.parametrize(
    ("typed", "slip"),
    [
        ("7/10", None),
        ("70%", None),
        ("0.5", "before"),
        ("7", "count"),
        ("2/5", "node only"),
        ("0.8", "validation majority"),
        ("0.3", "error rate"),
        ("9/11", "training"),
    ],
)
def test_a_validation_accuracy_is_traced_to_its_slip(typed, slip):
    lower, root = asked(TRAINING + VALIDATION, "validation", n_validation=10)
    is_right, sentence = reply(lower, "Prune it", typed)
    assert is_right if slip is None else sentence == pruning_questions.MISTAKES[slip]
    assert not reply(lower, "Keep the subtree", "0.7").is_right
    assert reply(root, "Prune it", "0.8").is_right


@pytest.mark.parametrize(
    ("typed", "slip"),
    [("1", "all leaves"), ("4", "not divided"), ("0.121", "rate"), ("-4/3", "sign")],
)
def test_a_weakest_link_is_traced_to_its_slip(typed, slip):
    first, second = asked(TRAINING, "complexity")
    assert figures(first) == pytest.approx({"t1": 4 / 3, "t2": 1}) and figures(second) == {"t1": 2}
    assert reply(first, "t1", typed).sentence == pruning_questions.MISTAKES[slip]
    assert reply(second, "t1", "4/3").sentence == pruning_questions.MISTAKES["unpruned"]


def test_any_of_the_features_that_tie_is_right():
    under_clear = asked(book("watermelon_2_en"), "multiway")[1]
    for name in ("root", "navel", "touch"):  # as in Zhou's book, which takes the first
        is_right, sentence = reply(under_clear, name, "0.458")
        assert is_right and sentence.endswith("splits on root.")


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("a,y\np,q\nr,s\n", "multiway", "4 to 30 rows"),
        (book("iris"), "thresholds", "4 to 30 rows"),
        (book("watermelon_2_alpha_en"), "multiway", "Row 1 has a missing value"),
        (book("watermelon_3_en"), "multiway", "density has more than"),
        (book("loan_en"), "regression", "must hold numbers"),
        (book("loan_en"), "thresholds", "needs a numeric feature"),
        ("a,y\n" + "p,yes\nq,yes\n" * 3, "two_way", "no split"),
    ],
    ids=range(7),
)
def test_a_table_that_makes_no_exercise_is_refused_with_the_reason(text, kind, words):
    with pytest.raises(DataError, match=words):
        asked(text, kind)


def test_a_teachers_words_stay_text_in_the_picture():
    table = "<b>,y\n" + "\\N,<i>\n&lt;,no\n" * 2
    given = exercise_of(Practice(table=table))
    svg = picture(given, given.tree, None, True)
    assert all(escape(word) in svg for word in ("<b>", "<i>", "\\N", "&lt;"))
