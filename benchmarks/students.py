"""What a student does on the page, for `load`. Each move yields the seconds that it took."""

from dtengine.explain.notation import PLAIN
from dtengine.store.practice import MAX_VARIANTS, Practice
from dtengine.teach.practice import sheet
from dtengine.teach.practice.exercises import exercise_of
from dtengine.ui.shell.markup import markdown


def follow_lessons(visitor, draw):
    """Start at any lesson. In each step, make a guess, try two of the options, and go on."""
    while True:
        yield visitor.pick("Lessons", draw.choice(visitor.buttons["Lessons"].options))
        while True:
            guesses = [label for label, each in visitor.buttons.items() if "-guess_" in each.id]
            yield visitor.click(draw.choice(guesses))
            for group in [each for each in visitor.groups if "-lesson_option_" in each.id]:
                for option in draw.sample([*group.options], 2):
                    yield visitor.press(option.content)
            onward = {"Next step", "Next lesson"} & visitor.buttons.keys()
            if not onward:
                break
            yield visitor.click(*onward)


def practise(visitor, draw):
    """Do exercises of every kind, each in a variant of its own, with a mistake now and then."""
    yield visitor.click("Practice")
    while True:
        practice = Practice(kind=draw.choice([*sheet.KINDS]), variant=draw.randint(1, MAX_VARIANTS))
        yield visitor.choose("Exercise", sheet.KINDS[practice.kind])
        yield visitor.enter("Variant", practice.variant)
        for question in sheet.questions_of(exercise_of(practice), PLAIN)[0]:
            wording, right = question.wording, question.right[0]
            if wording.prompt in visitor.boxes:
                yield visitor.choose(wording.prompt, question.options[right])
            else:
                yield visitor.press(markdown(question.options[right]))
            if draw.random() < 1 / 3:
                yield visitor.choose(wording.figure, f"{question.figures[right] + 0.1:.3f}")
                yield visitor.click("Show the solution")
            yield visitor.choose(wording.figure, f"{question.figures[right]:.3f}")
            yield visitor.click(wording.action)
