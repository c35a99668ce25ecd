"""Three ways to save time that rely on numba's internals. No other module does.

They are taken only on versions of numba that were tested with them. Without them everything goes
through numba's public interface, and gives the same results a little later.
"""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numba

# Before adding one here and in requirements.txt, run tests/runtime/test_compiled.py on it.
TESTED_VERSIONS = (0, 62), (0, 68)
ARE_TESTED = numba.version_info.short in TESTED_VERSIONS


def load_without_compiler(dispatcher: Any) -> None:
    """Before it reads its cache, numba imports all that compiling needs: a quarter of a start."""
    if not ARE_TESTED:
        return
    with suppress(ImportError, AttributeError):
        from numba.core.runtime import rtsys

        cache, initialize = dispatcher._cache, rtsys.initialize
        guard, load = cache._guard_against_spurious_io_errors, cache._load_overload

        def load_overload(signature: Any, target_context: Any) -> Any:
            initialize(target_context)
            with guard():
                return load(signature, target_context)

        cache.load_overload = load_overload


def can_call_directly(compiled: Any) -> bool:
    """Whether what a dispatcher's `compile` returned may be called without the dispatcher."""
    return ARE_TESTED and callable(compiled)


def options_for_helpers() -> dict[str, Any]:
    """numba's options for a function that only runs as part of the kernels that call it.

    numba would first optimise it alone and make machine code that nothing calls. That is over a
    fifth of the time to compile the engine.
    """
    if not ARE_TESTED:
        return {}
    try:
        from numba.core.codegen import JITCodeLibrary
        from numba.core.compiler import Compiler
    except ImportError:
        return {}

    class OnlyForLinking(JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            """The kernel optimises its own copy."""

        def _finalize_final_module(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            self._ensure_finalized()
            return 0  # as for every function that Python cannot call

        @property
        def codegen(self) -> Any:
            """Once it is finished, numba would write an address into the machine code."""
            return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen

    class HelperCompiler(Compiler):
        def compile_extra(self, function: Any) -> Any:
            codegen = self.state.targetctx.codegen()
            self.state.library = OnlyForLinking(codegen, function.__qualname__)
            return super().compile_extra(function)

    return {"pipeline_class": HelperCompiler}
