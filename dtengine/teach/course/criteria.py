"""The lessons on the criteria by which a node chooses its feature."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach import node_readings as node
from dtengine.teach.course.common import (
    CLICK_NODES,
    LOANS,
    MELON_COLUMNS,
    MELONS,
    TRY_FEATURES,
    WORKING,
)
from dtengine.teach.lesson import (
    NO,
    YES,
    Guess,
    Lesson,
    Step,
    choose,
    look_at,
    merged,
    root_split,
    settings,
    show,
)

_BY_GAIN = "纹理", "脐部", "根蒂", "敲声", "色泽", "触感"
LOAN_COLUMNS = "年龄", "有工作", "有自己的房子", "信贷情况"
WITH_ID = {
    N_("With the id"): choose(columns={"编号": True}),
    N_("Without it"): choose(columns={"编号": False}),
}

ENTROPY = Lesson(
    N_("Entropy and information gain"),
    "watermelon_2",
    MELONS,
    (
        Step(
            N_("Some of these melons are ripe and some are not. How mixed is each node?"),
            CLICK_NODES,
            N_(
                "Entropy is highest when the classes are equally common. It is zero in a pure "
                "node, where all rows have the same class."
            ),
            (node.class_proportions, node.entropy),
            guess=Guess(
                ("0", "0.5", "1"),
                "1",
                N_(
                    "Of the 17 melons, 8 are ripe. Which of these is nearest to their entropy, in "
                    "bits?"
                ),
            ),
        ),
        Step(
            N_("Which feature of a melon reduces the entropy the most?"),
            TRY_FEATURES,
            N_(
                "The conditional entropy is the average entropy of the branches, each weighted by "
                "its proportion of the rows. ID3 chooses the feature with the highest information "
                "gain."
            ),
            (node.class_proportions, node.gain),
            look_at(*MELON_COLUMNS),
            WORKING,
            guess=Guess(("色泽", "根蒂", "敲声", "纹理", "脐部", "触感"), "纹理"),
        ),
        Step(
            N_("What happens after the first split?"),
            N_("Grow the tree one level at a time, and click a new node."),
            N_(
                "The algorithm is recursive: each branch repeats the search on its own rows, "
                "until they all have the same class."
            ),
            (model.size, model.scores, node.class_proportions, node.gains),
            {str(depth): settings(max_depth=depth) for depth in (1, 2, 3, 4)},
            guess=Guess(
                (YES, NO),
                NO,
                N_("The root splits on texture. Does each of its branches need another split?"),
            ),
        ),
        Step(
            N_("Does it matter which feature comes first?"),
            N_("Put another feature at the root, and count the leaves."),
            N_(
                "Here the highest gain gives the smallest tree, but the lowest gain gives the "
                "second smallest. The search is greedy: a gain measures only the next split, so "
                "it cannot promise a small tree."
            ),
            (node.gain, model.size),
            {name: root_split("好瓜", "id3", name) for name in _BY_GAIN},
            guess=Guess(
                (YES, NO),
                NO,
                N_(
                    "Touch has the lowest information gain. Does putting it at the root give the "
                    "largest tree?"
                ),
            ),
        ),
    ),
)

LOAN = Lesson(
    N_("Li Hang's loan applications"),
    "loan",
    LOANS,
    (
        Step(
            N_("Which feature of an applicant has the highest information gain?"),
            TRY_FEATURES,
            N_(
                "The book writes the information gain as g(D, A) = H(D) − H(D | A), where H(D | "
                "A) is the conditional entropy."
            ),
            (node.class_proportions, node.gain),
            look_at(*LOAN_COLUMNS),
            WORKING,
            guess=Guess(("年龄", "有工作", "有自己的房子", "信贷情况"), "有自己的房子"),
        ),
        Step(
            N_("One branch of the root is still mixed. Which feature separates its classes?"),
            N_("Click each node under the root."),
            N_(
                "The gains are calculated again in each node, from that node's rows. A pure node "
                "is not split."
            ),
            (node.class_proportions, node.entropy, node.gains),
            guess=Guess(
                ("年龄", "有工作", "信贷情况"),
                "有工作",
                N_("Look at the applicants who do not own a house."),
            ),
        ),
        Step(
            N_("Would the gain ratio choose another root?"),
            N_("Switch the criterion, and compare the two rankings."),
            N_(
                "The gain ratio penalises features that have many branches. Here it keeps the "
                "same root, but credit, with three branches, falls from second place to third."
            ),
            (node.class_proportions, node.gains, node.gain_ratios),
            {
                N_("Information gain"): settings("id3", criterion="gain"),
                N_("Gain ratio"): settings("id3", criterion="gain_ratio"),
            },
            guess=Guess((YES, NO), NO),
        ),
    ),
)

ID_TRAP = Lesson(
    N_("The id trap and gain ratio"),
    "watermelon_2",
    MELONS,
    (
        Step(
            N_("One feature is only an id that numbers the melons. Which criteria choose it?"),
            N_("Switch the id off and on, and compare the roots."),
            N_(
                "The id gives each row its own branch. Every branch is then pure, so no feature "
                "can have a higher information gain."
            ),
            (node.gains, node.gain_ratios),
            WITH_ID,
            show(tab="compare", compare_mode="criteria"),
            guess=Guess(
                (N_("Information gain"), N_("Gain ratio"), N_("Both")), N_("Information gain")
            ),
        ),
        Step(
            N_(
                "The tree that splits on the id classifies every training row correctly. Can it "
                "classify a new melon?"
            ),
            N_("Switch the id off and on, and compare the two scores."),
            N_(
                "Cross-validation measures generalisation: how well the tree predicts rows that "
                "it has not seen. A new id has no branch, so the tree can only guess."
            ),
            (model.roots, model.scores),
            WITH_ID,
            settings(scoring="folds"),
            guess=Guess(
                ("50%", "75%", "100%"),
                "50%",
                N_("Which of these is nearest to its accuracy on melons that it has not seen?"),
            ),
        ),
        Step(
            N_("How does the gain ratio avoid this trap?"),
            TRY_FEATURES,
            N_(
                "The split information is the entropy of the branch sizes, so it is large for "
                "many small branches. Dividing by it favours features with few branches. C4.5 "
                "therefore also requires at least the average information gain."
            ),
            (node.class_proportions, node.gain_ratio),
            look_at("编号", "纹理", "脐部", "触感"),
            merged(
                choose(columns={"编号": True}), settings("id3", criterion="gain_ratio"), WORKING
            ),
            guess=Guess(
                ("1", "2", "4", "17"),
                "4",
                N_(
                    "The id makes 17 branches of one row each. Which of these is nearest to its "
                    "split information, in bits?"
                ),
            ),
        ),
    ),
)

GINI = Lesson(
    N_("The Gini index and CART"),
    "loan",
    merged(LOANS, choose(algorithm="cart")),
    (
        Step(
            N_(
                "Draw a row from a node at random, put it back and draw again. How likely are the "
                "two classes to differ?"
            ),
            CLICK_NODES,
            N_("That probability is the Gini impurity. Like entropy, it is zero in a pure node."),
            (node.class_proportions, node.gini, node.entropy),
            guess=Guess(
                ("0.24", "0.40", "0.48", "0.52"),
                "0.48",
                N_("At the root, 9 of the 15 applications are approved."),
            ),
        ),
        Step(
            N_(
                "CART makes only two branches. How does it split a feature with more than two "
                "values?"
            ),
            TRY_FEATURES,
            N_(
                "It tries each way to divide the values into two groups. The Gini index is the "
                "weighted average of the branches' impurities, so the lowest is best. The chart "
                "beside the tree stars the highest Gini decrease, which is the same split: the "
                "decrease is the node's impurity minus the index."
            ),
            (node.class_proportions, node.gini, node.gini_index, node.tied_groupings),
            look_at(*LOAN_COLUMNS),
            WORKING,
            guess=Guess(
                ("2", "3", "6"),
                "3",
                N_("Age has three values. In how many ways can they be divided into two groups?"),
            ),
        ),
        Step(
            N_("Do Gini and entropy grow different trees on this table?"),
            N_("Switch the criterion, and watch the tree."),
            N_(
                "The two criteria rank splits in nearly the same order, and here they grow the "
                "same tree. The lesson on overfitting has a larger table, on which their trees "
                "differ."
            ),
            (model.features_used, model.size),
            {
                N_("Gini"): settings("cart", criterion="gini"),
                N_("Information gain"): settings("cart", criterion="gain"),
            },
            guess=Guess((YES, NO), NO),
        ),
    ),
)
