"""A setting under a key that nothing reads is refused, not ignored."""

import pytest

from dtengine.study.choices import Choices


@pytest.mark.parametrize("key", ["unheard_of", "forest.trees", "min_leaf"])
def test_an_unknown_key_is_an_error(key):
    with pytest.raises(ValueError, match=key):
        Choices(settings={key: 3})
    with pytest.raises(ValueError, match=key):
        Choices().but(settings={key: 3})
    with pytest.raises(ValueError, match=key):
        Choices().but_about("y", settings={key: 3})
