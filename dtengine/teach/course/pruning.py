"""The lessons on how large a tree should be: overfitting, pre-pruning and post-pruning."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach.course.splitting import MELONS
from dtengine.teach.lesson import Lesson, Step, about, choose, merged, root_split, settings, show

HEART = merged(
    choose(target="disease", algorithm="cart"),
    settings(scoring="folds"),
    settings("cart", method="none"),
)
DEPTHS = {str(depth): settings(max_depth=depth) for depth in (1, 2, 3, 5)} | {
    N_("no limit"): settings(max_depth=None)
}
SEEDS = {str(seed): settings(seed=seed) for seed in range(5)}
_AS_GROWN = merged(settings("id3", method="none"), settings(stop_by_validation=False))

OVERFITTING = Lesson(
    N_("Overfitting"),
    "heart_cleveland",
    HEART,
    (
        Step(
            N_("Is a deeper tree a better tree?"),
            N_("Raise the maximum depth, and watch both scores."),
            N_(
                "A deeper tree never scores worse on the training set. When the score on unseen "
                "rows stops rising, the tree is overfitting: it learns noise, and its "
                "generalisation does not improve."
            ),
            (model.size, model.scores),
            DEPTHS,
        ),
        Step(
            N_("Would you trust a rule that is based on only one patient?"),
            N_("Raise the minimum number of rows per leaf."),
            N_(
                "Very small leaves fit noise, which is overfitting. Very large leaves miss real "
                "patterns, which is underfitting."
            ),
            (model.size, model.scores),
            {str(rows): settings("cart", min_leaf=rows) for rows in (1, 5, 20, 60, 120)},
        ),
        Step(
            N_("How far can one test score be trusted?"),
            N_("Change the seed to get a different test set."),
            N_(
                "The score on a small test set varies a lot by chance. Cross-validation is more "
                "reliable, because every row is used for testing once."
            ),
            (model.rows, model.scores),
            SEEDS,
            settings(scoring="random", max_depth=3),
        ),
    ),
)

PRE_AND_POST = Lesson(
    N_("Pre-pruning and post-pruning"),
    "watermelon_2",
    merged(
        MELONS,
        settings(validation_rows="4, 5, 8, 9, 11-13", reduced_error="keep_ties"),
        settings("id3", method="reduced_error"),
        about("好瓜", tie_class="是"),
        root_split("好瓜", "id3", "脐部"),
    ),
    (
        Step(
            N_(
                "Zhou's exercise: is it better to stop early, or to grow the full tree and then "
                "prune it?"
            ),
            N_("Compare the number of leaves and the validation score of the three trees below."),
            N_(
                "Two features tie at the root, and the lesson starts with the book's choice. As "
                "in the book, a leaf with equally many rows of each class predicts that the melon "
                "is ripe."
            ),
            (model.rows, model.roots),
            start=show(tab="pruning"),
        ),
        Step(
            N_(
                "Pre-pruning makes a split only if it improves the validation score immediately. "
                "Which splits remain?"
            ),
            N_("Switch pre-pruning on and off."),
            N_(
                "Pre-pruning saves computation. But it can underfit, because it never finds a "
                "good split that lies below a useless one."
            ),
            (model.size, model.scores),
            {
                N_("Unpruned"): _AS_GROWN,
                N_("Pre-pruned"): merged(_AS_GROWN, settings(stop_by_validation=True)),
            },
        ),
        Step(
            N_("Post-pruning works up from the leaves. Which splits does it remove?"),
            N_(
                "Press Next above the tree. Before each step, guess whether the node will be "
                "pruned."
            ),
            N_("Each subtree is compared on the validation set with a single leaf in its place."),
            (model.size, model.unpruned, model.scores),
            start=show(mode="pruning"),
        ),
        Step(
            N_("What if a leaf does exactly as well as the subtree?"),
            N_("Switch between the two rules. Faded nodes have been pruned."),
            N_(
                "Zhou's book keeps the subtree. Quinlan prunes it, because a simpler tree is less "
                "likely to overfit."
            ),
            (model.size, model.scores),
            {
                N_("Keep the subtree"): settings(reduced_error="keep_ties"),
                N_("Prune it"): settings(reduced_error="prune_ties"),
            },
            show(show_pruned=True),
        ),
    ),
)

_CPS = {str(cp): about("species", settings={"cart.cp": cp}) for cp in (0, 0.008, 0.015, 0.1, 0.47)}

COMPLEXITY = Lesson(
    N_("Cost-complexity pruning"),
    "iris",
    merged(
        choose(target="species", algorithm="cart"),
        settings(scoring="folds", risk="error"),
        settings("cart", method="complexity"),
    ),
    (
        Step(
            N_("If every leaf had a cost α, which leaves would be worth keeping?"),
            N_("Raise cp, which is α divided by the root's error. Faded nodes have been pruned."),
            N_(
                "Pruning keeps the subtree with the smallest value of error + α × leaves. As α "
                "rises, each subtree is a part of the one before."
            ),
            (model.leaf_cost, model.size, model.unpruned),
            _CPS,
            show(show_pruned=True),
        ),
        Step(
            N_("Which branch is pruned first?"),
            N_(
                "Press Next above the tree. Before each step, guess whether the node will be "
                "pruned."
            ),
            N_(
                "g(t) is the decrease in error that a subtree gives, divided by the number of "
                "leaves that it adds. The node with the smallest g(t) is the weakest link."
            ),
            (model.leaf_cost, model.size),
            start=merged(_CPS["0.1"], show(mode="pruning")),
        ),
        Step(
            N_("The full tree always has the lowest training error. So how is α chosen?"),
            N_("Click points on the curve, then let cross-validation choose."),
            N_(
                "Cross-validation chooses the smallest tree whose score is within one standard "
                "error of the best."
            ),
            (model.leaf_cost, model.size, model.scores),
            {
                label: about("species", settings={"cart.cp": cp, "cart.max_leaves": None})
                for label, cp in (
                    (N_("No cost per leaf"), 0),
                    (N_("Choose by cross-validation"), "cv"),
                )
            },
            show(tab="pruning", sections=["weakest_links"]),
        ),
    ),
)

CUT_ONCE = Lesson(
    N_("The tutorial's ID3 on breast cancer"),
    "breast_cancer_wisconsin",
    merged(
        choose(target="class", algorithm="id3"),
        settings(numeric="best_gain", scoring="last", last_rows=79, also_folds=True),
        settings("id3", method="none"),
    ),
    (
        Step(
            N_("Tutorials test this tree on the last rows of the file. Is that a fair test?"),
            N_("Use a random test set instead, and compare with cross-validation."),
            N_(
                "The last rows of a file may differ from the rest. For classes, the random test "
                "set is stratified: each class has about the same proportion in it as in the "
                "whole table."
            ),
            (model.rows, model.scores),
            {
                N_("The last rows"): settings(scoring="last"),
                N_("A random sample of the rows"): settings(scoring="random"),
            },
        ),
        Step(
            N_(
                "Tutorials also discretise each numeric feature once, into high and low. What "
                "does that change?"
            ),
            N_("Switch the way in which numeric features are split."),
            N_("A feature that is discretised into two values can be used only once on each path."),
            (model.size, model.scores),
            {
                N_("Once, at the highest gain"): settings(numeric="best_gain"),
                N_("Again in every node"): settings(numeric="every_node"),
            },
        ),
    ),
)
