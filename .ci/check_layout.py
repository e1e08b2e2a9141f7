#!/usr/bin/python3
"""Holds the sources to the layout that docs/architecture.md describes. Run it at the top of the checkout."""
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

TOPS = ["runtime", "src", "ui"]
# In each list, a folder may include only itself and those before it.
COORDINATOR = ["protocol", "link", "base", "plan"] + [
    f"coordinator/{layer}"
    for layer in "tracing status data tasks hosts schedule bundle unfold reuse recovery".split()
] + ["coordinator"]
HOST = ["protocol", "link"] + [
    f"host/{layer}" for layer in "shared routines bundle worker agent tools".split()
]
MOST_FILES_IN_A_FOLDER = 30
MOST_MODULES_IN_A_CYCLE = 4

Includes = Mapping[Path, list[Path]]


def read_includes() -> Includes:
    listing = subprocess.check_output(["git", "ls-files", *(f"{top}/*.[ch]" for top in TOPS)], text=True)
    files = {Path(line) for line in listing.splitlines()}
    return {
        file: [Path(top, name) for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)
               for top in TOPS if Path(top, name) in files]
        for file in sorted(files)
    }


def may_include(file: Path, header: Path) -> bool:
    if file.parts[0] != "runtime" or header.parts[0] != "runtime":
        return TOPS.index(header.parts[0]) <= TOPS.index(file.parts[0])
    user, used = (str(path.parent.relative_to("runtime")) for path in (file, header))
    return any(user in order and used in order[:order.index(user) + 1] for order in (COORDINATOR, HOST))


def check_order(includes: Includes) -> Iterator[str]:
    for file, headers in includes.items():
        yield from (f"{file}: it may not include {header}" for header in headers
                    if not may_include(file, header))


def check_folders(includes: Includes) -> Iterator[str]:
    for folder, count in Counter(file.parent for file in includes if file.parts[0] == "runtime").items():
        if count > MOST_FILES_IN_A_FOLDER:
            yield f"{folder}: it has {count} files, and may have {MOST_FILES_IN_A_FOLDER}"


def reachable(graph: Mapping[Path, set[Path]], start: Path) -> set[Path]:
    seen, stack = {start}, [start]
    while stack:
        new = graph[stack.pop()] - seen
        seen |= new
        stack.extend(new)
    return seen


def check_cycles(includes: Includes) -> Iterator[str]:
    """A module is a source with its header."""
    graph: dict[Path, set[Path]] = defaultdict(set)
    for file, headers in includes.items():
        graph[file.with_suffix("")] |= {header.with_suffix("") for header in headers}
    reach = {module: reachable(graph, module) for module in graph}
    for cycle in {frozenset(other for other in reach[module] if module in reach[other]) for module in graph}:
        if len(cycle) > MOST_MODULES_IN_A_CYCLE:
            yield f"these include each other in a cycle: {', '.join(sorted(map(str, cycle)))}"


def check_openings(includes: Includes) -> Iterator[str]:
    return (f"{file}: it does not open with a comment on its job" for file in includes
            if not file.read_text().startswith("/*"))


def main() -> int:
    includes = read_includes()
    faults = [fault for check in (check_order, check_folders, check_cycles, check_openings)
              for fault in check(includes)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
