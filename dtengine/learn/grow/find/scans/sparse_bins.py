"""The histograms of sparse features, for gradient boosting on many rows. See `records.Sparsity`.

Only the few rows outside a feature's usual bin are counted, for all the nodes of a level in one
pass. The usual bin is the rest of each node. `bins` then finds the split, as for a dense feature.
"""

from dtengine.learn.grow.find.scans.bins import accumulate, lower_bars, split_by_histogram
from dtengine.learn.grow.find.scans.gradient_cuts import amounts_of
from dtengine.learn.grow.impurity import reset_candidate
from dtengine.learn.grow.records import SAMPLE_BITS
from dtengine.learn.grow.sharing import BY_FEATURES, features_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import integer
from dtengine.runtime.machine import add_complex
from dtengine.runtime.steps import GO_ON, step


@step()
def locate_rows(work: Work, part: int, n_parts: int) -> int:
    """Write `by_row`, and each node's `rounded_weight`. Requires that no row is divided."""
    _, _, nodes, samples = this_level(work)
    by_row, ceiling = work.by_row, work.state[0]["ceiling"]
    for row in range(len(by_row)):
        by_row[row]["place"], by_row[row]["amounts"] = len(nodes), 0j
    for place in range(len(nodes)):
        node, weight = nodes[place], 0.0
        for sample in range(node["start"], node["end"]):
            amounts = amounts_of(samples.residual[sample], samples.weight[sample], ceiling)
            found = by_row[samples.rows[sample] & SAMPLE_BITS]
            found["place"], found["amounts"] = place, amounts
            weight += amounts.imag
        node["rounded_weight"] = weight
    return GO_ON


@step(BY_FEATURES)
def scan_sparse_bins(work: Work, part: int, n_parts: int) -> int:
    """Find the best split of each of the part's sparse features by XGBoost's gain, in every node.

    Reads the bins, and what `locate_rows` has written.
    Writes the candidates with their categories, and `scan.traces` if it is not empty.
    """
    _, scan, nodes, _ = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    lower_bars(work, part)
    sparsity, histograms = work.sparsity, work.scratch.sparse_histograms[part]
    for column in range(first, end):
        usual, n_bins = sparsity.usual_bin[column], work.bins.n_bins[column]
        if usual == NONE:
            continue
        codes = work.bins.codes[column]
        for place in range(len(nodes) + 1):
            for code in range(n_bins + 1):
                histograms[place, code] = 0j
        for row in sparsity.unusual_rows[sparsity.starts[column] : sparsity.starts[column + 1]]:
            found = work.by_row[row & SAMPLE_BITS]
            code = integer(codes[row & SAMPLE_BITS])
            add_complex(histograms[found["place"] & SAMPLE_BITS], code, found["amounts"])
        for place in range(len(nodes)):
            node, histogram, unusual = nodes[place], histograms[place], 0j
            reset_candidate(scan.candidates[place, column])
            for code in range(n_bins + 1):
                unusual += histogram[code]
            if not (unusual.imag or scan.columns[column]["is_corrected"]):
                continue
            if unusual.imag < node["rounded_weight"]:
                histogram[usual] = complex(node["total"], node["rounded_weight"]) - unusual
            if scan.columns[column]["is_ordered"]:
                accumulate(histogram[:n_bins])
            split_by_histogram(work, part, place, column, histogram[:n_bins], histogram[n_bins])
    return GO_ON
