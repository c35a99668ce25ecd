"""The lessons on regression trees and on random forests."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach import node_readings as node
from dtengine.teach.course.pruning import HEART, SEEDS
from dtengine.teach.course.splitting import FULL_TREE, WORKING
from dtengine.teach.lesson import Lesson, Step, about, choose, merged, root_split, settings

REGRESSION = Lesson(
    N_("Regression trees"),
    "ten_points",
    merged(choose(target="y", algorithm="cart", columns={"x": True}), FULL_TREE),
    (
        Step(
            N_(
                "In Li Hang's example, x is split once and each side predicts one number. Which "
                "threshold is best?"
            ),
            N_("Try each threshold, and find the smallest squared error."),
            N_(
                "A leaf predicts the mean of its rows. A row's residual is its actual value minus "
                "this prediction. The book writes the sum of the squared residuals as m(s)."
            ),
            (node.squared_error,),
            {str(at + 0.5): root_split("y", "cart", "x", at + 0.5) for at in range(1, 10)},
            merged(settings(max_depth=1), WORKING),
        ),
        Step(
            N_("How does each side choose its next split?"),
            N_("Click each node under the root."),
            N_(
                "The search is the same as in a classification tree, with squared error as the "
                "impurity."
            ),
            (node.class_proportions, node.thresholds, node.squared_error),
            start=merged(settings(max_depth=2), WORKING),
        ),
        Step(
            N_("What kind of curve does a tree draw?"),
            N_("Raise the maximum depth, and watch the steps in the chart."),
            N_(
                "It draws a step function, with one step for each leaf. The function is flat "
                "beyond the last point, so a tree cannot extrapolate a trend."
            ),
            (model.size, model.scores),
            {str(depth): settings(max_depth=depth) for depth in (1, 2, 3, 4)},
        ),
    ),
)

_AS_IN_THE_BOOKS = settings(**{"cart.missing": "surrogates", "forest.missing": "surrogates"})

FORESTS = Lesson(
    N_("Why forests help"),
    "heart_cleveland",
    merged(HEART, choose(algorithm="forest"), _AS_IN_THE_BOOKS),
    (
        Step(
            N_("Would other patients have given the same tree?"),
            N_("Change the seed to get a different training set, and watch the top of the tree."),
            N_(
                "A small change in the training set can change a split, and then the whole "
                "subtree below it. We say that a tree has high variance."
            ),
            (model.roots, model.size, model.unseen_score),
            SEEDS,
            merged(choose(algorithm="cart"), settings(scoring="random")),
        ),
        Step(
            N_("What if we combine many such trees in an ensemble?"),
            N_("Add trees to the forest."),
            N_(
                "Each tree is grown on a bootstrap sample: rows drawn at random with replacement. "
                "Each overfits in a different way, so averaging cancels much of the error. This "
                "is called bagging."
            ),
            (model.unseen_score, model.lone_tree),
            {str(n): settings(trees=n) for n in (1, 5, 20, 100)},
        ),
        Step(
            N_("Why does a random forest consider only a few features at each split?"),
            N_("Change how many features each split considers, and compare the roots."),
            N_(
                "Similar trees make the same mistakes. Trees that differ are no more accurate one "
                "by one, but more of their mistakes cancel when they vote."
            ),
            (model.roots, model.disagreement, model.unseen_score),
            {
                label: about("disease", settings={"forest.max_features": columns})
                for label, columns in ((N_("All features"), 1.0), (N_("A random few"), "sqrt"))
            },
            settings(trees=100),
        ),
    ),
)
