"""Says what a host's Python lacks for a program's routines. It imports nothing of theirs.

Its input is fields that each end with a NUL: the number of sources, a path and a text for each, and then the
number, the module and the symbol of each routine, and whether it needs NumPy.
"""
from __future__ import annotations

import ast
import importlib.util
import os
import re
import sys

CHANGES_PATH = re.compile(rb"sys\.path|addsitedir|from sys import.*path|import sys as")
OLDEST_PYTHON = (3, 8)


def tell(key: str, value: object) -> None:
    print(f"thence {key}={value}")


def list_imports(text: bytes) -> set[str]:
    """Those that are made whatever happens. An error of syntax is left for the call to report."""
    try:
        body = ast.parse(text).body
    except (SyntaxError, ValueError):
        return set()
    names = [alias.name for node in body if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in body
              if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.split(".")[0] for name in names}


def find_missing(names: set[str], sources: dict[str, bytes], seen: set[str]) -> set[str]:
    missing = set()
    for name in names - seen:
        seen.add(name)
        own = [text for path, text in sources.items() if name in os.path.splitext(path)[0].split("/")]
        if not own and importlib.util.find_spec(name) is None:
            missing.add(name)
        for text in own:
            missing |= find_missing(list_imports(text), sources, seen)
    return missing


def main() -> None:
    del sys.path[0]
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Python {sys.version.split()[0]} is older than 3.8")
    fields = iter(sys.stdin.buffer.read().split(b"\0")[:-1])
    sources = {os.fsdecode(next(fields)): next(fields) for _ in range(int(next(fields)))}
    tell("python", sys.executable)
    tell("python-version", "Python " + sys.version.split()[0])
    for number, module, symbol, needs_numpy in zip(fields, fields, fields, fields):
        names = {"numpy"} if needs_numpy == b"1" else set()
        if module:
            names.add(module.decode().split(".")[0])
        for text in sources.values():
            # A source may put directories on the path before it imports from them.
            if not module and symbol in text and not CHANGES_PATH.search(text):
                names |= list_imports(text)
        tell(f"missing-{number.decode()}", ", ".join(sorted(find_missing(names, sources, set()))))


main()
