"""What `dtengine fit`, `predict` and `check` do. Results go to stdout, all else to stderr."""

import shlex
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pandas as pd

import dtengine
from dtengine.cli import files, options
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.evaluate.metrics import Evaluation, recall_of
from dtengine.export.rows.spreadsheet import to_csv
from dtengine.export.scored import read_for_model, scored_table
from dtengine.export.text.indented import export_text
from dtengine.learn.presets import PRESETS, USUAL_ALGORITHM
from dtengine.model.wording import listing
from dtengine.runtime.compiled import allow_uncompiled
from dtengine.runtime.errors import DataError
from dtengine.runtime.files import write_atomically
from dtengine.runtime.language import N_, _, ngettext
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress, part
from dtengine.store import model_file
from dtengine.study import alternatives, setup_notes
from dtengine.study.advice import TEXTBOOK_ROWS
from dtengine.study.cautions import about_classes, about_duplicates
from dtengine.study.choices import Choices
from dtengine.study.constraints import promise_of
from dtengine.study.fit import Fit
from dtengine.study.intervals import coverage_on_test_set, with_intervals
from dtengine.study.leakage import leak_warnings
from dtengine.study.selection import leaves_within_budget
from dtengine.study.setup import Setup
from dtengine.study.study import Study
from dtengine.study.summary import median_note
from dtengine.study.target_rule import Above
from dtengine.study.verdict import ranking_of
from dtengine.tables import ReadOptions, Table, limits, parse_table, roles
from dtengine.tables.examples import EXAMPLES, example_path
from dtengine.tables.model import quote

SECONDS_BETWEEN_REPORTS = 2.0
SOMETHING_CHANGED = 3  # the exit status of a check that fails


def fit(arguments: Namespace) -> None:
    files.check_destinations(files.destinations(arguments), arguments.file)
    allow_uncompiled()
    with _reporting(_("Reading…")):
        table = parse_table(_read(arguments.file), arguments.file, _read_options(arguments))
    _report_reading(table)
    setup = _setup_from(table.frame, arguments)
    with _reporting(_("Fitting…")) as progress:
        study = setup.study()
        fitted = study.fit(setup.config(), part(progress, 0, 0.6))
        n_scores = 2 if study.holdout.also_folds else 1
        evaluation_sets = study.evaluation_sets(fitted)[:n_scores]
        scored = [
            study.evaluate(fitted, evaluation_set, part(progress, 0.6, 0.7))
            for evaluation_set in evaluation_sets
        ]
        fitted = with_intervals(setup, fitted, part(progress, 0.7, 1))
    with _reporting(_("Writing…")) as progress:
        files.write(arguments, table, setup, study, fitted, progress)

    for doubt, columns in leak_warnings(setup.leaks(study)):
        warning = N_("Warning: {doubt} Switch it off with --ignore {column}.")
        if len(columns) > 1:
            warning = N_("Warning: {doubt} Switch them off with --ignore {column}.")
        _tell(_(warning, doubt=doubt, column=" --ignore ".join(map(shlex.quote, columns))))
    notes = [median_note(setup.problem), *about_duplicates(study), fitted.rows_left_out]
    notes += [fitted.why_single_leaf, *about_classes(study, fitted)]
    is_named = arguments.positive is not None or setup.problem.above
    notes.append(promise_of(fitted, setup.positive if is_named else None))
    if arguments.budget is not None:
        notes.append(fitted.cutoff_note)
    if n_leaves := leaves_within_budget(setup, study, fitted):
        notes.append(_("With --max-leaves {n}, the tree stays within the budget.", n=n_leaves))
    for note in filter(None, [*notes, *files.disclosures(arguments, study, fitted)]):
        _tell(note)
    print(export_text(fitted.model, most_trees=1))
    line = N_("{algorithm} for {target}: {size}, grown on {rows}")
    if fitted.is_one_tree:
        line = N_("{algorithm} tree for {target}: {size}, depth {depth}, grown on {rows}")
    title, size = _(PRESETS[setup.algorithm].title), fitted.model.size_text
    rows, depth = ngettext("{n} row", "{n} rows", len(fitted.training_rows)), fitted.tree.depth
    print(_(line, algorithm=title, target=setup.target, size=size, depth=depth, rows=rows))
    for evaluation in scored:
        print(*_scores(evaluation, setup), sep="\n")
    if line := coverage_on_test_set(study, fitted):
        print(line)
    if ranking := ranking_of(setup, study, fitted):
        line = N_(
            "AUC: {auc:.3f}; the most probable 20% of the rows contain {share:.0%} of the class "
            "{name}"
        )
        print(_(line, auc=ranking.auc, share=ranking.captured, name=ranking.name))
    _tell_alternatives(setup, study, fitted)


def _tell_alternatives(setup: Setup, study: Study, fitted: Fit) -> None:
    """These come last, so that the tree does not wait for them."""
    sys.stdout.flush()
    if cost := alternatives.cost_of_smaller_tree(setup, study, fitted):
        _tell(_("{note} Try --max-leaves {n}.", note=cost, n=alternatives.READABLE_LEAVES))
    if alternatives.can_try_boosting(setup, study, fitted):
        with suppress(DataError):  # the result is whole without this line
            boosted = alternatives.try_boosting(setup, study)
            if note := alternatives.boosting_note(setup, study, fitted, boosted):
                _tell(_("{note} Try --algorithm gradient.", note=note))


def _read_model(path: str) -> DriftMonitor:
    """A saved model, without its estimator: importing scikit-learn takes longer than predicting."""
    estimators = [name for name in dtengine.__all__ if name.endswith(("Classifier", "Regressor"))]
    saved = model_file.decode(model_file.read_bytes(path), estimators)
    return DriftMonitor(saved.model, saved.summary)


def predict(arguments: Namespace) -> None:
    files.check_destinations([*filter(None, [arguments.output])], arguments.file, arguments.model)
    with _reporting(_("Reading…")):
        monitor = _read_model(arguments.model)
        model, data = monitor.model, _read(arguments.file)
        upload = read_for_model(model, data, arguments.file, _read_options(arguments), monitor)
    _report_reading(upload.table)
    has_reasons = arguments.reasons or arguments.reasons_for is not None
    with _reporting(_("Predicting…")) as progress:
        scored = scored_table(model, upload, progress, has_reasons, arguments.reasons_for)
        data = to_csv(scored, guard=not arguments.raw, mark=bool(arguments.output))
    if arguments.output:
        write_atomically(arguments.output, data)
    else:
        sys.stdout.buffer.write(data)


def check(arguments: Namespace) -> int:
    """Returns the exit status."""
    from dtengine.estimators.saving import load_model
    from dtengine.export.checked import check_upload
    from dtengine.export.documents.check_report import CheckReport

    files.check_destinations([*filter(None, [arguments.report])], arguments.file, arguments.model)
    with _reporting(_("Reading…")):
        monitor, data = load_model(arguments.model).monitor_, _read(arguments.file)
        upload = read_for_model(monitor.model, data, arguments.file, _read_options(arguments))
    _report_reading(upload.table)
    with _reporting(_("Checking the rows…")):
        report = CheckReport(check_upload(monitor, upload, arguments.target))
    if arguments.report:
        write_atomically(arguments.report, report.to_html().encode())
    print(report)
    return 0 if report.ok else SOMETHING_CHANGED


def _setup_from(frame: pd.DataFrame, arguments: Namespace) -> Setup:
    """The settings that the dashboard would start with, changed by the arguments."""
    named = *arguments.use, *arguments.ignore, *arguments.increasing, *arguments.decreasing
    for name in filter(None, [arguments.target, arguments.weight, *named]):
        if name not in frame:
            names = listing([*map(quote, frame.columns)], 20)
            message = N_("There is no column {name}. The table has {names}.")
            raise DataError(_(message, name=quote(name), names=names))
    memo, algorithm = Memo(), arguments.algorithm or USUAL_ALGORITHM
    choices = Choices(
        arguments.target, arguments.weight, algorithm=algorithm, weight_kind=arguments.weight_kind
    )
    choices = choices.switch_columns(arguments.use, True).switch_columns(arguments.ignore, False)
    set_up = partial(Setup, frame, memo=memo, is_example=_is_example(arguments.file))
    task = arguments.task or (None if arguments.above is None else "classification")
    start, above = set_up(choices), arguments.above
    if isinstance(above, str) and above != "median":
        above = Above.typed(start.target, above, start.unit).value
    choices = choices.but_about(start.target, task=task, above=above)
    setup = set_up(options.with_settings(set_up(choices), arguments))
    setup.check()
    if arguments.weight and not setup.problem.weight:
        raise DataError(_("--weight takes a column of numbers that is not the target."))
    if arguments.weight_kind and not setup.problem.weight:
        raise DataError(_("--weight-kind needs a column of weights: pass --weight too."))
    if arguments.above is not None and not setup.problem.above:
        raise DataError(
            _("--above turns a numeric target into two classes, so the target must hold numbers.")
        )
    if arguments.task not in (None, setup.task):
        raise DataError(
            _("For regression, {target} should hold numbers.", target=quote(setup.target))
        )
    if setup.algorithm != choices.algorithm:
        raise DataError(_unsuited(choices.algorithm, setup))
    options.check_used(setup, arguments)
    off = listing(setup_notes.switched_off(setup), 10)
    if not setup.problem.columns:
        remedy = _("Switch one on with --use: {columns}.", columns=off) if off else ""
        raise DataError(f"{_('There is no feature to split on.')} {remedy}".strip())
    if off:
        _tell(_("Switched off, unless named by --use: {columns}.", columns=off))
    if weight_note := setup_notes.weight_note(setup):
        _tell(f"{weight_note} {_('Pass --no-weight to count every row once.')}")
    for note in setup.advice.notes(setup.problem.balanced):
        _tell(note)
    return setup


def _unsuited(algorithm: str, setup: Setup) -> str:
    """The message for an algorithm that cannot predict this kind of target."""
    [task] = PRESETS[algorithm].tasks
    message = N_(
        "'{algorithm}' is for classification, but {target} is treated as a numeric target."
    )
    if task == "regression":
        message = N_(
            "'{algorithm}' is for regression, but the values of {target} are treated as classes."
        )
    remedy = N_("Use --algorithm {others} or {last}.")
    if roles.is_numeric(setup.frame[setup.target]):
        remedy = N_("Use --algorithm {others} or {last}, or --task {task}.")
    *others, last = setup.algorithms
    message = _(message, algorithm=algorithm, target=quote(setup.target))
    return f"{message} {_(remedy, others=listing(others), last=last, task=task)}"


def _scores(evaluation: Evaluation, setup: Setup) -> list[str]:
    metric, rare = setup.metric, setup.advice.rare_class
    lines = [
        ngettext(
            "{score}: {value} on {n} row (baseline {baseline})",
            "{score}: {value} on {n} rows (baseline {baseline})",
            len(evaluation.rows),
            score=metric.title(evaluation.evaluation_set),
            value=metric.summary(evaluation),
            baseline=metric.text(metric.of(evaluation.without_model())),
        )
    ]
    if rare and rare[0] in evaluation.classes:
        recall = recall_of(evaluation.classes.index(rare[0]))
        score, value = recall.title(evaluation.evaluation_set), recall.text(recall.of(evaluation))
        lines.append(_("{score} of {name}: {value}", score=score, name=rare[0], value=value))
    return lines


def _is_example(file: str) -> bool:
    return file in EXAMPLES and not Path(file).is_file()


def _read(file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    path = example_path(file) if _is_example(file) else Path(file).expanduser()
    with path.open("rb") as stream:
        return stream.read(limits.MAX_BYTES + 1)


def _read_options(arguments: Namespace) -> ReadOptions:
    given = {name: v for name, v in vars(arguments).items() if name in vars(ReadOptions())}
    given["separator"] = "\t" if arguments.separator == r"\t" else arguments.separator
    given["missing"] = arguments.markers and tuple(arguments.markers)
    return ReadOptions(**given, rows_for_order=TEXTBOOK_ROWS)


def _report_reading(table: Table) -> None:
    """Prints the reader's warnings. A file that can be read in two ways is an error."""

    def flag(option: str, value: object) -> str:
        name = option.replace("_", "-")
        if isinstance(value, bool):
            return f"--{name}" if value else f"--no-{name}"
        return f"--{name} {value}"

    for question in table.questions:
        ways = (f"{flag(question.option, value)} ({label})" for label, value in question.choices)
        raise DataError(
            _("{question} Pass one of: {ways}.", question=question.text, ways="; ".join(ways))
        )
    for note in table.notes:
        if note.warning:
            _tell(_("Warning: {doubt}", doubt=note.text))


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
            _tell(f"{doing} {shares[0]:.0%}" if shares[0] else doing)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield record
    finally:
        is_over.set()
        reporter.join()
