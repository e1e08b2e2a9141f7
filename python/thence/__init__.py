"""Run Thence programs from Python.

    result = thence.run("heat.thence", {"n": 512}, hosts=2)
    result["plate"]

It runs the command `thence`, which is the one that $THENCE names or else is on the path.
"""
from __future__ import annotations

import json
import numbers
import os
import pickle
import re
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Dict, Iterator, Mapping

import numpy

__all__ = ["Error", "Program", "Result", "load", "run"]


class Error(Exception):
    """Thence's own message. The status is 1 if the run failed, and 2 if it was refused."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


class Result(Dict[str, Any]):
    """The outputs by name. `report` is what `thence run --json` gives."""

    def __init__(self, outputs: Mapping[str, Any], report: dict[str, Any]) -> None:
        super().__init__(outputs)
        self.report = report


class Program:
    """A program that has been checked. In a notebook it shows as its graph."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.args: dict[str, dict[str, Any]] = {
            arg["name"]: arg for arg in _ask("describe", str(self.path))["args"]}

    def __repr__(self) -> str:
        return f"thence.load({str(self.path)!r})"

    def _repr_svg_(self) -> str:
        with tempfile.TemporaryDirectory(prefix="thence-python-") as directory:
            picture = Path(directory, "graph.svg")
            drawing = subprocess.run([_command(), "draw", str(self.path), "--output", str(picture)],
                                     capture_output=True, text=True, check=False)
            if drawing.returncode != 0:
                raise Error(drawing.stderr.strip(), drawing.returncode)
            return picture.read_text(encoding="utf-8")

    def run(self, inputs: Mapping[str, Any] | None = None, **options: Any) -> Result:
        """Keywords are the options of `thence run`, as in hosts=2 or out={"plot": "p.png"}."""
        places = options.pop("out", {})
        if not isinstance(places, Mapping):
            raise Error("out= takes a dict from outputs to their files, as in out={'plot': 'p.png'}")
        with tempfile.TemporaryDirectory(prefix="thence-python-") as directory:
            words = [word for name, value in (inputs or {}).items()
                     for word in self._pass_input(name, value, Path(directory, "in-" + name))]
            outputs = {name: arg for name, arg in self.args.items() if arg["intent"] != "in"}
            # What the caller has sent elsewhere is not read back, and files stay where Thence puts them.
            own = {name: Path(directory, name + ".npy") for name, arg in outputs.items()
                   if name not in places and arg["type"] != "file"}
            words += [f"--out={name}={place}" for name, place in {**places, **own}.items()]
            try:
                report = _ask("run", str(self.path), *words, *_spell_options(options))
            except Error as error:
                # The files that carry the inputs mean nothing to the caller.
                message = re.sub(re.escape(directory) + r"/in-(\w+)\.npy", r"input '\1'", str(error))
                raise Error(message, error.status) from None
            reported = report["outputs"]
            return Result({name: _read_output(arg, reported.get(name), own.get(name), places.get(name))
                           for name, arg in outputs.items()}, report)

    def _pass_input(self, name: str, value: Any, scratch: Path) -> list[str]:
        if name not in self.args:
            raise Error(f"{self.path} has no arg '{name}'; it has: {', '.join(self.args)}")
        kind, rank = self.args[name]["type"], self.args[name]["rank"]
        if kind == "object":
            scratch.mkdir()
            for place, item in enumerate(value if rank else [value]):
                (scratch / f"{place:012}").write_bytes(pickle.dumps(item, protocol=4))
            return [f"--in={name}={scratch}/{'*' if rank else '0' * 12}"]
        if kind == "file" and rank and not isinstance(value, (str, os.PathLike)):
            # A directory for each keeps both its name and its place in the list.
            for place, path in enumerate(map(Path, value)):
                (scratch / f"{place:012}").mkdir(parents=True)
                (scratch / f"{place:012}" / path.name).symlink_to(path.absolute())
            return [f"--in={name}={scratch}/*/{{*,.[!.]*}}"]
        if kind == "file" or isinstance(value, os.PathLike):
            return [f"--in={name}={os.fspath(value)}"]
        if isinstance(value, str) and rank and kind != "string" and os.path.isfile(value):
            return [f"--in={name}={value}"]
        if isinstance(value, str):
            return [f"--set={name}={value}"]
        numpy.save(f"{scratch}.npy", _make_array(name, kind, value), allow_pickle=False)
        return [f"--in={name}={scratch}.npy"]


def load(path: str | os.PathLike[str]) -> Program:
    """Checks a program, and runs nothing of it."""
    return Program(path)


def run(path: str | os.PathLike[str], inputs: Mapping[str, Any] | None = None, **options: Any) -> Result:
    """Runs a program. See `Program.run`."""
    return Program(path).run(inputs, **options)


def _make_array(name: str, kind: str, value: Any) -> Any:
    if numpy.ma.is_masked(value):  # type: ignore[no-untyped-call]
        raise Error(f"some of the elements of '{name}' are masked; fill those")
    try:
        array = numpy.asarray(value, object if kind == "string" else None)
    except ValueError:
        raise Error(f"the rows of '{name}' differ in length") from None
    items: list[Any] = array.ravel().tolist() if array.dtype == object else []
    for item in items:
        if not isinstance(item, str if kind == "string" else numbers.Number):
            raise Error(f"'{name}' is of {kind}, but it was given {item!r}")
    return numpy.array(array.tolist(), str if kind == "string" else None).reshape(array.shape) \
        if array.dtype == object else array


def _command() -> str:
    return os.environ.get("THENCE") or "thence"


def _ask(*words: str) -> dict[str, Any]:
    try:
        process = subprocess.Popen([_command(), *words, "--json"], stdout=subprocess.PIPE)
    except OSError as error:
        raise Error(f"cannot run '{_command()}': {error.strerror}; "
                    "install Thence, or name it in $THENCE") from None
    with process:
        try:
            output = process.communicate()[0]
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    report: dict[str, Any] = json.loads(output) if output.endswith(b"}\n") else {}
    if process.returncode != 0:
        raise Error(report.get("error", f"thence ended with status {process.returncode}"), process.returncode)
    return report


def _spell_options(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        option = "--" + name.rstrip("_").replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}={','.join(item) if isinstance(item, (list, tuple)) else item}"
                     for key, item in value.items()]
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if item is not None and item is not False:
                yield option if item is True else f"{option}={item}"


def _read_paths(paths: Any, is_pickle: bool) -> Any:
    if isinstance(paths, list):
        return [_read_paths(inner, is_pickle) for inner in paths]
    return None if paths is None else pickle.loads(Path(paths).read_bytes()) if is_pickle else Path(paths)


def _read_output(arg: Mapping[str, Any], reported: Any, own: Path | None, place: Any) -> Any:
    if arg["type"] in ("file", "object"):
        return _read_paths(reported, arg["type"] == "object")
    if own is None:
        return Path(place)
    array = numpy.load(own)
    return array.tolist() if arg["type"] == "string" or arg["rank"] == 0 else array
