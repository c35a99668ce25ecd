"""Every download is of what the page shows, or it says why not.

Streamlit's own download button hands over the file of the last run, so it misses a value that was
typed just before the click. It also makes the file outside any run, with no budget of memory and
no way to tell of a failure. Ours is therefore an ordinary button. Its click arrives together with
the typed value, the run draws the page, and only then is the file made. downloads.js saves it.
"""

import logging
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from dtengine.runtime.budget import SMALL_BYTES, claim_beside_results
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, speaking
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import Progress
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.workspace import working

SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
COURIER = "courier"  # the key of the component that runs the script
KEPT_SECONDS = 20  # for the browser to begin fetching a file, however quickly the visitor clicks on
LARGE_FILE_BYTES = 2e6  # which is then dropped without waiting for the next click
FEWER_ROWS = N_("Keep a sample of the rows, or use the command line.")

Content = str | bytes


@dataclass(frozen=True)
class File:
    name: str
    make: Callable[..., Content]
    memory: float = SMALL_BYTES  # that making it takes at most, in bytes
    remedy: str = ""  # if the server has not that much
    has_progress: bool = False  # whether `make` takes a `Progress`
    obstacle: str = ""  # why it cannot be made, whatever the memory

    @property
    def refusal(self) -> str:
        budget = visit.BUDGET
        wanted = budget.kept_by(visit.current()) + self.memory
        return self.obstacle or budget.refusal(wanted, self.remedy)


@dataclass(eq=False)
class _Order:
    """A file that was asked for. A further click interrupts the work, but does not cancel it."""

    file: File
    language: str
    key: str = field(default_factory=lambda: f"file_{secrets.token_hex(8)}")
    # A run that was interrupted may still be writing, and the next one then waits for its result.
    memo: Memo = field(default_factory=Memo)
    content: bytes | None = None
    sent_at: float | None = None

    @property
    def is_fetched(self) -> bool:
        return self.sent_at is not None and time.monotonic() > self.sent_at + KEPT_SECONDS


def button(label: str, file: File, name: str = "", **options: Any) -> str:
    """A download button. If the file is refused, it is disabled, and the reason is returned.

    `name` tells the button from others with its label.
    """
    here, name, refusal = visit.current(), f"download_{name or label}", file.refusal
    options |= {"icon": ":material/download:", "disabled": bool(refusal)}
    controls.button(label, partial(here.pressed_downloads.add, name), name, **options)
    if name in here.pressed_downloads:
        here.pressed_downloads.discard(name)
        here.downloads.append(_Order(file, here.language))
    return _cannot(file, refusal) if refusal else ""


def offer(label: str, file: File, **options: Any) -> None:
    """A download button, with the reason beside it if the file is refused."""
    if refusal := button(label, file, **options):
        markup.note(refusal)


def deliver(hidden: Any) -> None:
    """After the page is drawn, make the files that were asked for. `hidden` is a container."""
    here = visit.current()
    if here.pressed_downloads:
        here.pressed_downloads.clear()
        _show_toast(_("Nothing was downloaded, because that button is no longer on the page."))
    for order in list(here.downloads):
        if order.is_fetched or (order.content is None and not _make(order)):
            here.downloads = [each for each in here.downloads if each is not order]
    with hidden:
        _run_script()
        if any(len(order.content) > LARGE_FILE_BYTES for order in here.downloads):
            st.fragment(_hold_files, run_every=KEPT_SECONDS / 2)()  # which draws nothing else
        else:
            _hold_files()


def _make(order: _Order) -> bool:
    file = order.file

    def write(progress: Progress) -> bytes:
        if order.content is not None:  # an interrupted run has finished it just now
            return order.content
        if file.obstacle:
            raise DataError(file.obstacle)
        claim_beside_results(file.memory, file.remedy)
        with speaking(order.language):
            content = file.make(progress) if file.has_progress else file.make()
        return content.encode() if isinstance(content, str) else content

    task = markup.markdown(_("Writing {file}…", file=file.name))
    try:
        with working(task, quiet_seconds=0) as progress:
            progress(0)
            order.content = order.memo.get("content", (), partial(write, progress))
            order.memo.trim(0)
            order.file = replace(file, make=bytes)  # or it would keep the model alive
            return True
    except DataError as problem:
        reason = str(problem)
    except MemoryError:
        reason = f"{_('The server ran out of memory.')} {file.remedy}"
    except Exception as problem:  # or every later run would try again, and end in a traceback
        logging.getLogger(__name__).exception("A download failed.")
        reason = _("dtengine failed with this error: {error}", error=repr(problem))
    _show_toast(_cannot(file, reason))
    return False


def _hold_files() -> None:
    """Streamlit serves a file while a download button has it, and until another takes its place."""
    for order in visit.current().downloads:
        key, name = order.key, order.file.name
        if order.is_fetched:
            key, order.content = f"empty_{key}", b""
        st.download_button(key, order.content, name, key=key, on_click="ignore")
        order.sent_at = order.sent_at or time.monotonic()


def _run_script() -> None:
    """The script presses each file's hidden button once.

    Before a copy, it sends a token and waits for it to come back with the page that is up to date.
    """
    sent = st.session_state.get(COURIER) or {}
    # Registered on each run, since the registry belongs to a runtime and not to the process.
    reply = st.components.v2.component("dtengine_downloads", js=SCRIPT)(
        key=COURIER,
        data={"token": sent.get("token")},
        on_token_change=lambda: None,
        on_invalid_change=lambda: None,
    )
    if label := reply.get("invalid"):
        text = _(
            "Nothing was saved or copied, because the value in “{label}” is outside its range. "
            "Correct it, and click again.",
            label=str(label),
        )
        _show_toast(text, "long")


def _cannot(file: File, reason: str) -> str:
    return _("{file} cannot be downloaded. {reason}", file=file.name, reason=reason).strip()


def _show_toast(text: str, duration: Any = "infinite") -> None:
    st.toast(markup.markdown(text), icon=":material/file_download_off:", duration=duration)
