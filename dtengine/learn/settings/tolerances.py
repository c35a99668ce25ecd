"""How scores and sizes are compared with a limit, alike in the kernels and in pruning."""

from typing import Any

from dtengine.runtime.compiled import helper

# Two scores are tied if they differ by less than this proportion of the node's impurity.
RELATIVE_TIE = 1e-10
# Sizes are sums of fractions, so they are compared with J48's tolerance.
SIZE_SLACK = J48_TIE = 1e-6


@helper
def is_too_small(size: Any, minimum: float) -> Any:
    return size < minimum - SIZE_SLACK


@helper
def gains_too_little(gain: Any, minimum: float) -> Any:
    return gain < minimum * (1 - RELATIVE_TIE)
