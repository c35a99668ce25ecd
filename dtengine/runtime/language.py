"""Translates the sentences that users see, with gettext.

Pass each whole sentence to `_` or `ngettext`, with named placeholders, so that a translator can
change the word order. Mark a constant with `N_`, and translate it when it is shown. The catalogues
are in `dtengine/locale`.
"""

import gettext
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

CATALOGUES = Path(__file__).resolve().parents[1] / "locale"

# Each visit runs in a context of its own, so two visitors can differ.
_language: ContextVar[str] = ContextVar("language", default="en")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """`language` is a name such as zh_CN. One without a catalogue gives English."""
    before = _language.set(language)
    try:
        yield
    finally:
        _language.reset(before)


def catalogue_files() -> dict[str, Path]:
    return {path.parts[-3]: path for path in CATALOGUES.glob("*/LC_MESSAGES/dtengine.po")}


@lru_cache(maxsize=32)
def catalogue(language: str) -> gettext.NullTranslations:
    """Compiled in memory, so that a clone needs no build step and no copy can go stale."""
    if (path := catalogue_files().get(language)) is None:
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile  # English does not pay for the import

    compiled = io.BytesIO()
    with path.open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file), use_fuzzy=False)
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _(sentence: str, /, **values: object) -> str:
    translated = catalogue(_language.get()).gettext(sentence) if sentence else ""
    return translated.format(**values) if values else translated


def ngettext(one: str, many: str, n: float, /, **values: object) -> str:
    """The form that suits `n`, which fills the placeholder {n}. A fraction takes the plural."""
    text = count(n)
    whole = int(text.replace(",", "")) if text.replace(",", "").isdecimal() else 2
    return catalogue(_language.get()).ngettext(one, many, whole).format(n=text, **values)


def N_(sentence: str) -> str:
    """Mark a constant for the catalogue. `_` translates it when it is shown."""
    return sentence


def closed_up(text: str) -> str:
    """Sentences are joined by spaces, but a Chinese stop has its space built in."""
    return re.sub(r"(?<=[。？！]) ", "", text)


def count(weight: float) -> str:
    """A number of rows, which missing values and weights can make fractional."""
    if 0 < weight < 0.01:
        return f"{weight:.2g}"
    return f"{weight:,.0f}" if weight >= 1000 else f"{weight:.2f}".rstrip("0").rstrip(".")
