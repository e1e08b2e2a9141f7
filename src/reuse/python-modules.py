"""Finds the code that each routine may import, and digests it. It imports nothing of theirs.

Its input is fields that each end with a NUL: the number of sources, a path and the lines that may load
code for each, and then for each routine its number, the places of the sources that it starts from, and the
modules that it starts from. Its output is a key file, with a group for each routine.
"""
from __future__ import annotations

import hashlib
import importlib.util
import os
import re
import subprocess
import sys
from typing import Iterable, Iterator

PORTABLE, PLATFORM = 0, 1
# A larger installed package goes by the sizes and dates of its files, as does any larger file.
MOST_INSTALLED_BYTES = 2 << 20
MOST_FILE_BYTES = 64 << 20
LITERAL = r"""\(\s*['"](\w[\w.]*)['"]\s*[,)]"""
IMPORTS = re.compile(r"\bfrom[ \t]+(\w[\w.]*)[ \t]+import\b|(?:^\ufeff?|[;:])[ \t]*import[ \t]+([^\n;#]+)"
                     r"|(?:import_module|__import__)" + LITERAL, re.MULTILINE)
UNKNOWABLE = re.compile(rf"^[^#\n]*?((?:import_module|__import__)(?=\()(?!{LITERAL})"
                        r"|(?<![\w.])exec(?=\()|\bsys\.path\b"
                        r"|\b(?:runpy|addsitedir|spec_from_file_location|SourceFileLoader|CDLL|LoadLibrary"
                        r"|load_library|Unpickler|allow_pickle|(?:pickle|dill|joblib|torch)\.loads?"
                        r"|pkgutil|pydoc|zipimport|shelve|cloudpickle|(?:pickle|dill|joblib|torch) as"
                        r"|from (?:pickle|dill) import|from (?:joblib|torch) import.*load"
                        r"|from sys import.*path|(?:import_module|import sys) as)\b"
                        r"|(?<== )(?:importlib\.)?import_module\b(?!\())", re.MULTILINE)


class Unit:
    """A source, or a module with all that its package holds."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.imports: set[str] = set()
        self.ingredients: set[str] = set()
        self.unknown = ""

    def scan(self, code: bytes) -> None:
        text = re.sub(r"\r\n?", "\n", code.decode(errors="replace")).replace("\\\n", " ")
        for match in IMPORTS.finditer(text):
            self.imports |= set(re.findall(r"(?:^|,)\s*(\w+)", match[match.lastindex or 0]))
        found = UNKNOWABLE.search(text)
        if found and not self.unknown:
            self.unknown = f"{found[1]} in {self.title}"

    def add(self, kind: int, name: str, parts: Iterable[object]) -> None:
        digest = hashlib.blake2b(repr(list(parts)).encode(), digest_size=16).hexdigest()
        self.ingredients.add(f"{kind}{digest}{name}")


def stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def list_files(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for directory, directories, names in os.walk(path, followlinks=True):
        directories[:] = sorted(name for name in directories if name != "__pycache__" and name[0] != ".")
        yield from filter(os.path.isfile, (os.path.join(directory, name) for name in sorted(names)))


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(os.path.realpath(path).split("/"))


def add_packages(unit: Unit) -> None:
    """What an installed package imports is not followed, so anything that is installed counts."""
    unit.add(PLATFORM, "packages:", ((entry.name, entry.stat(follow_symlinks=False).st_mtime_ns)
                                     for path in sys.path if is_installed(path) and os.path.isdir(path)
                                     for entry in sorted(os.scandir(path), key=lambda entry: entry.name)
                                     if entry.name != "__pycache__"))


def list_linked(path: str) -> list[str]:
    """The shared libraries that an extension module loads, other than the system's."""
    listing = subprocess.run(["ldd", path], capture_output=True, check=False).stdout
    return [library for library in re.findall(r"(/.*) \(0x", os.fsdecode(listing))
            if not library.startswith(("/lib", "/usr/lib"))]


def read_files(unit: Unit, files: dict[str, str]) -> None:
    parts: tuple[list[object], list[object]] = ([], [])
    for name, path in files.items():
        if not is_installed(path):
            print(f"thence watch={path}")
        if os.path.getsize(path) > MOST_FILE_BYTES:
            parts[PLATFORM].append((name, stamp(path)))
            continue
        with open(path, "rb") as file:
            contents = file.read()
        kind = PLATFORM if contents.startswith(b"\x7fELF") else PORTABLE
        parts[kind].append((name, hashlib.blake2b(contents).digest()))
        if path.endswith(".py"):
            unit.scan(contents)
    for kind in PORTABLE, PLATFORM:
        unit.add(kind, f"module:{unit.title}", parts[kind])


def examine_module(name: str) -> Unit:
    unit = Unit(name)
    spec = importlib.util.find_spec(name) if name != "__main__" else None
    roots = list(spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    own = os.path.dirname(os.__file__) + "/"
    if roots and all(root in ("built-in", "frozen") or root.startswith(own) and not is_installed(root)
                     for root in roots) or spec and spec.origin == "frozen":
        return unit
    # A module in an archive has the archive among its parents.
    roots = [root if os.path.exists(root) else getattr(spec and spec.loader, "archive", root)
             for root in roots]
    files = {f"{place}{path[len(root):]}": path
             for place, root in enumerate(roots) for path in list_files(root)}
    are_installed = bool(files) and all(map(is_installed, roots))
    extensions = [path for path in files.values() if path.endswith(".so") and not are_installed]
    files.update((os.path.basename(library), library) for path in extensions for library in list_linked(path))
    stamps = [stamp(path) for path in files.values()]
    if are_installed and sum(size for size, _ in stamps) > MOST_INSTALLED_BYTES:
        unit.add(PLATFORM, f"module:{name}", stamps)
    else:
        read_files(unit, files)
    if are_installed:
        add_packages(unit)
        unit.unknown = ""
    return unit


def examine_source(path: str, code: bytes) -> Unit:
    unit = Unit(os.path.basename(path))
    unit.scan(code)
    # A package's modules import each other by relative names.
    unit.imports |= set(filter(str.isidentifier, path.split("/")[:-1]))
    return unit


def main() -> None:
    del sys.path[0]
    fields = iter(sys.stdin.buffer.read().split(b"\0")[:-1])
    texts = [(os.fsdecode(next(fields)), next(fields)) for _ in range(int(next(fields)))]
    sources = [examine_source(path, code) for path, code in texts]
    places: dict[str, list[int]] = {}
    for place, (path, _) in enumerate(texts):
        for name in os.path.splitext(path)[0].split("/") if path.endswith(".py") else []:
            places.setdefault(name, []).append(place)
    modules: dict[str, Unit] = {}
    answers = ["[thence]"]
    for number, first_places, first_names in zip(fields, fields, fields):
        start = Unit("")
        start.imports = {name.split(".")[0] for name in first_names.decode().split()}
        start.imports |= {"sitecustomize", "usercustomize"} & set(sys.modules)
        start.add(PLATFORM, "interpreter:", (sys.version, stamp(sys.executable), sys.flags.optimize))
        reached = [start] + [sources[int(place)] for place in first_places.split()]
        for unit in reached:
            for name in sorted(unit.imports):
                if name not in modules:
                    modules[name] = examine_module(name)
                # A name in a package may also be that of a module outside it.
                found = [sources[place] for place in places.get(name, [])] + [modules[name]]
                reached += [other for other in found if other not in reached]
        answers += [f"[{number.decode()}]",
                    "ingredients=" + " ".join(sorted(set().union(*(unit.ingredients for unit in reached)))),
                    "sources=" + "".join(f"{place};" for place, unit in enumerate(sources)
                                         if unit in reached)]
        answers += [f"unknown={unit.unknown}" for unit in reached if unit.unknown][:1]
    print("\n".join(answers))


main()
