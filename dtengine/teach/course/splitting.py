"""The lessons on splitting numeric features, and features with missing values."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach import node_readings as node
from dtengine.teach.course.common import (
    CLICK_NODES,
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
    root_split,
    show,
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
            guess=Guess(
                ("1", "16", "17"),
                "16",
                N_(
                    "The 17 melons have 17 different densities. How many thresholds have to be "
                    "tried?"
                ),
            ),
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
            guess=Guess(
                ("0.244", "0.3815", "0.5745", "0.708"),
                "0.3815",
                N_("Which of these thresholds for density has the highest information gain?"),
            ),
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
            guess=Guess(
                (YES, NO), YES, N_("Can a numeric feature be used again below a split on it?")
            ),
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
            guess=Guess(
                ("3/17", "14/17", "1"),
                "14/17",
                N_(
                    "Colour is missing for 3 of the 17 melons. By what is the gain on the other "
                    "rows multiplied?"
                ),
            ),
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
            guess=Guess(
                (N_("The largest branch"), N_("Every branch"), N_("No branch")),
                N_("Every branch"),
                N_("Answer for the method in Zhou's book, which is that of C4.5."),
            ),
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
            guess=Guess(
                (N_("It drops the row"), N_("It uses another feature")),
                N_("It uses another feature"),
                N_("What does CART do with a row whose value is missing?"),
            ),
        ),
    ),
)
