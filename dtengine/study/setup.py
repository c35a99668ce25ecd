"""Resolves a table and a person's `Choices` into a `Problem`, a `Holdout` and a `ModelConfig`.

Each value is the one that was chosen, or else the one that a link started with, or else the one
that `advice` gives. The page and the command line both start here.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import pandas as pd
from msgspec import UNSET

from dtengine.evaluate.metrics import Metric, headline_metric
from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import MAX_CLASSES, Task
from dtengine.learn.decision import Decision, rarest_of
from dtengine.learn.declaration import OneOf, Setting
from dtengine.learn.duplicates import groups_of_duplicates, groups_with_duplicates
from dtengine.learn.edits import Edit, suits
from dtengine.learn.presets import PRESETS, USUAL_ALGORITHM
from dtengine.learn.prune.stages import METHOD, with_method
from dtengine.learn.settings import WeightKind
from dtengine.model.columns import as_text, unit_of
from dtengine.model.criteria import CRITERIA, entropy
from dtengine.model.number_format import NumberFormat
from dtengine.model.rows import Rows, learn_columns
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.memo import Memo
from dtengine.study.advice import (
    TEXTBOOK_ROWS,
    Advice,
    holdout_for,
    is_large_and_sparse,
)
from dtengine.study.choices import Choices, Guesses, Starts
from dtengine.study.constraints import ChosenConstraints
from dtengine.study.division import DataSplit, date_columns, row_weights
from dtengine.study.leakage import Leak, find_leaks
from dtengine.study.plan import HOLDOUT_SETTINGS, SCORINGS, Holdout, Problem
from dtengine.study.starts import config_from, in_force
from dtengine.study.study import Study
from dtengine.study.target_rule import Above
from dtengine.tables import roles


class Setup:
    """The value in force of every choice about one table.

    Every choice has a value even if nothing can be learnt from the table, and `check` then says
    why. `memo` caches what is known about the table. `typed` names the columns whose type a person
    set. `labels` holds the descriptions of the columns, if the file has any. `group` is as in
    `Problem`.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        choices: Choices,
        memo: Memo,
        typed: Any = (),
        is_example: bool = False,
        labels: Iterable[tuple[str, str]] = (),
        group: str | None = None,
    ) -> None:
        self.frame, self.choices, self._memo = frame, choices, memo
        self.is_example, self.labels, self._typed = is_example, dict(labels), typed
        self._configs: dict[str, ModelConfig] = {}  # the page asks for them again and again
        # The order matters: each step reads what the steps before it have set.
        self.left_out = self._columns_left_out()
        self.target = self._target()
        self.unit = memo.get("unit", self.target, lambda: unit_of(frame[self.target]))
        self.task, self.starts = self._task_and_starts()
        self.algorithms = [name for name, each in PRESETS.items() if self.task in each.tasks]
        is_offered = choices.algorithm in self.algorithms
        self.algorithm = choices.algorithm if is_offered else USUAL_ALGORITHM

        numbers = memo.get("numbers", (), lambda: [n for n in frame if roles.is_numeric(frame[n])])
        self.weights = [name for name in numbers if name != self.target]
        self.declared_weight = memo.get("weight", (), lambda: roles.declared_weight(frame))
        weight = self._weight_column()
        columns = tuple(
            name for name in frame if self.is_on(name) and name not in (self.target, weight)
        )
        self.problem = Problem(self.target, self.task, columns, weight, group=group)
        self._add_target_rule()
        self._outcome = self.target, self.task, self.problem.above
        self.advice = replace(
            memo.get("advice", self._outcome, lambda: Advice.of(self._outcomes, self.task)),
            is_sparse=memo.get("sparse", columns, lambda: is_large_and_sparse(frame, columns)),
            hides_rows=self.task == "regression" and choices.hides_rows and not is_example,
        )
        if self.task == "classification":
            self._add_class_options()
        switched_on = (name for name in columns if name in self.left_out and name not in typed)
        self.id_columns = tuple(name for name in switched_on if self._is_numbered_id(name))
        chosen = choices.about(self.target).monotone
        self.constraints = ChosenConstraints(chosen, frame, self.problem, self.id_columns, memo)

    def _columns_left_out(self) -> dict[str, str]:
        """The columns that start switched off, each with its reason. A link has its own list."""
        reasons = self._memo.get("left out", (), lambda: roles.reasons_to_leave_out(self.frame))
        if not (guesses := self.choices.guesses):
            return reasons
        names = (name for name in guesses.left_out if name in self.frame)
        return {name: reasons.get(name, _("as in the link")) for name in names}

    @property
    def usual_guesses(self) -> Guesses:
        """What today's rules guess about the table, whatever a link says."""
        return self._memo.get("guesses", (), lambda: Guesses.of(self.frame))

    def _target(self) -> str:
        chosen = self.choices.target
        if chosen is not None and chosen in self.frame:
            return chosen
        return self._memo.get("target", (), lambda: roles.suggest_target(self.frame))

    def _task_and_starts(self) -> tuple[Task, Starts]:
        """The task, and a link's starting settings if they were made for this target and task."""
        about, values = self.choices.about(self.target), self.frame[self.target]
        starts = self.choices.starts
        if starts and starts.target != self.target:
            starts = None
        task: Task = "classification"
        if roles.is_numeric(values):
            usual = self._memo.get("task", self.target, lambda: roles.suggest_task(values))
            task = about.task or (starts.task if starts else usual)
        if starts and (starts.task, starts.above) == (task, about.above):
            return task, starts
        return task, Starts()

    def _weight_column(self) -> str | None:
        weight = self.choices.weight
        if weight is None and self.declared_weight not in self.choices.columns:
            weight = self.declared_weight
        return weight if weight in self.weights else None

    @property
    def weight_kind(self) -> WeightKind:
        """Sampling weights unless told otherwise, since they never overstate the evidence."""
        kind = self.choices.weight_kind
        if self.problem.weight or kind == "with_class_weights":
            return kind or "sampling"
        return "reference"

    def _add_target_rule(self) -> None:
        """If a numeric target was made into two classes, puts that rule in `problem`."""
        choices, about = self.choices, self.choices.about(self.target)
        is_numeric = roles.is_numeric(self.frame[self.target])
        if self.task != "classification" or not is_numeric or about.above is None:
            return
        if about.above == "median":
            above = self._median()
        else:
            above = Above(float(about.above), unit=self.unit)
        self.problem = replace(self.problem, above=above)
        about = about.with_class_names(above.current_name)
        self.choices = choices.but(by_target=choices.by_target | {self.target: about})

    def _add_class_options(self) -> None:
        """Puts the class balancing, the costs and the class that wins a tie in `problem`."""
        about = self.choices.about(self.target)
        starts_balanced = self.starts.balanced
        if starts_balanced is None:
            starts_balanced = self.advice.rare_class is not None
        self.problem = replace(
            self.problem,
            balanced=starts_balanced if about.balanced is None else about.balanced,
            costs=tuple(c for c in about.costs if set(c[:2]) <= set(self.class_names)),
            tie_class=about.tie_class if about.tie_class in self.class_names else None,
        )
        if about.weights_multiply_costs and self.problem.balanced:
            self.problem = replace(self.problem, costs=self._costs_times_class_weights())

    def with_starts(self, starts: Starts | None) -> "Setup":
        choices, labels = self.choices.but(starts=starts), self.labels.items()
        group = self.problem.group
        return Setup(self.frame, choices, self._memo, self._typed, self.is_example, labels, group)

    def _is_numbered_id(self, name: str) -> bool:
        if guesses := self.choices.guesses:
            return name in guesses.numbered_ids and roles.is_numeric(self.frame[name])
        return roles.is_numbered_id(self.frame[name])

    def _median(self) -> Above:
        """The median of the training rows, so that no test row shapes the classes."""
        problem, values = replace(self.problem, task="regression"), self.frame[self.target]

        def find() -> Above:
            with suppress(DataError):  # the study will say why
                rows = DataSplit.of(self.frame, problem, self.holdout, self.groups).training
                return Above.median_of(values.iloc[rows], self.unit)
            return Above.median_of(values, self.unit)

        return self._memo.get("median", (self.target, problem.weight, self.holdout), find)

    def _costs_times_class_weights(self) -> tuple[tuple[str, str, float], ...]:
        problem = self.problem
        with suppress(DataError):  # the study will say why
            frame = self.frame.assign(**{self.target: self._outcomes})
            rows = DataSplit.of(frame, problem, self.holdout, self.groups).training
            names = self._outcomes.iloc[rows].map(as_text).to_numpy()
            totals = pd.Series(row_weights(frame, problem)[rows]).groupby(names).sum()
            weights = totals.max() / totals
            return tuple((a, p, cost * float(weights.get(a, 1))) for a, p, cost in problem.costs)
        return problem.costs

    @property
    def _outcomes(self) -> pd.Series:
        values, above = self.frame[self.target], self.problem.above
        return above.classes(values) if above else values

    def with_labels(self, names: Iterable[str]) -> dict[str, str]:
        """The text to show for each column in a list: its name, and its label if it has one."""
        return {
            name: f"{name} · {self.labels[name]}" if name in self.labels else name for name in names
        }

    def is_on(self, column: str) -> bool:
        return self.choices.columns.get(column, column not in self.left_out)

    @property
    def metric(self) -> Metric:
        is_skewed = self.problem.balanced or self.advice.rare_class is not None
        return headline_metric(self.task, is_skewed).in_unit(NumberFormat(self.unit))

    @property
    def class_names(self) -> list[str]:
        def find() -> list[str]:
            found = self._outcomes.dropna().unique()[:MAX_CLASSES]
            return sorted(map(as_text, found.tolist()))

        return self._memo.get("classes", self._outcome, find)

    @property
    def positive(self) -> str | None:
        """The positive class: the chosen one, or else the rarest, or the one above a value."""
        if self.task != "classification":
            return None

        def rarest() -> str:
            if self.problem.above:
                return self.problem.above.names[True]
            counts = self.frame[self.target].value_counts()
            return rarest_of(map(as_text, counts.index.tolist()), counts)

        chosen = self.choices.about(self.target).positive or self.starts.positive
        is_known = chosen in self.class_names
        return chosen if is_known else self._memo.get("rarest", self._outcome, rarest)

    @property
    def decision(self) -> Decision:
        """The cut-off or budget.

        Without either, the positive class is left out, so that choosing it does not refit the
        model.
        """
        about = self.choices.about(self.target)
        if self.task != "classification" or (about.cutoff is None and about.budget is None):
            return Decision()
        return Decision(self.positive, about.cutoff if about.budget is None else None, about.budget)

    def _chosen(self, setting: Setting, algorithm: str, owner: Any) -> Any:
        """The value that was chosen, or UNSET if none was or it no longer applies."""
        value = self.choices.chosen(setting, algorithm, self.target)
        return value if setting.applies(owner) and value in setting.values_for(owner) else UNSET

    @property
    def _duplicate_groups(self) -> Array | None:
        """Found from the whole table, so that switching a feature off keeps the test set."""
        compared = [name for name in self.frame if name not in self.left_out]
        return self._memo.get(
            "duplicates", tuple(self.left_out), lambda: groups_of_duplicates(self.frame[compared])
        )

    @property
    def groups(self) -> Array | None:
        """A number for each row, equal for rows that must stay together. None if none must."""
        duplicates = self._duplicate_groups if self.holdout.copies_together else None
        if self.problem.group is None:
            return duplicates
        return groups_with_duplicates(self.frame[self.problem.group], duplicates)

    @property
    def dates(self) -> list[str]:
        return self._memo.get("dates", (), lambda: date_columns(self.frame))

    @property
    def holdout_settings(self) -> dict[str, Setting]:
        """The holdout settings that apply to this table, with the values that it allows."""
        settings, dates = dict(HOLDOUT_SETTINGS), OneOf({name: name for name in self.dates})
        settings["date_column"] = replace(settings["date_column"], values=dates)
        if not self.dates:
            ways = {way: text for way, text in SCORINGS.items() if way != "latest"}
            settings["scoring"] = replace(settings["scoring"], values=OneOf(ways))
        if self._duplicate_groups is None:
            del settings["copies_together"]
        return settings

    @cached_property
    def usual_holdout(self) -> Holdout:
        if given := self.starts.holdout:
            settings = self.holdout_settings.items()
            allowed = (name for name, each in settings if given.get(name) in each.values)
            values: dict[str, Any] = {name: given[name] for name in allowed}
            return Holdout(**values)
        n_rows = self._memo.get("rows", self.target, self.frame[self.target].count)
        return replace(holdout_for(n_rows, len(self.frame)), date_column="".join(self.dates[:1]))

    @cached_property
    def holdout(self) -> Holdout:
        holdout = self.usual_holdout
        # Whether a setting applies depends on those before it.
        for name, setting in self.holdout_settings.items():
            if (value := self._chosen(setting, "", holdout)) is not UNSET:
                holdout = replace(holdout, **{name: value})
        return holdout

    def starting_config(self, algorithm: str, method: str | None = None) -> ModelConfig:
        """The config before any choice except the pruning method, which `method` overrules."""
        preset, given = PRESETS[algorithm], self.starts.algorithms.get(algorithm)
        if given is None:
            calibrate = self.advice.calibrates(preset.family)
            config = replace(self.advice.config(preset), calibrate=calibrate)
            config = self.advice.with_way_of_sizing(config, self.is_example)
        else:
            config = config_from(given, preset, self.task)
        wanted = method or self._chosen(METHOD, algorithm, config)
        is_as_given = given is not None and wanted == given.get(METHOD.name)
        if wanted is UNSET or is_as_given or "pruning" not in config.family.views:
            return config
        config = replace(config, pruning=with_method(config.pruning, wanted))
        return self.advice.with_way_of_sizing(config, self.is_example)

    def config(self, algorithm: str = "", **overruling: Any) -> ModelConfig:
        """The config in force. `overruling` holds settings, or a `method`, to use instead."""
        algorithm = algorithm or self.algorithm
        if overruling:
            return self._config(algorithm, overruling)
        if algorithm not in self._configs:
            self._configs[algorithm] = self._config(algorithm, {})
        return self._configs[algorithm]

    def _config(self, algorithm: str, overruling: dict[str, Any]) -> ModelConfig:
        config = self.starting_config(algorithm, overruling.pop("method", None))
        chosen = {each.name: self._chosen(each, algorithm, config) for each in in_force(config)}
        values = {name: value for name, value in chosen.items() if value is not UNSET} | overruling
        criterion = CRITERIA[values.get("criterion", config.growth.criterion)]
        is_grouped = values.get("categories", config.growth.categories) == "grouped"
        # C5.0's groups merge by entropy. CHAID has its own test for that.
        if is_grouped and criterion.impurity is not entropy and not config.growth.test:
            values["categories"] = "subsets"
        if "risk" in chosen:
            values.setdefault("risk", self._starting_risk(algorithm, values.get("cp")))
        values["weight_kind"] = self.weight_kind
        values["monotone"] = self.constraints.in_force(algorithm)
        usable = tuple(filter(self._is_usable, self.edits(algorithm)))
        calibrate = self.problem.balanced or config.calibrate
        config = replace(config.with_values(values), edits=usable)
        return replace(config, decision=self.decision, calibrate=calibrate)

    def edits(self, algorithm: str = "") -> tuple[Edit, ...]:
        """All the edits, including those that cannot be used with the current features."""
        return self.choices.about(self.target).edits.get(algorithm or self.algorithm, ())

    def _is_usable(self, edit: Edit) -> bool:
        """Whether the edit's feature is switched on, and still has the type that the edit needs."""
        if (name := edit.column) is None or name not in self.problem.columns:
            return name is None
        if name in self.id_columns:  # they are taken for categories
            return not edit.thresholds
        [column] = self._memo.get(
            ("column", name), (), lambda: learn_columns(Rows(self.frame[[name]]))
        )
        return suits(edit, column)

    def _starting_risk(self, algorithm: str, cp: Any) -> Any:
        """The risk that cost-complexity pruning starts with.

        A cp that was typed must mean what it does in rpart, so it uses the error. So do costs.
        """
        if cp not in (None, "cv"):
            return "error"
        if given := self.starts.algorithms.get(algorithm, {}).get("risk"):
            return given
        return (
            "brier" if self.advice.n_rows >= TEXTBOOK_ROWS and not self.problem.costs else "error"
        )

    def leaks(self, study: Study) -> list[Leak]:
        if self.is_example:
            return []
        key = self._outcome, self.problem.columns
        return self._memo.get("leaks", key, lambda: find_leaks(study.frame, self.problem))

    def switched_off_by_choice(self, study: Study) -> dict[str, bool]:
        """The columns that a person switched off, and whether each looks like target leakage."""
        unused = {*self.left_out, self.target, self.problem.weight}
        names = tuple(n for n in self.frame if not self.is_on(n) and n not in unused)
        leaks = []
        if names and not self.is_example:
            find = partial(find_leaks, study.frame, self.problem, names)
            leaks = self._memo.get("leaks switched off", (self._outcome, names), find)
        return dict.fromkeys(names, False) | {leak.column: True for leak in leaks}

    def check(self) -> None:
        if self.frame.shape[1] < 2:
            raise DataError(
                _(
                    "The table has only one column, but a tree needs a target and at least one "
                    "feature. Check the separator."
                )
            )
        roles.check_target(self.frame[self.target])

    def study(self) -> Study:
        ids = dict.fromkeys(self.id_columns, "category")
        frame = self.frame.astype(ids) if ids else self.frame
        return Study(frame, self.problem, self.holdout, self.groups)
