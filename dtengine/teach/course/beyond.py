"""The lessons on regression trees, random forests and boosting."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach import node_readings as node
from dtengine.teach.course.common import (
    FULL_TREE,
    HEART,
    SEEDS,
    WORKING,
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
            guess=Guess(("2.5", "4.5", "6.5", "8.5"), "6.5"),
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
            guess=Guess(
                (N_("Their mean"), N_("The mean of all rows"), N_("Zero")),
                N_("Their mean"),
                N_("The squared error of a node's rows is measured from one value. Which?"),
            ),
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
            guess=Guess(
                ("0", "9", "19"),
                "9",
                N_(
                    "At x = 10, y is about 9 and rising. About what does the tree predict at x = "
                    "20?"
                ),
            ),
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
            guess=Guess(
                (YES, NO),
                NO,
                N_(
                    "We draw five training sets, each with three quarters of the patients. Will "
                    "all five trees have the same feature at the root?"
                ),
            ),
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
            guess=Guess(
                (N_("It rises"), N_("It stays the same"), N_("It falls")),
                N_("It rises"),
                N_(
                    "What happens to the accuracy on unseen patients when 100 unpruned trees "
                    "vote, in place of one?"
                ),
            ),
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
            guess=Guess(
                (N_("More often"), N_("Less often")),
                N_("More often"),
                N_(
                    "If each split sees only a few random features, will two trees disagree more "
                    "often or less often?"
                ),
            ),
        ),
    ),
)

BOOSTING = Lesson(
    N_("Boosting"),
    "ten_points",
    merged(
        choose(target="y", algorithm="gradient", columns={"x": True}),
        settings(scoring="none"),
        show(sections=["residuals"]),
        # Li Hang's boosting tree starts from zero, and adds whole trees of one split.
        settings("gradient", max_depth=1),
        settings(rounds=1, learning_rate=1, ridge=0, init="zero"),
    ),
    (
        Step(
            N_(
                "A tree with one split fits these points only roughly. What should a second tree "
                "learn?"
            ),
            N_("Find the largest residuals."),
            N_(
                "Boosting trains each new tree on the residuals: the actual values minus the "
                "predictions so far. The model's prediction is the sum of its trees."
            ),
            (model.last_tree, model.residuals),
            guess=Guess(
                ("5.56", "0.68", "-0.68"),
                "-0.68",
                N_(
                    "At x = 1, y is 5.56 and the first tree predicts 6.24. Which value is the "
                    "second tree trained to predict there?"
                ),
            ),
        ),
        Step(
            N_("What does each round of boosting add?"),
            N_("Add rounds, and watch the residuals shrink."),
            N_(
                "Each tree splits where the earlier trees left the most error, so the sum of "
                "squared residuals falls in every round. These are the rounds of Li Hang's "
                "boosting tree."
            ),
            (model.last_tree, model.residuals),
            {str(n): merged(settings(rounds=n), show(member=n)) for n in range(1, 7)},
            guess=Guess(
                ("3.5", "6.5", "8.5"),
                "3.5",
                N_(
                    "The first tree splits at 6.5, and predicts 6.24 on the left and 8.91 on the "
                    "right. Where does the second tree split?"
                ),
            ),
        ),
        Step(
            N_("Why is each tree usually multiplied by a small learning rate?"),
            N_("Lower the learning rate, and then add rounds."),
            N_(
                "A small learning rate corrects only a part of each residual, so it needs more "
                "rounds to fit the training set. On large, noisy tables, many small steps usually "
                "generalise better than a few large ones."
            ),
            (model.residuals,),
            {
                label: settings(learning_rate=rate, rounds=rounds)
                for label, rate, rounds in (
                    (N_("Rate 1, 6 rounds"), 1, 6),
                    (N_("Rate 0.1, 6 rounds"), 0.1, 6),
                    (N_("Rate 0.1, 100 rounds"), 0.1, 100),
                )
            },
            guess=Guess(
                (N_("It rises"), N_("It stays the same"), N_("It falls")),
                N_("It rises"),
                N_(
                    "We keep six rounds, and lower the learning rate from 1 to 0.1. What happens "
                    "to the error on the training set?"
                ),
            ),
        ),
    ),
)
