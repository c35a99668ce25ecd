"""Links of version 3 and earlier, in the terms of version 4."""

from dataclasses import replace

from dtengine.study.choices import Choices


def migrate(choices: Choices) -> Choices:
    """Their splits by hand never gave the missing values a branch of their own."""
    for target, about in choices.by_target.items():
        edits = {
            algorithm: tuple(replace(edit, missing_branch=False) for edit in edits)
            for algorithm, edits in about.edits.items()
        }
        choices = choices.but_about(target, edits=edits)
    return choices
