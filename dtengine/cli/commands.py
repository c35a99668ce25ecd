"""What `dtengine fit` and `dtengine predict` do. Results go to stdout, all else to stderr."""

import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from dtengine.estimators import from_fit
from dtengine.estimators.saving import load_model
from dtengine.explain.answers import Answers, headline_measure, recall_of
from dtengine.explain.reasons import why_leaf
from dtengine.export.scored import read_for_model, scored_table
from dtengine.export.spreadsheet import to_csv
from dtengine.export.text.indented import export_text
from dtengine.learn.presets import PRESETS, USUAL_ALGORITHM
from dtengine.model.models import size_text
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.model.wording import listing, plural
from dtengine.runtime.errors import DataError
from dtengine.runtime.files import write_atomically
from dtengine.runtime.progress import Progress, part
from dtengine.study.advice import Advice
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study
from dtengine.tables import ReadOptions, Table, limits, parse_table, roles
from dtengine.tables.examples import EXAMPLES, example_path
from dtengine.tables.model import quote

SECONDS_BETWEEN_REPORTS = 2.0


def fit(arguments: Namespace) -> None:
    _check_destination(arguments.save, arguments.file)
    with _reporting("Reading"):
        table = parse_table(_read(arguments.file), arguments.file, _read_options(arguments))
    _report_reading(table)
    frame, problem, advice = _pose(table.frame, arguments)
    algorithm = arguments.algorithm or USUAL_ALGORITHM
    preset = PRESETS[algorithm]
    if problem.task not in preset.tasks:
        raise _unsuited(algorithm, problem, frame[problem.target])
    recipe = advice.recipe(preset)
    if arguments.max_depth is not None:
        depth = replace(recipe.pruning.limits, max_depth=arguments.max_depth)
        recipe = replace(recipe, pruning=replace(recipe.pruning, limits=depth))
    with _reporting("Fitting") as progress:
        study = Study(frame, problem, Holdout(advice.scoring, seed=arguments.seed))
        fitted = study.fit(recipe, part(progress, 0, 0.9))
        answers = study.answers(fitted, progress=part(progress, 0.9, 1))
    if arguments.save:
        from_fit(algorithm, fitted, problem).save(arguments.save)
    model, size = fitted.model, size_text(fitted.model)
    if isinstance(model, Tree):
        size += f", depth {model.depth}"
        if len(model) == 1:
            root = Node(model)
            why = why_leaf(root, study.search(fitted, root), fitted.trainer, recipe.pruning)
            _tell(f"The tree is a single leaf. {why}")
    print(export_text(model, most_trees=1))
    print(
        f"{preset.title}{' tree' * isinstance(model, Tree)} for {problem.target}: {size}, "
        f"grown on {plural(len(fitted.training_rows), 'row')}"
    )
    print(*_scores(answers, advice), sep="\n")


def predict(arguments: Namespace) -> None:
    _check_destination(arguments.output, arguments.file, arguments.model)
    with _reporting("Reading"):
        model = load_model(arguments.model).model_
        upload = read_for_model(
            model, _read(arguments.file), arguments.file, _read_options(arguments)
        )
    _report_reading(upload.table)
    with _reporting("Predicting") as progress:
        scored = scored_table(model, upload, progress)
        data = to_csv(scored, guard=not arguments.raw, mark=bool(arguments.output))
    if arguments.output:
        write_atomically(arguments.output, data)
    else:
        sys.stdout.buffer.write(data)


def _pose(frame: pd.DataFrame, arguments: Namespace) -> tuple[pd.DataFrame, Problem, Advice]:
    """The problem that the dashboard would start with, changed by the arguments."""
    target = arguments.target or roles.suggest_target(frame)
    for name in [target, *arguments.use, *arguments.ignore]:
        if name not in frame:
            names = listing([*map(quote, frame.columns)], 20)
            raise DataError(f"There is no column {quote(name)}. The table has {names}.")
    roles.check_target(frame[target])
    task = arguments.task or roles.suggest_task(frame[target])
    advice = Advice.of(frame[target], task)

    offered = [name for name in frame if name != target and name not in arguments.ignore]
    reasons = roles.reasons_to_leave_out(frame[offered])
    off = {name: why for name, why in reasons.items() if name not in arguments.use}
    columns = tuple(name for name in offered if name not in off)
    switched_off = listing([f"{name} ({why})" for name, why in off.items()], 10)
    if not columns:
        remedy = f"Switch one on with --use: {switched_off}" if off else "Check --separator"
        raise DataError(f"There is no column to split on. {remedy}.")
    if off:
        _tell(f"Switched off, unless named by --use: {switched_off}.")
    problem = Problem(target, task, columns, balanced=advice.rare_class is not None)
    for note in advice.notes(len(frame), problem.balanced):
        _tell(note)
    ids = [name for name in columns if name in reasons and roles.is_numbered_id(frame[name])]
    return frame.astype(dict.fromkeys(ids, "category")), problem, advice


def _unsuited(algorithm: str, problem: Problem, target: pd.Series) -> DataError:
    *others, last = (name for name, each in PRESETS.items() if problem.task in each.tasks)
    [task] = PRESETS[algorithm].tasks
    does, found = "classes", "a quantity"
    if task == "regression":
        does, found = found, does
    could_switch = task == "classification" or is_numeric_dtype(target)
    return DataError(
        f"'{algorithm}' predicts {does}, but {quote(problem.target)} is taken as {found}. "
        f"Use --algorithm {', '.join(others)} or {last}{f', or --task {task}' * could_switch}."
    )


def _scores(answers: Answers, advice: Advice) -> list[str]:
    measure = headline_measure(advice.task, advice.rare_class is not None)
    basis, baseline = answers.basis.capitalize(), measure.of(answers.without_model())
    lines = [
        f"{basis} {measure.name}: {measure.summary(answers)} on {plural(len(answers.rows), 'row')} "
        f"(baseline {measure.text(baseline)})"
    ]
    if advice.rare_class and (rare := advice.rare_class[0]) in answers.classes:
        recall = recall_of(answers.classes.index(rare))
        lines.append(f"{basis} recall of {rare}: {recall.text(recall.of(answers))}")
    return lines


def _read(file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    path = Path(file).expanduser()
    if file in EXAMPLES and not path.is_file():
        path = example_path(file)
    with path.open("rb") as stream:
        return stream.read(limits.MAX_BYTES + 1)


def _check_destination(destination: str | None, *sources: str) -> None:
    """Before the long work, not after it."""
    if destination is None:
        return
    path = Path(destination).expanduser().resolve()
    if path.is_dir() or not path.parent.is_dir():
        raise DataError(f"Cannot write {destination}: give a file name in a folder that exists.")
    if any(path == Path(source).expanduser().resolve() for source in sources):
        raise DataError(f"Writing {destination} would destroy the input. Choose another name.")


def _read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(
        sheet=arguments.sheet,
        encoding=arguments.encoding,
        separator="\t" if arguments.separator == r"\t" else arguments.separator,
        header_row=arguments.header_row,
        decimal=arguments.decimal,
        missing=arguments.missing and tuple(arguments.missing),
        day_first=arguments.day_first,
        year_first=arguments.year_first,
    )


def _report_reading(table: Table) -> None:
    def flag(option: str, value: object) -> str:
        name = option.replace("_", "-")
        return f"--{'no-' * (not value)}{name}" if isinstance(value, bool) else f"--{name} {value}"

    for question in table.questions:
        ways = (f"{flag(question.option, value)} ({label})" for label, value in question.choices)
        raise DataError(f"{question.text} Pass {' or '.join(ways)}.")
    for note in table.notes:
        if note.warning:
            _tell(f"Warning: {note.text}")


def _tell(text: str) -> None:
    print(" ".join(text.splitlines()), file=sys.stderr, flush=True)


@contextmanager
def _reporting(doing: str) -> Iterator[Progress]:
    """Say what is going on every few seconds, so quick work stays silent."""
    shares, is_over = [0.0], threading.Event()

    def record(done: float) -> None:
        shares[0] = done

    def report() -> None:
        while not is_over.wait(SECONDS_BETWEEN_REPORTS):
            _tell(f"{doing}… {shares[0]:.0%}" if shares[0] else f"{doing}…")

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield record
    finally:
        is_over.set()
        reporter.join()
