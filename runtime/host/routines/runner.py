"""Calls a program's Python functions for one worker, in the user's interpreter.

Messages are made of words and blobs, as in wire.h, and each starts with its size. The first request has the
table of routines. In the others a routine's number is followed by its arguments, or -1 - number asks only
for its function to be found. An argument is its extents, and then:

    a single number            <its bytes>, unless it is `out`
    an array of numbers        its place in the store; or -1 and, unless it is `out`, <its bytes>
    strings, files or objects  <where to write them>, and unless it is `out`, <each string or path>

A reply is a status. After DONE it has the extents and then the numbers, strings or paths of each argument
that was written, except for files and for numbers in the store. After the others it has <a message>.

It imports only what the routines need, so that a worker starts quickly.
"""
from __future__ import annotations

import faulthandler
import importlib.util
import os
import signal
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable

REQUESTS, REPLIES, *STORES = 3, 4, 5, 6
TIER_SHIFT = 62
DONE, EXCEPTION, BAD_RETURN = range(3)
IN, OUT, INOUT = range(3)
OPEN = -1
DIRECTORY = 3
TYPES = ("int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 complex64 complex128"
         " string file object").split()
CODES = dict(zip(TYPES, "b B h H i I q Q f d ff dd".split()))
WORD = struct.Struct("=q")
FIRST_READ_BYTES = 4096
LONGEST_QUOTE = 200


class BadReturn(Exception):
    """What a function has returned does not fit its routine."""


class Reader:
    def __init__(self, message: bytes | bytearray | memoryview, word: struct.Struct = WORD) -> None:
        self.message = memoryview(message)
        self.format = word
        self.offset = WORD.size

    def word(self) -> int:
        self.offset += WORD.size
        return int(self.format.unpack_from(self.message, self.offset - WORD.size)[0])

    def blob(self) -> memoryview:
        size = self.word()
        start = self.offset
        self.offset += size + -size % WORD.size
        return self.message[start:start + size]

    def string(self) -> str:
        return str(self.blob()[:-1], "utf-8", "surrogateescape")

    def path(self) -> str:
        return os.fsdecode(bytes(self.blob()[:-1]))

    def skip_file(self) -> None:
        kind = self.word()
        self.blob()
        if kind == DIRECTORY:
            for _ in range(self.word()):
                self.skip_file()
        else:
            self.offset += 3 * WORD.size


def blob(data: bytes) -> bytes:
    return b"".join((WORD.pack(len(data)), data, bytes(-len(data) % WORD.size)))


def text_blob(text: str) -> bytes:
    return blob(text.encode("utf-8", "surrogateescape") + b"\0")


def reply(status: int, data: bytes = b"") -> bytes:
    return struct.pack("=qq", 2 * WORD.size + len(data), status) + data


def quote(value: object) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "..."


def format_shape(extents: Any) -> str:
    return "(" + ", ".join("*" if extent == OPEN else str(extent) for extent in extents) + ")"


def volume(extents: list[int]) -> int:
    count = 1
    for extent in extents:
        count *= extent
    return count


class Mapping:
    """An array's place in the store. Whatever still refers to it after the call gets memory of its own."""

    libc: Any = None

    def __init__(self, place: int, size: int, is_written: bool) -> None:
        import ctypes
        import mmap
        import weakref

        if not Mapping.libc:
            libc = Mapping.libc = ctypes.CDLL(None, use_errno=True)
            pointer, length, flags = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
            libc.mmap64.argtypes = [pointer, length, flags, flags, flags, ctypes.c_int64]
            libc.mremap.argtypes = [pointer, length, length, flags, pointer]
            libc.munmap.argtypes = [pointer, length]
            libc.mmap64.restype = libc.mremap.restype = ctypes.c_ssize_t
        tier, place = divmod(place, 1 << TIER_SHIFT)
        margin = place % mmap.PAGESIZE
        self.size = margin + size
        # Compiled code may ignore that an array is read-only, so the pages of an input are copied on writing.
        self.address = self.map(mmap.MAP_SHARED if is_written else mmap.MAP_PRIVATE, STORES[tier],
                                place - margin)
        self.buffer: Any = (ctypes.c_char * size).from_address(self.address + margin)
        self.unmapping = weakref.finalize(self.buffer, Mapping.libc.munmap, self.address, self.size)
        self.unmapping.atexit = False

    def map(self, flags: int, descriptor: int, offset: int) -> int:
        import mmap

        address = Mapping.libc.mmap64(None, self.size, mmap.PROT_READ | mmap.PROT_WRITE, flags, descriptor,
                                      offset)
        if address == -1:
            raise MemoryError(f"there is no room for an array of {self.size} bytes")
        return int(address)

    def release(self) -> None:
        import ctypes
        import mmap

        self.buffer = None
        if self.unmapping.alive:
            may_move, fixed = 1, 2
            copy = self.map(mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
            ctypes.memmove(copy, self.address, self.size)
            if Mapping.libc.mremap(copy, self.size, self.size, may_move | fixed, self.address) == -1:
                os.abort()


class Arg:
    """How one arg of a routine gets to its function and back. It also holds that for the call in hand."""

    def __init__(self, table: Reader) -> None:
        self.name = table.string()
        self.type = TYPES[table.word()]
        self.intent, self.rank, self.is_logical, _ = (table.word() for _ in range(4))
        table.blob()
        self.title = f"arg '{self.name}'"
        self.is_number = self.type in CODES
        self.is_passed = self.intent != OUT or self.type == "file"
        self.is_returned = self.type != "file" and (
            self.intent == OUT or (self.intent == INOUT and not self.rank))
        self.extents: list[int] = []
        self.value: Any = None
        self.mapping: Mapping | None = None
        self.directory = ""

    def read(self, request: Reader) -> None:
        self.extents = [request.word() for _ in range(self.rank)]
        if not self.is_number:
            self.directory = request.path()
            self.value = self.read_values(request)
        elif self.rank:
            self.value = self.read_array(request)
        elif self.intent != OUT:
            parts = struct.unpack("=" + CODES[self.type], request.blob())
            self.value = bool(parts[0]) if self.is_logical else complex(*parts) if parts[1:] else parts[0]

    def read_array(self, request: Reader) -> Any:
        import numpy

        place = request.word()
        if place >= 0:
            self.mapping = Mapping(place, volume(self.extents) * numpy.dtype(self.type).itemsize,
                                   self.intent != IN)
            array = numpy.frombuffer(self.mapping.buffer, self.type)
        elif self.intent != OUT:
            array = numpy.frombuffer(request.blob(), self.type).copy()
        else:
            return None
        array.flags.writeable = self.intent != IN
        return array.reshape(self.extents)

    def read_values(self, request: Reader) -> Any:
        from pathlib import Path

        if self.intent == OUT:
            return Path(self.directory)
        values = [self.read_value(request) for _ in range(volume(self.extents))]
        for depth in range(self.rank - 1, 0, -1):
            width = self.extents[depth]
            values = [values[row * width:(row + 1) * width] for row in range(volume(self.extents[:depth]))]
        return values if self.rank else values[0]

    def read_value(self, request: Reader) -> Any:
        import pickle
        from pathlib import Path

        if self.type == "string":
            return request.string()
        path = request.path()
        if not path or self.type == "file":
            return Path(path) if path else None
        with open(path, "rb") as file:
            return pickle.load(file)

    def refuse(self, value: object, cause: str = "") -> BadReturn:
        shape = f" with shape {format_shape(self.extents)}" if self.rank else ""
        return BadReturn(f"{self.title} is {self.type}{shape}, but it gave {quote(value)}{cause}")

    def check_shape(self, shape: Any, value: object) -> None:
        if len(shape) != self.rank or any(wanted not in (OPEN, got)
                                          for wanted, got in zip(self.extents, shape)):
            raise self.refuse(value, f", which has shape {format_shape(shape)}")
        self.extents = list(shape)

    def write(self, value: Any) -> bytes:
        if not self.is_number:
            data = b"".join(self.write_value(item, place) for place, item in enumerate(self.flatten(value)))
        elif self.rank:
            data = self.write_array(value)
        else:
            data = self.write_number(value)
        return b"".join(map(WORD.pack, self.extents)) + data

    def write_number(self, value: Any) -> bytes:
        import numbers

        if getattr(value, "shape", None) == () and getattr(value, "mask", False):
            raise self.refuse(value, ", which has no value; fill it")
        number = value.item() if getattr(value, "shape", None) == () else value
        is_complex = self.type.startswith("complex")
        if not isinstance(number, numbers.Complex if is_complex else
                          numbers.Real if self.type.startswith("float") else numbers.Integral):
            raise self.refuse(value)
        code = "=" + CODES[self.type]
        number = bool(number) if self.is_logical else number
        try:
            data = struct.pack(code, *((number.real, number.imag) if is_complex else (number,)))
        except (OverflowError, struct.error):
            raise self.refuse(value, ", which does not fit") from None
        if isinstance(number, int) and struct.unpack(code, data)[0] != number:
            raise self.refuse(value, ", which it cannot hold exactly")
        return blob(data)

    def write_array(self, value: Any) -> bytes:
        import numpy

        if numpy.ma.is_masked(value) if hasattr(value, "mask") else False:  # type: ignore[no-untyped-call]
            raise self.refuse(value, ", of which some are masked; fill those")
        try:
            array = numpy.asarray(value)
        except ValueError:
            raise self.refuse(value) from None
        kinds = "biu" + {"f": "f", "c": "fc"}.get(numpy.dtype(self.type).kind, "")
        if array.dtype.kind not in kinds and array.size:
            raise self.refuse(value, f", which is of {array.dtype}" if array.dtype.kind in "fc" else "")
        self.check_shape(array.shape, value)
        stored = array.astype(bool if self.is_logical else self.type, copy=False).astype(
            self.type, copy=False)
        if array.dtype.kind in "iu" and stored is not array and not self.is_logical and not (
                (stored.real.astype(array.dtype) == array) & ((stored.real < 0) == (array < 0))).all():
            raise self.refuse(value, ", which it cannot hold exactly")
        if not self.mapping:
            return blob(stored.tobytes())
        if stored is not self.value:
            self.value[...] = stored
        return b""

    def flatten(self, value: Any) -> list[Any]:
        items, shape = [value], []
        for wanted in self.extents:
            if not all(hasattr(item, "__len__") and not isinstance(item, (str, bytes, dict, set))
                       and len(item) == len(items[0]) for item in items):
                raise self.refuse(value)
            shape.append(len(items[0]) if items else max(wanted, 0))
            items = [inner for item in items for inner in item]
        self.check_shape(shape, value)
        return items

    def write_value(self, value: Any, place: int) -> bytes:
        import pickle

        if self.type == "string":
            if not isinstance(value, str) or "\0" in value:
                raise self.refuse(value)
            return text_blob(value)
        if value is None:
            return text_blob("")
        path = os.path.join(self.directory, str(place))
        with open(path, "wb") as file:
            pickle.dump(value, file, protocol=4)
        return blob(os.fsencode(path) + b"\0")

    def forget(self) -> None:
        self.value = None
        if self.mapping:
            self.mapping.release()
            self.mapping = None


class Routine:
    def __init__(self, table: Reader) -> None:
        _, _, _, returns, _ = (table.word() for _ in range(5))
        self.name, self.module, self.symbol = (table.string() for _ in range(3))
        table.blob()
        table.blob()
        self.args = [Arg(table) for _ in range(table.word())]
        if returns:
            self.args[-1].title = "its result"
        results_first = self.args[len(self.args) - returns:] + self.args[:len(self.args) - returns]
        self.returned = [arg for arg in results_first if arg.is_returned]
        self.args_with_memory = [arg for arg in self.args if arg.rank or not arg.is_number]
        self.function: Callable[..., Any] | None = None
        self.call: Callable[[bytes | bytearray], bytes] = self.call_in_general
        if all(len(CODES.get(arg.type, "")) == 1 and not arg.rank and not arg.is_logical
               for arg in self.args) and all(arg.intent == IN
                                             for arg in self.args[:len(self.args) - returns]):
            self.prepare_for_scalars()

    def prepare_for_scalars(self) -> None:
        """The shortest calls take and give single numbers, and then every request has the same layout."""
        def field(arg: Arg) -> str:
            return f"{CODES[arg.type]}{WORD.size - struct.calcsize('=' + CODES[arg.type])}x"

        layout = "=16x" + "".join("8x" + field(arg) for arg in self.args if arg.is_passed)
        self.unpack = struct.Struct(layout).unpack
        self.call = self.call_with_scalars
        # A result of the plain type is packed without a check, since `struct` makes the one that is needed.
        result = self.returned[0] if self.returned else None
        self.plain_type = result and (int if "int" in result.type else result.type == "float64" and float)
        self.pack = struct.Struct("=3q" + (field(result) if result else "")).pack
        self.result_bytes = struct.calcsize("=" + CODES[result.type]) if result else 0

    def call_with_scalars(self, request: bytes | bytearray) -> bytes:
        assert self.function
        value = self.function(*self.unpack(request))
        if type(value) is self.plain_type:
            try:
                return self.pack(4 * WORD.size, DONE, self.result_bytes, value)
            except struct.error:
                pass
        return reply(DONE, self.returned[0].write_number(value) if self.returned else b"")

    def call_in_general(self, message: bytes | bytearray) -> bytes:
        assert self.function
        request = Reader(message)
        request.word()
        for arg in self.args:
            arg.read(request)
        answer = self.function(*(arg.value for arg in self.args if arg.is_passed))
        values = (answer,) if len(self.returned) == 1 else answer if self.returned else ()
        if not isinstance(values, (tuple, list)) or len(values) != len(self.returned):
            wanted = ", ".join(arg.title for arg in self.returned)
            raise BadReturn(f"it must return a tuple of {wanted}, but it gave {quote(answer)}")
        given = dict(zip(self.returned, values))
        return reply(DONE, b"".join(arg.write(given.get(arg, arg.value)) for arg in self.args
                                    if arg.intent != IN and arg.type != "file"))


class Program:
    def __init__(self, message: bytes | bytearray) -> None:
        request = Reader(message)
        self.is_replay = request.word() != 0
        self.mirror = request.path()
        table_message = request.blob()
        # The mark's last byte is the protocol's version, and its first a letter.
        table = Reader(table_message, struct.Struct(">q" if table_message[0] == ord("T") else "<q"))
        for _ in range(2):
            for _ in range(table.word()):
                table.blob()
                table.skip_file()
        self.sources = [self.mirror + table.path() for _ in range(table.word())]
        table.blob()
        self.routines = [Routine(table) for _ in range(table.word())]
        self.modules: dict[str, ModuleType] = {}
        sys.path[:1] = dict.fromkeys(locate(source)[0] for source in self.sources)

    def load(self, source: str) -> ModuleType:
        if source not in self.modules:
            name = locate(source)[1]
            found = importlib.util.find_spec(name)
            if found and found.origin == source:
                self.modules[source] = importlib.import_module(name)
            else:
                self.modules[source] = load_under(f"{name}_{len(self.modules)}", source)
        return self.modules[source]

    def find(self, routine: Routine) -> Callable[..., Any]:
        """Without a module, a source that defines the function comes before one that only imports it."""
        modules = [importlib.import_module(routine.module)] if routine.module else [
            self.load(source) for source in self.sources if mentions(source, routine.symbol)] or [
            self.load(source) for source in self.sources]
        found = {module.__name__: getattr(module, routine.symbol) for module in modules
                 if routine.module or hasattr(module, routine.symbol)}
        own = {name: function for name, function in found.items()
               if getattr(function, "__module__", None) == name} or found
        if len({id(function) for function in own.values()}) != 1:
            places = " and in ".join(own) or "none of the Python sources"
            raise NameError(f"'{routine.symbol}' is in {places}")
        function: Callable[..., Any] = next(iter(own.values()))
        return function

    def describe(self, error: BaseException) -> str:
        import traceback

        account = traceback.TracebackException.from_exception(error)
        account.stack[:] = [frame for frame in account.stack
                            if frame.filename != __file__ and "importlib" not in frame.filename]
        return "".join(account.format()).replace(self.mirror, "")

    def answer(self, request: bytes | bytearray) -> bytes:
        number = WORD.unpack_from(request, WORD.size)[0]
        routine = self.routines[number if number >= 0 else -1 - number]
        try:
            if not routine.function:
                routine.function = self.find(routine)
            answer: bytes = routine.call(request) if number >= 0 else reply(DONE)
            return answer
        except BadReturn as error:
            return reply(BAD_RETURN, text_blob(str(error)))
        except BaseException as error:
            if self.is_replay:
                debug(self.describe(error), error)
            return reply(EXCEPTION, text_blob(self.describe(error)))
        finally:
            for arg in routine.args_with_memory:
                arg.forget()


def mentions(source: str, name: str) -> bool:
    with open(source, "rb") as file:
        return name.encode() in file.read()


def locate(source: str) -> tuple[str, str]:
    """The directory that a source is imported from, and its module's name."""
    directory, name = os.path.split(os.path.splitext(source)[0])
    names = [] if name == "__init__" else [name]
    while os.path.exists(os.path.join(directory, "__init__.py")):
        directory, package = os.path.split(directory)
        names.insert(0, package)
    return directory, ".".join(names)


def load_under(name: str, source: str) -> ModuleType:
    """For a source whose own name is that of another module, such as signal.py."""
    spec = importlib.util.spec_from_file_location(name, source)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def debug(description: str, error: BaseException) -> None:
    import pdb

    print(description, file=sys.stderr)
    pdb.post_mortem(error.__traceback__)


def receive() -> bytes | bytearray:
    start = os.read(REQUESTS, FIRST_READ_BYTES)
    if not start or WORD.unpack_from(start)[0] == len(start):
        return start
    message = bytearray(WORD.unpack_from(start)[0])
    message[:len(start)] = start
    rest = memoryview(message)[len(start):]
    while rest:
        got = os.readv(REQUESTS, [rest])
        if not got:
            return b""
        rest = rest[got:]
    return message


def send(message: bytes) -> None:
    try:
        sent = os.write(REPLIES, message)
        while sent < len(message):
            sent += os.write(REPLIES, memoryview(message)[sent:])
    except OSError:
        # The worker has gone, or else this is a child that the function has forked.
        os._exit(0)


def hang_up() -> None:
    nothing = os.open(os.devnull, os.O_RDONLY)
    for descriptor in REQUESTS, REPLIES:
        os.dup2(nothing, descriptor, inheritable=False)


def serve() -> None:
    for descriptor in REQUESTS, REPLIES, *STORES:
        os.set_inheritable(descriptor, False)
    os.register_at_fork(after_in_child=hang_up)
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1, chain=True)
    sys.dont_write_bytecode = True
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]

    program = Program(receive())
    send(reply(DONE))
    for request in iter(receive, b""):
        message = program.answer(request)
        sys.stdout.flush()
        send(message)


if __name__ == "__main__":
    serve()
