"""What the report, the workbook and the deck say of a study, worked out once for all three."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtengine.draw.text import shorten
from dtengine.evaluate.gains import AUC, Gains, Selection, selection_of
from dtengine.evaluate.metrics import EVALUATION_SETS, Evaluation, Metric, metrics_for
from dtengine.evaluate.results.importance_table import importance_table
from dtengine.evaluate.results.table import ResultTable
from dtengine.evaluate.segments import BELOW, FELL, UNSURE, Figures, Segments, why_no_segments
from dtengine.explain.card import cutoff_in_points
from dtengine.explain.decision import decision_text
from dtengine.export.documents.blocks import TextTable
from dtengine.export.documents.cell_format import RATES, CellFormat
from dtengine.export.documents.disclosure import ENOUGH_ROWS, Disclosure
from dtengine.export.documents.gains_summary import GainsSummary, gains_or_reason, share_text
from dtengine.learn.presets import PRESETS
from dtengine.model import wording
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _, count, ngettext
from dtengine.study.cautions import about_classes, about_duplicates
from dtengine.study.findings import segments_of
from dtengine.study.fit import Fit
from dtengine.study.leakage import Leak, leak_warnings
from dtengine.study.setup import Setup
from dtengine.study.study import Study
from dtengine.study.summary import edits_made
from dtengine.study.verdict import in_one_sentence, ranking_of
from dtengine.tables import Table

NAME_EMS = 22  # of a name inside a headline
MAX_LEAKS = 2  # features that are suspected of target leakage
MAX_EDITS = 3  # that are spelt out among the caveats
# A segment is large enough for a headline with this much of the rows, or else of the class.
LARGE_SHARE, LARGE_SHARE_OF_CLASS = 0.02, 0.1
N_HIGHEST = 10  # the headline's segment must have one of the highest rates or means
N_TOP_SEGMENTS = 6  # that the deck shows, the headline's among them


@dataclass(frozen=True, eq=False)
class ReportData:
    study: Study
    fit: Fit
    title: str  # the table's
    algorithm: str
    positive: str | None = None  # the class that is looked for; None in regression
    leaks: tuple[Leak, ...] = ()
    summary: str = ""  # the page's first sentence
    is_ranking: bool = False  # the page leads with how well the model ranks the rows
    table: Table | None = None  # if the study's rows were read from a file
    leaks_switched_off: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, setup: Setup, study: Study, fit: Fit, title: str, table: Table | None = None
    ) -> "ReportData":
        algorithm, off = _(PRESETS[setup.algorithm].title), setup.switched_off_by_choice(study)
        return cls(
            study,
            fit,
            title,
            algorithm,
            setup.positive,
            tuple(setup.leaks(study)),
            summary=in_one_sentence(setup, study, fit),
            is_ranking=ranking_of(setup, study, fit) is not None,
            table=table,
            leaks_switched_off=tuple(name for name, is_leak in off.items() if is_leak),
        )

    def __post_init__(self) -> None:
        if self.positive is None:
            flagged = self.fit.config.decision.positive
            object.__setattr__(self, "positive", flagged or self.fit.rarest_class)

    @property
    def subject(self) -> str:
        """What the rates or means describe, such as "churn = yes" or "price"."""
        name = shorten(self.study.problem.target, NAME_EMS)
        if self.positive is None:
            return name
        # A class that was made from a numeric target has its own sign, as in "> 23".
        sign = "= " if self.study.problem.above is None else ""
        return f"{name} {sign}{shorten(self.positive, NAME_EMS)}"

    @property
    def byline(self) -> str:
        facts = {"algorithm": self.algorithm, "target": self.study.problem.target}
        return _("{algorithm}, predicting {target}. Made with dtengine.", **facts)

    @property
    def disclosure(self) -> Disclosure:
        return Disclosure.of_fit(self.fit)

    def text(self, value: float) -> str:
        """A rate or a mean."""
        if self.positive is None:
            return self.fit.model.target.format.text(value, self._spread)
        return wording.percent(value, ".1f")

    @cached_property
    def cell_format(self) -> CellFormat:
        """How Excel and PowerPoint show a rate or a mean."""
        if self.positive is not None:
            return RATES
        has_negatives = bool((self.study.frame[self.study.problem.target] < 0).any())
        return CellFormat(self.fit.model.target.format, self._spread, has_negatives)

    @cached_property
    def _spread(self) -> float:
        return float(np.std(self.study.data.outcome))

    @property
    def evaluation(self) -> Evaluation:
        """The predictions on the most trustworthy set of rows that the study has."""
        return self.study.evaluate(self.fit)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        metrics = metrics_for(self.fit.model.target)
        # The page chooses the size of a card for two classes by its AUC.
        is_card_for_two = isinstance(self.fit.model, Scorecard) and len(self.study.class_names) == 2
        return (AUC, *metrics) if self.is_ranking or is_card_for_two else metrics

    @property
    def baseline(self) -> Evaluation:
        unranked = np.zeros_like(self.evaluation.probabilities)
        return replace(self.evaluation.without_model(), probabilities=unranked)

    @property
    def scored(self) -> dict[str, Evaluation]:
        """The evaluation on each set of rows, by the set's name, and then the baseline's."""
        study, fit = self.study, self.fit
        named = {
            _(EVALUATION_SETS[evaluation_set]): study.evaluate(fit, evaluation_set)
            for evaluation_set in study.evaluation_sets(fit)
        }
        baseline = _("Baseline ({rows})", rows=next(iter(named)))
        return named | {baseline: self.baseline}

    @property
    def scores(self) -> TextTable:
        rows = [
            [
                name,
                f"{len(evaluation.rows):,}",
                *(each.summary(evaluation) for each in self.metrics),
            ]
            for name, evaluation in self.scored.items()
        ]
        return TextTable(["", _("rows"), *(each.name for each in self.metrics)], rows)

    @cached_property
    def importance(self) -> ResultTable:
        """The features that the model uses, from the most important."""
        table = importance_table(self.fit.model, self.fit.config.growth.criterion)
        return table.only("feature", "importance")

    @cached_property
    def segments(self) -> Segments | None:
        if why_no_segments(self.fit.model):
            return None
        return segments_of(self.study, self.fit, self.positive)

    def surest(self, most: int) -> list[int]:
        """The ranks of the segments that are most clearly above the overall value, best first.

        A segment needs both size and a high value, since a few rows at 100% prove nothing. Only the
        training set is used, because the test set must not choose what it is to check.
        """
        if self.segments is None:
            return []
        training = self.segments.training
        excess = np.fmax(training.low - training.overall, 0) * np.sqrt(training.weight)
        return np.argsort(-excess * self._largeness, kind="stable")[:most].tolist()

    @cached_property
    def _largeness(self) -> Array:
        """1 for each segment that is large enough for a headline, and less for smaller ones."""
        assert self.segments is not None
        training = self.segments.training
        largeness = training.share / LARGE_SHARE
        if self.positive is not None and training.total.any():
            of_class = training.total / training.total.sum()
            largeness = np.maximum(largeness, of_class / LARGE_SHARE_OF_CLASS)
        return np.minimum(largeness, 1)

    @property
    def _above_average(self) -> list[int]:
        """Those of the `surest` few whose training interval lies above the overall value."""
        if self.segments is None or len(self.segments) < 2:
            return []
        training = self.segments.training
        return [
            rank for rank in self.surest(N_TOP_SEGMENTS) if training.low[rank] > training.overall
        ]

    @property
    def featured(self) -> int | None:
        """The rank of the headline's segment. None if no large one is high, or can be tested."""
        large = (rank for rank in self._above_average if self._largeness[rank] == 1)
        if (rank := next((rank for rank in large if rank < N_HIGHEST), None)) is None:
            return None
        return rank if self.is_tested(rank) or not len(self.study.test_rows) else None

    def is_tested(self, rank: int) -> bool:
        """Whether a segment has enough test rows that its figures do not reveal their values."""
        test = self.segments.test if self.segments else None
        return test is not None and test.rows[rank] >= ENOUGH_ROWS

    def evidence(self, rank: int) -> tuple[str, Figures]:
        """The name of the most trustworthy set of rows for a segment, and its figures there."""
        assert self.segments is not None
        if self.segments.test and self.is_tested(rank):
            return _(EVALUATION_SETS["test"]), self.segments.test
        return _(EVALUATION_SETS["training"]), self.segments.training

    def verdict(self, rank: int) -> str:
        """Whether the test set confirms a segment, untranslated. Empty without a test set."""
        if self.segments is None or self.segments.test is None:
            return ""
        return self.segments.verdicts[rank] if self.is_tested(rank) else UNSURE

    def about_segments(self, n_shown: int) -> str:
        """The caption of a table of the `surest`."""
        assert self.segments is not None
        sentence = N_(
            "Segments are ranked by {subject} in the training set, where it is {overall} overall."
        )
        text = _(sentence, subject=self.subject, overall=self.text(self.segments.training.overall))
        if n_shown < len(self.segments):
            facts = {"some": n_shown, "all": count(len(self.segments))}
            text += " " + _(
                "{some} of {all} are shown, preferring large segments with high values.", **facts
            )
        return text

    @property
    def headline(self) -> str:
        if (rank := self.featured) is not None:
            return self._segment_headline(rank)
        if (self.segments and not self._above_average) or not self.importance:
            return _(
                "The model finds no segment that is clearly above average for {subject}",
                subject=self.subject,
            )
        names = (self.importance.column("feature").text(0), self.study.problem.target)
        column, target = (shorten(name, NAME_EMS) for name in names)
        return _(
            "{column} is the most important feature for predicting {target}",
            column=column,
            target=target,
        )

    def _segment_headline(self, rank: int) -> str:
        side, verdict = self.evidence(rank)[1], self.verdict(rank)
        if verdict in (FELL, BELOW):
            sentence = N_("The test set does not confirm the strongest segment for {subject}")
        elif verdict == UNSURE or side.value[rank] <= side.overall:
            sentence = N_("One segment may stand out for {subject}, but needs more test rows")
        elif self.positive is None:
            sentence = N_("{subject} averages {value} in one segment, against {overall} overall")
        else:
            sentence = N_("{subject} for {value} of one segment, against {overall} overall")
        value, overall = self.text(side.value[rank]), self.text(side.overall)
        return _(sentence, subject=self.subject, value=value, overall=overall)

    @cached_property
    def _gains_or_reason(self) -> Gains | str:
        return gains_or_reason(self.study, self.fit, self.positive)

    @property
    def gains(self) -> GainsSummary | None:
        if isinstance(steps := self._gains_or_reason, str):
            return None
        mean_text = self.text if self.positive is None else None
        return GainsSummary(steps, self.evaluation.evaluation_set, self.subject, mean_text)

    @property
    def is_additive(self) -> bool:
        """Whether lifts and shares of the total mean something."""
        return (
            bool((self.evaluation.actual >= 0).all()) and self.fit.model.target.format.has_true_zero
        )

    @property
    def at_cutoff(self) -> Selection | None:
        target = self.fit.model.target
        if not (self.gains and isinstance(target, Classes) and (cutoff := target.stated_cutoff)):
            return None
        # The model's classes come first among the study's, so their indexes agree.
        is_same = target.names[cutoff.label] == self.positive
        return selection_of(self.evaluation, cutoff.label) if is_same else None

    @property
    def cutoff_text(self) -> str:
        text = decision_text(self.fit.model.target, lambda name: shorten(name, NAME_EMS))
        if in_points := cutoff_in_points(self.fit.model):
            text += " " + in_points
        if chosen := self.at_cutoff:
            shares = {"share": share_text(chosen.share), "captured": share_text(chosen.captured)}
            sentence = N_(
                "{rows}: this selects {share} of the rows, and finds {captured} of the class."
            )
            text += " " + _(
                sentence, rows=_(EVALUATION_SETS[self.evaluation.evaluation_set]), **shares
            )
        return text

    @property
    def cautions(self) -> list[str]:
        """What the scores do not show."""
        warnings = [each.text for each in leak_warnings(list(self.leaks))[:MAX_LEAKS]]
        warnings += [*about_classes(self.study, self.fit), *about_duplicates(self.study)]
        if names := self.leaks_switched_off:
            removed = ngettext(
                "{columns} was left out of the model, because it looks like target leakage.",
                "{columns} were left out of the model, because they look like target leakage.",
                len(names),
                columns=wording.listing([shorten(name, 2 * NAME_EMS) for name in names], 5),
            )
            warnings.append(removed)
        return [*warnings, *self._about_edits]

    @property
    def _about_edits(self) -> list[str]:
        if not (texts := edits_made(self.study, self.fit)):
            return []
        by_hand = ngettext(
            "{n} node was edited by hand.", "{n} nodes were edited by hand.", len(texts)
        )
        return [" ".join([by_hand, *(texts if len(texts) <= MAX_EDITS else [])])]

    @property
    def notes(self) -> list[str]:
        """What a reader needs in order not to be misled."""
        fit, weight, reason = self.fit, self.study.problem.weight, self._gains_or_reason
        rows = ngettext("{n} row", "{n} rows", fit.n_rows_grown_on)
        is_on_training_set = self.evaluation.evaluation_set == "training"
        optimistic = _("No rows were held out, so the scores are optimistic.")
        notes = [
            *self.cautions,
            _(
                "The model has {size}, and was trained on {rows}.",
                size=fit.model.size_text,
                rows=rows,
            ),
            fit.why_single_leaf,
            fit.rows_left_out,
            optimistic if is_on_training_set and self.segments is None else "",
            _("Each row is weighted by {column}.", column=weight) if weight else "",
            self.cutoff_text,
            *(self.segments.notes if self.segments else []),
            reason if isinstance(reason, str) else "",
            _("The model shows associations in this data. It does not show what causes what."),
        ]
        return [*filter(None, notes)]
