"""`dtengine fit`. The model and its scores are printed, and the notes go to standard error."""

import sys
from argparse import Namespace
from contextlib import suppress

from dtengine.cli import documents, files
from dtengine.cli.fit_setup import setup_from, table_from
from dtengine.cli.messages import as_typed, reporting, tell
from dtengine.cli.reading import report_reading
from dtengine.evaluate.metrics import Evaluation, recall_of
from dtengine.export.text.indented import export_text
from dtengine.learn.presets import PRESETS
from dtengine.runtime.compiled import allow_uncompiled
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext
from dtengine.runtime.progress import part
from dtengine.study import alternatives
from dtengine.study.cautions import about_classes, about_duplicates
from dtengine.study.constraints import promise_of
from dtengine.study.fit import Fit
from dtengine.study.intervals import coverage_on_test_set, with_intervals
from dtengine.study.leakage import leak_warnings
from dtengine.study.selection import leaves_within_budget
from dtengine.study.setup import Setup
from dtengine.study.study import Study
from dtengine.study.summary import median_note
from dtengine.study.verdict import ranking_of


def run(arguments: Namespace) -> None:
    files.check_destinations(documents.destinations(arguments), arguments.file)
    allow_uncompiled()
    with reporting(_("Reading…")):
        table = table_from(arguments)
    report_reading(table)
    setup = setup_from(table.frame, arguments)
    with reporting(_("Fitting…")) as progress:
        study = setup.study()
        fitted = study.fit(setup.config(), part(progress, 0, 0.6))
        n_scores = 2 if study.holdout.also_folds else 1
        evaluation_sets = study.evaluation_sets(fitted)[:n_scores]
        scored = [
            study.evaluate(fitted, evaluation_set, part(progress, 0.6, 0.7))
            for evaluation_set in evaluation_sets
        ]
        fitted = with_intervals(setup, fitted, part(progress, 0.7, 1))
    with reporting(_("Writing…")) as progress:
        documents.write(arguments, table, setup, study, fitted, progress)

    _tell_cautions(arguments, setup, study, fitted)
    _print_model(setup, study, fitted, scored)
    _tell_alternatives(setup, study, fitted)


def _tell_cautions(arguments: Namespace, setup: Setup, study: Study, fitted: Fit) -> None:
    for doubt, columns in leak_warnings(setup.leaks(study)):
        warning = N_("Warning: {doubt} Switch it off with {options}.")
        if len(columns) > 1:
            warning = N_("Warning: {doubt} Switch them off with {options}.")
        remedy = " ".join(as_typed("--ignore", name) for name in columns)
        tell(_(warning, doubt=doubt, options=remedy))
    notes = [median_note(setup.problem), *about_duplicates(study), fitted.rows_left_out]
    notes += [fitted.why_single_leaf, *about_classes(study, fitted)]
    is_named = arguments.positive is not None or setup.problem.above
    notes.append(promise_of(fitted, setup.positive if is_named else None))
    if arguments.budget is not None:
        notes.append(fitted.cutoff_note)
    if n_leaves := leaves_within_budget(setup, study, fitted):
        notes.append(_("With --max-leaves {n}, the tree stays within the budget.", n=n_leaves))
    for note in filter(None, [*notes, *documents.disclosures(arguments, study, fitted)]):
        tell(note)


def _print_model(setup: Setup, study: Study, fitted: Fit, scored: list[Evaluation]) -> None:
    print(export_text(fitted.model, most_trees=1))
    line = N_("{algorithm} for {target}: {size}, grown on {rows}")
    if fitted.is_one_tree:
        line = N_("{algorithm} tree for {target}: {size}, depth {depth}, grown on {rows}")
    title, size = _(PRESETS[setup.algorithm].title), fitted.model.size_text
    rows, depth = ngettext("{n} row", "{n} rows", fitted.n_rows_grown_on), fitted.tree.depth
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


def _tell_alternatives(setup: Setup, study: Study, fitted: Fit) -> None:
    """These come last, so that the tree does not wait for them."""
    sys.stdout.flush()
    if cost := alternatives.cost_of_smaller_tree(setup, study, fitted):
        tell(_("{note} Try --max-leaves {n}.", note=cost, n=alternatives.READABLE_LEAVES))
    if alternatives.can_try_boosting(setup, study, fitted):
        with suppress(DataError):  # the result is whole without this line
            boosted = alternatives.try_boosting(setup, study)
            if note := alternatives.boosting_note(setup, study, fitted, boosted):
                tell(_("{note} Try --algorithm gradient.", note=note))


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
