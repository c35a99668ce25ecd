"""The types of the constants that `code/python.py` writes above the copied functions.

This file is not copied. Its empty values only let the other modules be imported and checked.
"""

from collections.abc import Callable
from typing import Any

CLASSES: list[Any] = []
TIE_ORDER: list[int] = []
CLASS_TIE = 0.0
COSTS: list[list[float]] = []
CLASS_WEIGHTS: list[float] = []
CALIBRATION: tuple[tuple[float, ...], float, float] | None = None
CUTOFF: tuple[int, float] | None = None
# `_tree_vote`, `_rule_vote` or `_softmax`: from the values of a row to its raw estimates.
_estimate: Callable[[dict[str, Any]], list[float]] = lambda values: []  # noqa: E731

COLUMNS: dict[str, dict[str, Any]] = {}
TEXT_MISSING: list[str] = []
NUMBER_MISSING: list[str] = []

GROSS_SHARE = 0.0
FAR_OFF: dict[str, tuple[float, float, float, float]] = {}
UNSEEN: dict[str, tuple[float, float]] = {}

ROOTS: list[int] = []
SPLITS: dict[int, tuple[list[tuple[Any, ...]], dict[int, float]]] = {}

# Trees and rule sets that vote for a class.
PROBABILITIES: dict[int, dict[int, float]] = {}
RULES: dict[int, tuple[int, float, list[tuple[int, int, list[str]]]]] = {}
DEFAULT: list[float] = []

# Trees whose outputs are added up.
BASE: list[float] = []
N_AVERAGED = 1
OUTPUTS: dict[int, float] = {}
LINES: dict[int, list[tuple[str, float, float]]] = {}

# Prediction intervals.
KNOTS: list[float] = []
BELOW: list[float] = []
ABOVE: list[float] = []
STOPS_AT_ZERO = False
SCALE_SPLITS: dict[int, tuple[list[tuple[Any, ...]], dict[int, float]]] = {}
SCALES: dict[int, float] = {}
