"""Describes the functions of a Python source from their annotations. It only parses the source.

Each line of its output has fields that are separated by tabs:

    routine  NAME  RESULT
    arg      NAME  TYPE  RANK  INTENT  WHAT IS GUESSED
    omitted  NAME
"""
from __future__ import annotations

import ast
import sys
from typing import NamedTuple

TYPES = {
    "int": "int64", "float": "float64", "complex": "complex128", "bool": "logical", "str": "string",
    "double": "float64", "single": "float32", "bool_": "logical", "Path": "file", "PathLike": "file",
    **{name: name for name in
       "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 complex64 complex128".split()},
}
ARRAYS = {"ndarray", "NDArray", "ArrayLike"}
LISTS = {"list", "List", "Sequence", "Iterable"}
WRITERS = {"write_text", "write_bytes", "mkdir", "touch", "savefig", "savetxt", "save", "savez", "to_csv"}


class Type(NamedTuple):
    name: str
    rank: int = 0
    guesses: tuple[str, ...] = ()


def name_of(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript):
        return name_of(node.value)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def parameters_of(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.Subscript):
        return []
    return list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]


def is_none(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def unwrap(node: ast.expr) -> ast.expr:
    """Without its quotes, and without any None that it allows."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return unwrap(ast.parse(node.value, mode="eval").body)
    if isinstance(node, ast.BinOp) and (is_none(node.left) or is_none(node.right)):
        return unwrap(node.right if is_none(node.left) else node.left)
    return unwrap(parameters_of(node)[0]) if name_of(node) in ("Optional", "Annotated") else node


def array_type(node: ast.expr, rank: int) -> Type:
    elements = [TYPES[name_of(inner)] for inner in ast.walk(node) if name_of(inner) in TYPES]
    shapes = [inner for inner in parameters_of(node) if name_of(inner).lower() == "tuple"]
    if shapes:
        return Type(elements[-1], len(parameters_of(shapes[0])))
    return Type(elements[0] if elements else "float64", max(rank, 1),
                ("shape",) if elements else ("type", "shape"))


def annotated_type(annotation: ast.expr, rank: int = 0) -> Type:
    node = unwrap(annotation)
    if name_of(node) in ARRAYS:
        return array_type(node, rank)
    if name_of(node) in LISTS and parameters_of(node):
        inner = annotated_type(parameters_of(node)[0])
        return inner._replace(rank=inner.rank + 1)
    return Type(TYPES.get(name_of(node), "object"))


def count_subscripts(function: ast.FunctionDef, name: str) -> int:
    return max((len(parameters_of(node)) for node in ast.walk(function)
                if isinstance(node, ast.Subscript) and name_of(node.value) == name), default=0)


def is_changed(function: ast.FunctionDef, name: str) -> bool:
    return any(isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and name_of(node) == name
               or isinstance(node, ast.AugAssign) and name_of(node.target) == name
               for node in ast.walk(function))


def is_written(function: ast.FunctionDef, name: str) -> bool:
    for call in ast.walk(function):
        if not isinstance(call, ast.Call):
            continue
        owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        modes = [word.value for word in call.args + [keyword.value for keyword in call.keywords]
                 if isinstance(word, ast.Constant) and word.value in ("w", "wb", "wt", "x", "xb")]
        if name in map(name_of, owner + call.args[:1]) and (name_of(call.func) in WRITERS or modes):
            return True
    return False


def describe_arg(function: ast.FunctionDef, arg: ast.arg, default: ast.expr | None) -> tuple[Type, str]:
    rank = count_subscripts(function, arg.arg)
    if arg.annotation:
        kind = annotated_type(arg.annotation, rank)
    else:
        value = default.value if isinstance(default, ast.Constant) else 0.0
        kind = Type(TYPES.get(type(value).__name__, "float64"), rank, ("type", "shape"))
    intent = ("out" if kind.name == "file" and is_written(function, arg.arg) else
              "inout" if kind.rank and is_changed(function, arg.arg) else "in")
    return kind._replace(guesses=kind.guesses + ("intent",) * (intent != "in")), intent


def list_results(function: ast.FunctionDef) -> list[Type]:
    if function.returns:
        node = unwrap(function.returns)
        is_tuple = name_of(node).lower() == "tuple" and parameters_of(node)
        return [] if is_none(node) else [
            annotated_type(one) for one in (parameters_of(node) if is_tuple else [node])]
    values = [node.value for node in ast.walk(function) if isinstance(node, ast.Return) and node.value]
    count = len(values[0].elts) if values and isinstance(values[0], ast.Tuple) else len(values[:1])
    return [Type("float64", 0, ("type", "shape"))] * count


def tell_arg(name: str, kind: Type, intent: str) -> None:
    print("arg", name, kind.name, kind.rank, intent, " ".join(kind.guesses), sep="\t")


def describe(function: ast.FunctionDef) -> None:
    args = function.args.posonlyargs + function.args.args
    results = list_results(function)
    names = [function.name] + [arg.arg for arg in args]
    if None in function.args.kw_defaults or any(result.name == "file" for result in results) or not all(
            name.isascii() for name in names):
        print("omitted", function.name, sep="\t")
        return
    # Only an arg can be marked as a guess.
    returns = results.pop(0).name if results and not results[0].rank and not results[0].guesses else ""
    print("routine", function.name, returns, sep="\t")
    defaults: list[ast.expr | None] = [None] * (len(args) - len(function.args.defaults))
    for arg, default in zip(args, defaults + list(function.args.defaults)):
        tell_arg(arg.arg, *describe_arg(function, arg, default))
    for place, result in enumerate(results):
        name = "result" if len(results) == 1 else f"result{place + 1}"
        tell_arg(name + "_" * (name in names), result, "out")


def main() -> None:
    try:
        with open(sys.argv[1], "rb") as file:
            body = ast.parse(file.read()).body
        functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
        for name, function in functions.items():
            if not name.startswith("_"):
                describe(function)
    except SyntaxError as error:
        sys.exit(f"{sys.argv[1]}:{error.lineno}: error: {error.msg}")


main()
