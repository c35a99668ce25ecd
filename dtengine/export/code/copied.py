"""Copies the source of the modules in `standalone/` into the one file that `python.py` writes.

Their imports from dtengine are dropped, so that the file needs only the standard library.
"""

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from types import ModuleType


def imports_of(modules: Iterable[ModuleType]) -> str:
    """What they import from the standard library, each name once."""
    whole, names_by_module = set[str](), defaultdict[str, set[str]](set)
    for statement in (each for module in modules for each in _head(module)):
        if isinstance(statement, ast.Import):
            whole.update(map(ast.unparse, statement.names))
        elif isinstance(statement, ast.ImportFrom) and "dtengine" not in str(statement.module):
            names_by_module[str(statement.module)].update(map(ast.unparse, statement.names))
    lines = [f"import {module}" for module in sorted(whole)]
    for module, names in sorted(names_by_module.items()):
        lines.append(f"from {module} import {', '.join(sorted(names))}")
    return "\n".join(lines) + "\n"


def body_of(module: ModuleType) -> str:
    """Its source below the docstring and the imports."""
    lines = inspect.getsource(module).split("\n")
    return "\n" + "\n".join(lines[_head(module)[-1].end_lineno :]).strip() + "\n"


@cache
def _head(module: ModuleType) -> list[ast.stmt]:
    docstring, *statements = ast.parse(inspect.getsource(module)).body
    return [docstring, *(s for s in statements if isinstance(s, ast.Import | ast.ImportFrom))]
