"""Puts together the calculation of one split, at a node or from counts that are typed in.

It chooses the sections that the algorithm needs, and `formulas` writes their lines.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtengine.explain.notation import MAX_TERMS, PLAIN, Notation, Working, added
from dtengine.explain.split_tables import BranchTable, ClassTable, LineTable, MeanTable
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.explain.working.adjustments import chance_working, missing_branch_working
from dtengine.explain.working.formulas import Formulas
from dtengine.explain.working.significance import working_of_test
from dtengine.learn.grow.find.select import AVERAGE_GAIN_SLACK
from dtengine.model.nodes import MultiwaySplit, ThresholdSplit
from dtengine.model.split_wording import branch_label
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import listing
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, count

MAX_BRANCHES = 100
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_UNEVEN = N_(
    "Every branch of '{name}' needs one count for each class, and there must be at least two "
    "classes."
)
_TOO_FEW = N_("'{name}' needs two branches with rows, and no negative count.")
_UNCLEAR_COMMA = N_(
    "In '{line}', a comma may separate two counts or be part of a number. Put spaces between the "
    "counts, and write numbers as 1200 or 1.5."
)


def working(table: BranchTable, criteria: Sequence[str], notation: Notation) -> Working:
    """The sections of formulas for some criteria, each under its heading."""
    formulas, sections = Formulas(table, notation), {}
    if table.unknown:
        sections[_("Rows with a missing value")] = formulas.known_share()
    if isinstance(table, LineTable) and table.regressors:
        title = _(
            "Squared error around a linear function of {features}, fitted to each set of rows",
            features=listing(table.regressors),
        )
        return sections | {title: formulas.squared_error(table)}
    if isinstance(table, MeanTable):
        return sections | {_("Squared error"): formulas.squared_error(table)}
    if "gain" in criteria or "gain_ratio" in criteria:
        sections[_("Information gain")] = formulas.gain(table)
    if "gain_ratio" in criteria:
        sections[_("Gain ratio")] = formulas.gain_ratio(table)
    if "gini" in criteria:
        sections[_("Gini")] = formulas.gini(table)
    if "error" in criteria:
        sections[_("Misclassification error")] = formulas.error(table)
    return sections


def in_table_order(search: NodeSearch, candidate: SplitCandidate) -> SplitCandidate:
    """The candidate with its categories in the order in which the training rows first have them.

    Textbooks number the branches D₁, D₂, … in that order, whereas a tree sorts its categories.
    """
    data = search.data
    if not isinstance(candidate.split, MultiwaySplit) or not data.n_unordered[candidate.column]:
        return candidate
    codes = data.X[:, candidate.column]
    is_known = ~np.isnan(codes)
    first_row = np.full(len(candidate.split.column.categories), np.inf)
    np.minimum.at(first_row, codes[is_known].astype(int), data.origin[is_known].astype(float))
    order = np.argsort(first_row[candidate.branches], kind="stable")
    table = replace(candidate.table, branches=candidate.table.branches[order])
    return replace(candidate, branches=[candidate.branches[at] for at in order], table=table)


def candidate_working(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> Working:
    """The working of the criterion in use, with the steps that its algorithm adds."""
    table, growth = candidate.table, search.growth
    correction = chance_working(search, candidate, notation)
    if growth.test:
        return working_of_test(search, candidate, notation) | correction
    if growth.criterion == "newton":
        gain = Formulas(table, notation).second_order(growth.ridge)
        return {_("Second-order gain"): gain} | correction
    sections = working(table, [growth.criterion], notation)
    if isinstance(table, LineTable) and candidate.score == 0 and table.error_decrease > 0:
        title = _(
            "The decrease is too small to justify a second linear function, so it does not count"
        )
        sections[title] = [f"{notation.word(_('Score'))} = 0"]
    if table.unknown and growth.is_fractional:
        sections[_("Rows with a missing value")] += Formulas(table, notation).fractional_weights()
    sections |= missing_branch_working(search, candidate, notation) | correction
    if search.average_gain is None or math.isnan(candidate.score):
        return sections
    return sections | _penalty(search, candidate, notation) | _filter(search, candidate, notation)


def _penalty(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> Working:
    """C4.5's penalty for having chosen the best of many thresholds or groupings, if any."""
    table, n_tried = candidate.table, round(search.found["n_choices"][candidate.column])
    if n_tried <= 1 or not search.growth.uses_entropy or not isinstance(table, ClassTable):
        return {}
    gain = float(search.found["gain"][candidate.column]) * notation.per_bit
    weight = notation.weight(search.level.nodes["weight"][0])
    penalty = notation.fraction(f"{notation.log}{n_tried}".strip(), weight)
    corrected = table.gain * search.kept_share(candidate.column)
    less = f"{notation.information(corrected)} - {penalty}"
    lines = [notation.line(_("Penalised gain"), less, gain)]
    if search.growth.criterion == "gain_ratio":
        ratio = notation.fraction(notation.number(gain), notation.information(table.split_info))
        lines.append(notation.line(_("Penalised ratio"), ratio, candidate.score))
    title = _("C4.5's penalty for choosing among {count} groupings", count=count(n_tried))
    if isinstance(candidate.split, ThresholdSplit):
        title = _("C4.5's penalty for choosing among {count} thresholds", count=count(n_tried))
    return {title: lines}


def _filter(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> Working:
    """C4.5's rule that a split's gain must reach the average gain."""
    unit = notation.per_bit if search.growth.uses_entropy else 1.0
    gains, slack = search.found["gain"] * unit, AVERAGE_GAIN_SLACK * unit
    gain, averaged = gains[candidate.column], gains[search.found["is_averaged"]]
    if not len(averaged):
        return {}
    mean = notation.fraction(f"({added([*map(notation.number, averaged)])})", str(len(averaged)))
    verdict = _("{gain} fails", gain=notation.number(gain))
    if gain >= averaged.mean() - slack:
        verdict = _("{gain} passes", gain=notation.number(gain))
    title = _(
        "C4.5's filter: the gain must be at least the average gain minus {slack}",
        slack=notation.weight(slack),
    )
    return {
        title: [notation.line(_("Average gain"), mean, averaged.mean()), notation.word(verdict)]
    }


def branch_rows(
    candidate: SplitCandidate, tree: Tree, notation: Notation = PLAIN
) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the branch × class table that the formulas start from."""
    split, table, target = candidate.split, candidate.table.with_total, tree.target
    number, weight = notation.number, notation.weight
    assert split is not None
    names = [_("D: all with a value") if candidate.table.unknown else _("D: all")]
    for place, branch in enumerate(candidate.branches[:MAX_BRANCHES], 1):
        names.append(f"D{PLAIN.subscript(place)}: {branch_label(split, branch, MAX_TERMS)}")
    if isinstance(target, Classes):
        present = np.flatnonzero(table[0])
        total = _("Total weight") if tree.is_weighted else _("Total")
        header = [*(target.names[label] for label in present), total]
        figures = [[*map(weight, row[present]), weight(row.sum())] for row in table]
    else:
        header = [
            _("Weight") if tree.is_weighted else _("Rows"),
            _("Mean"),
            _("Sum of squared errors"),
        ]
        if isinstance(candidate.table, LineTable):
            header[-1] = _("Sum of squared errors around its linear function")
        figures = [[weight(rows), number(mean), number(squares)] for rows, mean, squares in table]
        if target.format.is_clock or target.format.scale != 1:  # the formulas need the bare number
            for row, mean in zip(figures, table[:, 1].tolist(), strict=True):
                row[1] += f" ({target.text(mean, tree.spread)})"
    rows = [[name, *row] for name, row in zip(names, figures, strict=False)]
    if candidate.table.unknown:
        rows.append([_("Missing value"), *[""] * len(header)])
        rows[-1][1 if isinstance(candidate.table, MeanTable) else -1] = weight(
            candidate.table.unknown
        )
    return [split.column.name, *header], rows


def how_written(notation: Notation, uses_entropy: bool) -> str:
    rounding = _(
        "Each figure is rounded from its exact value, so the last digit may differ from a "
        "calculation by hand."
    )
    if not uses_entropy:
        return rounding
    if notation.log_base == "2":
        return f"{_('Logarithms are to base 2, so entropy is in bits.')} {rounding}"
    return f"{_('Logarithms are to base e, so entropy is in nats.')} {rounding}"


def read_counts(text: str) -> dict[str, ClassTable]:
    """Reads typed splits. A name or an empty line starts a split, and each line of numbers is a
    branch.
    """
    splits: list[tuple[str, list[str]]] = [("", [])]
    for line in unicodedata.normalize("NFKC", text).splitlines():
        words = re.findall(r"[^\s,;()]+", line)
        if not words or not all(re.fullmatch(r"-?\d{1,12}(\.\d+)?", word) for word in words):
            splits.append((line.strip() or ("" if splits[-1][1] else splits[-1][0]), []))
        else:
            splits[-1][1].append(line.strip())
    tables = {}
    for number, (name, lines) in enumerate((split for split in splits if split[1]), 1):
        name = f"{name} {number}" if name in tables else name or _("split {n}", n=number)
        rows = [_counts_in(line, lines) for line in lines]
        if len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
            raise DataError(_(_UNEVEN, name=name))
        counts = np.array(rows)
        if (counts < 0).any() or np.count_nonzero(counts.sum(axis=1)) < 2:
            raise DataError(_(_TOO_FEW, name=name))
        tables[name] = ClassTable(counts[counts.sum(axis=1) > 0])
    if not tables:
        raise DataError(_("Type a line of counts for each branch, such as 105 39."))
    return tables


def _counts_in(line: str, lines: list[str]) -> list[float]:
    """A comma between digits separates counts, or thousands if something else separates counts."""
    words = _words(line)
    if len(words) > 1:
        is_clear = all(_THOUSANDS.fullmatch(word) for word in words if "," in word)
        words = [word.replace(",", "") for word in words]
    else:  # 105,390 is two counts, but 1,200,300 is three only beside a line that surely is
        words = words[0].split(",")
        beside = [each[0] for each in map(_words, lines) if len(each) == 1 and "," in each[0]]
        is_clear = len(words) < 3 or not all(map(_THOUSANDS.fullmatch, beside))
        is_clear &= not re.search(r",0\d\d\b", line)
    if not is_clear:
        raise DataError(_(_UNCLEAR_COMMA, line=line))
    return [float(word) for word in words]


def _words(line: str) -> list[str]:
    return re.findall(r"[-\d.]+(?:,[-\d.]+)*", line)
