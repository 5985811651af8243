"""A hash of all that a user's solver or problem is made of, so that no run of an earlier form of it is served."""

import contextlib
import copyreg
import dis
import hashlib
import importlib
import inspect
import io
import sys
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, MappingProxyType, ModuleType
from typing import Any

from dynas_bounds.live.workers import imported

_ATOMS = (type(None), bool, int, float, complex, str, bytes, bytearray, type(...))
_WITHOUT_STATE = (type(threading.Lock()), type(threading.RLock()), io.IOBase)


class Fingerprint:
    """Follows a solver's state, code, closures and globals into every module that is no installed library.

    A library counts by its version. `modules` are the user's own that were met. Where some state cannot be read,
    the `digest` is random, so that nothing is reused.

    >>> from functools import partial
    >>> Fingerprint(partial(round, ndigits=1)).digest == Fingerprint(partial(round, ndigits=2)).digest
    False
    """

    def __init__(self, solver: object) -> None:
        self.modules: set[ModuleType] = set()
        # The solver's own package is followed even where it is installed: it changes without a new version.
        self._package = str(getattr(getattr(solver, "func", solver), "__module__", "")).partition(".")[0]
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        try:
            self._add(solver)
        except Exception:
            self._add(uuid.uuid4().hex)
        self.digest = self._hash.hexdigest()[:16]

    def _add(self, thing: Any) -> None:
        if type(thing) in _ATOMS:
            self._hash.update(f"{thing!r};".encode())
        elif isinstance(thing, LazyImportType):
            self._add(imported(thing))  # The same before and after its first use.
        elif id(thing) in self._seen:
            self._add(self._seen[id(thing)][0])
        else:
            if type(thing) is not tuple:  # Whether two equal tuples are one object is chance.
                self._seen[id(thing)] = (len(self._seen), thing)
            self._add(type(thing).__name__)
            for part in self._parts(thing):
                self._add(part)
            self._add(None)

    def _parts(self, thing: Any) -> Iterator[object]:
        if type(thing) in (tuple, list):
            yield from thing
        elif type(thing) in (dict, MappingProxyType):
            yield from thing.items()
        elif type(thing) in (set, frozenset):
            yield from sorted(Fingerprint(member).digest for member in thing)
        elif isinstance(thing, CodeType):
            yield from (thing.co_code, thing.co_consts, thing.co_names)
        elif isinstance(thing, ModuleType | FunctionType | type):
            yield from self._definition(thing)
        elif isinstance(thing, property):
            yield from (thing.fget, thing.fset)
        elif isinstance(thing, staticmethod | classmethod):
            yield thing.__func__
        elif not isinstance(thing, _WITHOUT_STATE) and not inspect.isgetsetdescriptor(thing):
            reduce = copyreg.dispatch_table.get(type(thing))
            recipe = reduce(thing) if reduce else thing.__reduce_ex__(4)
            yield recipe if isinstance(recipe, str) else (*recipe[:3], *(tuple(items or ()) for items in recipe[3:5]))
            yield getattr(thing, "__wrapped__", None)

    def _definition(self, thing: Any) -> Iterator[object]:
        name = thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__)
        package, module = name.partition(".")[0], sys.modules.get(name)
        file = Path(getattr(module, "__file__", None) or "")
        is_installed = bool({"site-packages", "dist-packages"} & set(file.parts))
        yield name, getattr(thing, "__qualname__", "")
        is_standard = package in sys.stdlib_module_names
        if is_standard or (is_installed and package not in (self._package, "__main__")):
            yield "" if is_standard else str(getattr(sys.modules.get(package), "__version__", ""))
            # What a library's decorator has wrapped, and the arguments of its closures, may be the user's.
            yield _closure(thing) if isinstance(thing, FunctionType) else None
            return
        if module and file.suffix == ".py" and not is_installed and package not in ("dynas_bounds", "__main__"):
            self.modules.add(module)
        if isinstance(thing, FunctionType):
            source = Path(thing.__code__.co_filename)
            yield hashlib.sha256(source.read_bytes()).digest() if source.is_file() else None
            yield from (thing.__code__, thing.__defaults__, thing.__kwdefaults__, vars(thing), _closure(thing))
            yield from _used(thing.__code__, thing.__globals__)
        else:
            yield getattr(thing, "__bases__", None)
            for key, value in list(vars(thing).items()):
                is_method = isinstance(value, FunctionType) and not key.startswith("__annotate")
                if key != "_abc_impl" and (is_method or not key.startswith("__")):
                    yield key, value


def _closure(function: FunctionType) -> list[object]:
    contents = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is still empty.
            contents.append(cell.cell_contents)
    return contents


def _used(code: CodeType, names: dict[str, Any]) -> Iterator[object]:
    """The globals that the code reads, and the modules that it imports when it runs."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield names.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            try:
                yield importlib.import_module(step.argval)
            except ImportError, ValueError:
                yield sys.modules.get(names.get("__package__") or "")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _used(inner, names)
