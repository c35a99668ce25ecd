"""The lessons on how large a tree should be: overfitting, pre-pruning and post-pruning."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach.course.common import (
    HEART,
    MELONS,
    SEEDS,
)
from dtengine.teach.lesson import (
    NO,
    YES,
    Guess,
    Lesson,
    Step,
    about,
    choose,
    merged,
    root_split,
    settings,
    show,
)

DEPTHS = {str(depth): settings(max_depth=depth) for depth in (1, 2, 3, 5)} | {
    N_("no limit"): settings(max_depth=None)
}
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
                "A deeper tree never scores worse on the training set. The cross-validated score "
                "can dip by chance, so look for its highest point. Deeper trees than that are "
                "overfitting: they learn noise, and do worse on unseen rows."
            ),
            (model.size, model.scores),
            DEPTHS,
            guess=Guess(
                ("1", "3", "5", N_("no limit")),
                "3",
                N_(
                    "Which maximum depth gives the best accuracy on patients that the tree has "
                    "not seen?"
                ),
            ),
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
            guess=Guess(
                ("1", "20", "120"),
                "20",
                N_(
                    "There are 303 patients. Which minimum number of rows per leaf gives the best "
                    "accuracy on unseen patients?"
                ),
            ),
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
            guess=Guess(
                ("2", "5", "20"),
                "20",
                N_(
                    "We draw five test sets of 76 patients. About how many percentage points lie "
                    "between the best and the worst accuracy?"
                ),
            ),
        ),
        Step(
            N_("Which matters more, the criterion or the size of the tree?"),
            N_("Switch the criterion, and then limit the depth."),
            N_(
                "On this table Gini and entropy grow different trees, but the two score about the "
                "same. Limiting the depth changes the cross-validated score much more."
            ),
            (model.size, model.unseen_score),
            {
                label: merged(settings("cart", criterion=criterion), settings(max_depth=depth))
                for label, criterion, depth in (
                    (N_("Gini"), "gini", None),
                    (N_("Information gain"), "gain", None),
                    (N_("Gini, with a depth limit"), "gini", 3),
                )
            },
            guess=Guess((N_("The criterion"), N_("The size")), N_("The size")),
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
            guess=Guess(
                (N_("Pre-pruning"), N_("Post-pruning"), N_("They tie")),
                N_("They tie"),
                N_("Which gives the higher accuracy on this exercise's validation set?"),
            ),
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
            guess=Guess(
                ("1", "2", "3", "4"),
                "1",
                N_("The unpruned tree has a depth of 4. What depth does the pre-pruned tree have?"),
            ),
        ),
        Step(
            N_("Post-pruning works up from the leaves. Which splits does it remove?"),
            N_("Guess whether the selected node will be pruned. Then press Next above the tree."),
            N_("Each subtree is compared on the validation set with a single leaf in its place."),
            (model.size, model.unpruned, model.scores),
            start=show(mode="pruning", asks_verdicts=True),
            guess=Guess(
                (N_("It rises"), N_("It stays the same"), N_("It falls")),
                N_("It falls"),
                N_(
                    "What happens to the accuracy on the training set when these splits are "
                    "removed?"
                ),
            ),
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
            guess=Guess(
                (N_("It rises"), N_("It stays the same"), N_("It falls")),
                N_("It stays the same"),
                N_(
                    "If we prune such subtrees too, what happens to the accuracy on the "
                    "validation set?"
                ),
            ),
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
            guess=Guess(
                (YES, NO),
                NO,
                N_("A split adds one leaf and corrects two training rows. Is it kept when α = 10?"),
            ),
        ),
        Step(
            N_("Which branch is pruned first?"),
            N_("Press Next above the tree, and watch g(t) rise from each pruned node to the next."),
            N_(
                "g(t) is the decrease in error that a subtree gives, divided by the number of "
                "leaves that it adds. The node with the smallest g(t) is the weakest link."
            ),
            (model.leaf_cost, model.size),
            start=merged(_CPS["0.1"], show(mode="pruning")),
            guess=Guess(
                ("1/3", "1/2", "1", "2"),
                "1/2",
                N_(
                    "A subtree with three leaves makes one mistake fewer than a single leaf "
                    "would. How many mistakes does it save for each leaf that it adds?"
                ),
            ),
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
            guess=Guess(
                ("2", "3", "7", "9"),
                "3",
                N_(
                    "The full tree has 9 leaves, and there are three species. How many leaves "
                    "will cross-validation keep?"
                ),
            ),
        ),
    ),
)
