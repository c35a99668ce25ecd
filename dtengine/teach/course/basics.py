"""The lessons on using a tree: how to read it, and how to judge it fairly."""

from dtengine.runtime.language import N_
from dtengine.teach import model_readings as model
from dtengine.teach import node_readings as node
from dtengine.teach.course.common import (
    CLICK_NODES,
    HEART,
    LOANS,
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
    settings,
    show,
)

READING = Lesson(
    N_("Reading a tree"),
    "loan",
    LOANS,
    (
        Step(
            N_("How does a tree make a prediction?"),
            N_("Click each leaf, and read its rule."),
            N_(
                "Start at the top node, which is the root. Each split asks about one feature, and "
                "the row follows the branch that matches its value. The last node is a leaf, and "
                "it gives the prediction."
            ),
            (node.rule,),
            guess=Guess(
                ("是", "否"),
                "是",
                N_(
                    "An applicant has a job, but does not own a house. Does this tree approve the "
                    "loan?"
                ),
                shows_tree=True,
            ),
        ),
        Step(
            N_("What if the rows in a leaf do not all have the same class?"),
            N_("Click the leaves, and then allow a second level."),
            N_(
                "A leaf predicts the majority class of the training rows that reach it, so it "
                "misclassifies the others. The proportions of the classes in the leaf are its "
                "probabilities."
            ),
            (node.class_proportions, node.rule, model.scores),
            {str(depth): settings(max_depth=depth) for depth in (1, 2)},
            guess=Guess(
                ("0", "3", "6", "9"),
                "3",
                N_(
                    "This tree has only one split. How many of the 15 applications does it get "
                    "wrong?"
                ),
                shows_tree=True,
            ),
        ),
        Step(
            N_("Does a tree use every column of the table?"),
            CLICK_NODES,
            N_(
                "A tree uses only the features that it needed to separate the classes. Any other "
                "feature has no effect on its predictions."
            ),
            (model.features_used, model.size, node.rule),
            guess=Guess(
                (YES, NO),
                NO,
                N_(
                    "Two applicants differ only in age. Can this tree give them different "
                    "predictions?"
                ),
                shows_tree=True,
            ),
        ),
    ),
)

_SMALL_TREE = settings(max_depth=3)

JUDGING = Lesson(
    N_("Judging a model"),
    "heart_cleveland",
    merged(HEART, settings(scoring="random"), about("disease", positive="present")),
    (
        Step(
            N_(
                "This tree predicts heart disease correctly for every patient that it was trained "
                "on. Is it a good model?"
            ),
            N_("Compare the two scores."),
            N_(
                "A tree can memorise its training set, so its score there is optimistic. We hold "
                "out a test set, which training never sees, to estimate how well it predicts new "
                "patients."
            ),
            (model.rows, model.scores),
            guess=Guess(
                ("70%", "90%", "100%"),
                "70%",
                N_("Which of these is nearest to its accuracy on new patients?"),
            ),
        ),
        Step(
            N_("How high must an accuracy be to count as good?"),
            N_("Compare the tree with the baseline."),
            N_(
                "A model is useful only if it beats the baseline of always predicting the "
                "majority class. The rarer the other class is, the higher that baseline scores."
            ),
            (model.unseen_score, model.baseline),
            start=_SMALL_TREE,
            guess=Guess(
                ("0%", "46%", "54%"),
                "54%",
                N_(
                    "Of these patients, 46% have heart disease. What accuracy do you get by "
                    "always predicting that a patient is healthy?"
                ),
            ),
        ),
        Step(
            N_("Are all mistakes equally bad?"),
            N_("Find the two kinds of mistake in the confusion matrix below."),
            N_(
                "Recall is the proportion of the ill patients that the tree finds. Precision is "
                "the proportion of its alarms that are right. Accuracy counts a missed patient "
                "and a false alarm alike."
            ),
            (model.precision_and_recall,),
            start=merged(_SMALL_TREE, show(tab="evaluate")),
            guess=Guess(
                (N_("Precision"), N_("Recall")),
                N_("Recall"),
                N_(
                    "A doctor wants to miss as few ill patients as possible. Which score measures "
                    "that?"
                ),
            ),
        ),
        Step(
            N_("Can the same tree find more of the ill patients?"),
            N_("Lower the cut-off, and watch the confusion matrix."),
            N_(
                "The cut-off is the probability from which the tree predicts disease. A lower one "
                "finds more of the ill patients, and also raises more false alarms."
            ),
            (model.precision_and_recall,),
            {str(at): about("disease", cutoff=at) for at in (0.5, 0.1)},
            start=merged(_SMALL_TREE, show(tab="evaluate")),
            guess=Guess(
                (N_("It rises"), N_("It stays the same"), N_("It falls")),
                N_("It falls"),
                N_(
                    "We raise the alarm at a probability of 0.1 in place of 0.5. What happens to "
                    "the precision?"
                ),
            ),
        ),
    ),
)

CUT_ONCE = Lesson(
    N_("Fair test sets and discretisation"),
    "breast_cancer_wisconsin",
    merged(
        choose(target="class", algorithm="id3"),
        settings(numeric="best_gain", scoring="last", last_rows=79, also_folds=True),
        about("class", positive="malignant"),
        settings("id3", method="none"),
    ),
    (
        Step(
            N_(
                "Tutorials test a tree on the last rows of this breast cancer table. Is that a "
                "fair test?"
            ),
            N_("Switch to a random test set, and compare the classes and the baseline."),
            N_(
                "The two test scores are close, but the tests differ. The last rows have about "
                "half the usual proportion of malignant tumours, so even the baseline does well "
                "on them. A random test set is stratified: it keeps the proportions of the "
                "classes."
            ),
            (model.class_mix, model.scores, model.baseline),
            {
                N_("The last rows"): settings(scoring="last"),
                N_("A random sample of the rows"): settings(scoring="random"),
            },
            guess=Guess((YES, NO), NO),
        ),
        Step(
            N_(
                "Tutorials also discretise each numeric feature once, into high and low. What "
                "does that change?"
            ),
            N_("Switch the way in which numeric features are split."),
            N_(
                "A feature that is discretised into two values can be used only once on each "
                "path. Rows that differ may then look the same, so the tree cannot fit all of the "
                "training set."
            ),
            (model.size, model.scores),
            {
                N_("Once, at the highest gain"): settings(numeric="best_gain"),
                N_("Again in every node"): settings(numeric="every_node"),
            },
            guess=Guess(
                (N_("It rises"), N_("It stays the same"), N_("It falls")),
                N_("It falls"),
                N_(
                    "What happens to the accuracy on the training set, compared with choosing a "
                    "new threshold in every node?"
                ),
            ),
        ),
    ),
)
