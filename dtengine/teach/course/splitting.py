"""The lessons on how a node chooses its split: criteria, thresholds and missing values."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach import node_readings as node
from dtengine.teach.lesson import (
    Lesson,
    Step,
    choose,
    look_at,
    merged,
    root_split,
    settings,
    show,
)

MELON_COLUMNS = "色泽", "根蒂", "敲声", "纹理", "脐部", "触感"
LOAN_COLUMNS = "年龄", "有工作", "有自己的房子", "信贷情况"
FULL_TREE = merged(
    settings(scoring="none"), settings("id3", method="none"), settings("cart", method="none")
)
MELONS = merged(choose(target="好瓜", algorithm="id3"), FULL_TREE)
LOANS = merged(choose(target="类别", algorithm="id3"), FULL_TREE)
WORKING = show(sections=["arithmetic"])
CLICK_NODES = N_("Click the nodes of the tree, from the root down to a leaf.")
TRY_FEATURES = N_("Try each feature. The calculation is shown under the tree.")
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
        ),
        Step(
            N_("Does it matter which feature comes first?"),
            N_("Put another feature at the root, and count the leaves."),
            N_(
                "A high gain tends to give a small tree. But the search is greedy: it looks only "
                "one step ahead, so it may not find the smallest tree."
            ),
            (node.gain, model.size),
            {name: root_split("好瓜", "id3", name) for name in ("纹理", "色泽", "敲声", "触感")},
        ),
    ),
)

LOAN = Lesson(
    N_("Li Hang's loan applications"),
    "loan",
    LOANS,
    (
        Step(
            N_(
                "Which feature of an applicant best predicts the loan decision? Calculate it "
                "yourself first."
            ),
            TRY_FEATURES,
            N_(
                "The book writes the information gain as g(D, A) = H(D) − H(D | A), where H(D | "
                "A) is the conditional entropy."
            ),
            (node.class_proportions, node.gain),
            look_at(*LOAN_COLUMNS),
            WORKING,
        ),
        Step(
            N_("One branch of the root is still mixed. Which feature separates its classes?"),
            N_("Click each node under the root."),
            N_(
                "The gains are calculated again in each node, from that node's rows. A pure node "
                "is not split."
            ),
            (node.class_proportions, node.entropy, node.gains),
        ),
        Step(
            N_("Would the gain ratio choose another root?"),
            N_("Switch the criterion, and compare the two rankings."),
            N_("The gain ratio penalises features that have many branches."),
            (node.class_proportions, node.gains, node.gain_ratios),
            {
                N_("Information gain"): settings("id3", criterion="gain"),
                N_("Gain ratio"): settings("id3", criterion="gain_ratio"),
            },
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
        ),
        Step(
            N_(
                "CART makes only two branches. How does it split a feature with more than two "
                "values?"
            ),
            TRY_FEATURES,
            N_(
                "It divides the values into two groups. The Gini index is the weighted average of "
                "the branches' impurities, so the split with the lowest index is best."
            ),
            (node.class_proportions, node.gini_index),
            look_at(*LOAN_COLUMNS),
            WORKING,
        ),
        Step(
            N_("Do Gini and entropy grow different trees?"),
            N_("Switch the criterion, and watch the tree."),
            N_(
                "The two criteria usually agree. Pruning changes a tree far more than the choice "
                "of criterion does."
            ),
            (model.roots, model.size),
            {
                N_("Gini"): settings("cart", criterion="gini"),
                N_("Information gain"): settings("cart", criterion="gain"),
            },
        ),
    ),
)

THRESHOLDS = Lesson(
    N_("Thresholds on numbers"),
    "watermelon_3",
    MELONS,
    (
        Step(
            N_("A numeric feature has no categories. At which threshold should it be split?"),
            N_("Look at each feature, and find the peak of its curve."),
            N_(
                "The values are sorted, and the midpoint between each two neighbours is a "
                "candidate threshold."
            ),
            (node.class_proportions, node.thresholds, node.gain),
            look_at("密度", "含糖率"),
            WORKING,
        ),
        Step(
            N_("How much gain is lost with a worse threshold?"),
            N_("Choose the root's threshold for density yourself."),
            N_(
                "The gain is highest at the threshold that best separates the classes. This may "
                "be far from the middle of the range."
            ),
            (node.gain, node.thresholds, model.size),
            {
                str(at): root_split("好瓜", "id3", "密度", at)
                for at in (0.244, 0.3815, 0.5745, 0.708)
            },
        ),
        Step(
            N_("Can a feature be used twice on the path to a leaf?"),
            N_("Keep only the numeric features, and follow the longest path."),
            N_(
                "After a split with one branch for each category, that feature cannot be used "
                "again. A numeric feature can be split again at another threshold."
            ),
            (model.roots, model.size),
            {
                N_("All features"): choose(columns=dict.fromkeys(MELON_COLUMNS, True)),
                N_("Only numeric features"): choose(columns=dict.fromkeys(MELON_COLUMNS, False)),
            },
        ),
    ),
)

MISSING_VALUES = Lesson(
    N_("Missing values"),
    "watermelon_2_alpha",
    MELONS,
    (
        Step(
            N_(
                "Some values are missing. How is the gain of a feature with missing values "
                "calculated?"
            ),
            TRY_FEATURES,
            N_(
                "The gain is calculated on the rows in which the feature is not missing. It is "
                "then multiplied by the proportion of those rows."
            ),
            (node.class_proportions, node.gain),
            look_at(*MELON_COLUMNS),
            WORKING,
        ),
        Step(
            N_("Which branch does a melon take if its value is missing?"),
            CLICK_NODES,
            N_(
                "The row's weight is divided among the branches, and its total stays the same. "
                "That is why the nodes show fractions of rows."
            ),
            (node.class_proportions, node.missing_values),
            start=show(sections=["rows"]),
        ),
        Step(
            N_("Can missing values be handled without dividing rows?"),
            N_("Switch the algorithm, and watch the counts in the nodes."),
            N_(
                "CART uses a surrogate split: the split on another feature that agrees best with "
                "the node's own split."
            ),
            (node.class_proportions, node.missing_values),
            {N_("ID3"): choose(algorithm="id3"), N_("CART"): choose(algorithm="cart")},
        ),
    ),
)
