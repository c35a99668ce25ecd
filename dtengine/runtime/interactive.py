"""Spares a person at a notebook or a prompt the wait for the compiler, or else explains it.

Nothing is compiled in the background here, as it is for the dashboard. A compiling thread changes
the process's warning filters, and would leave a forked worker waiting for its lock.
"""

import sys
from functools import cache
from typing import Any

from numba.core import event

from dtengine.runtime.compiled import allow_one_uncompiled_job, allow_uncompiled
from dtengine.runtime.kernel_key import PACKAGE
from dtengine.runtime.language import N_, _

COMPILING = N_("dtengine is compiling the code for this job. Later runs will not need to.")


class _CompilingNotice(event.Listener):
    has_told = False

    def on_start(self, started: Any) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith(f"{PACKAGE}.")
        if is_ours and not self.has_told:
            self.has_told = True
            print(_(COMPILING), file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        """numba requires this method too."""


@cache
def _tell_when_compiling() -> None:
    event.register("numba:compile", _CompilingNotice())


def before_fit() -> None:
    """A script compiles at its second fit, so that its later runs are fast.

    A person goes on with plain Python for as long as `MAX_UNCOMPILED_SECONDS` allows, which is
    enough to try a few small models and cross-validate one.
    """
    if hasattr(sys, "ps1"):  # the prompt, which IPython and Jupyter define too
        allow_uncompiled()
        _tell_when_compiling()
    else:
        allow_one_uncompiled_job()
