"""A function or class of the user's, in a file or in memory. Reading a file runs none of it."""

import hashlib
import linecache
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from lab.core.errors import LabError, unknown
from lab.formats.files import read_bytes

_MAX_BYTES = 16 * 2**20
_IN_FILE = re.compile(r"(.*\.py)(?::(\w*))?", re.IGNORECASE | re.DOTALL)
# The files whose own lines are being run, as opposed to a function in them.
loading = ContextVar[tuple[Path, ...]]("loading", default=())
UNGUARDED = 'Put this line under `if __name__ == "__main__":`, since the lab itself is running this file.'


def names_code(text: object) -> bool:
    """Whether it reads FILE.py or FILE.py:NAME."""
    return isinstance(text, str) and _IN_FILE.fullmatch(text) is not None


def split_name(text: str) -> tuple[str, str]:
    """The file and the name in it. For any other text, that text and nothing."""
    found = _IN_FILE.fullmatch(text)
    return (found[1], found[2] or "") if found else (text, "")


@dataclass(frozen=True, eq=False)
class Code:
    """It has the `text` of its file, so that it runs as it was read, also on a computer that has no such file."""

    name: str
    path: Path | None = None
    text: bytes = field(default=b"", repr=False)
    held: Callable[..., Any] | None = field(default=None, repr=False)
    # Each reading of a file is run afresh, because what it imports may have changed.
    reading: str = field(default_factory=lambda: uuid4().hex, repr=False)

    @classmethod
    def of(cls, given: "str | Callable[..., Any] | Code") -> "Code":
        """From FILE.py:NAME, from FILE.py with the name still to be found, or from the thing itself."""
        if isinstance(given, Code):
            return given
        if callable(given):
            return cls(getattr(given, "__name__", type(given).__name__), held=given)
        file, name = split_name(given)
        if not names_code(given):
            raise LabError(f"Name your code as FILE.py:NAME, not as {given!r}.")
        if not (path := Path(file).expanduser()).is_file():
            raise LabError(f"There is no file called {file}.")
        return cls(name, path.absolute(), read_bytes(path, _MAX_BYTES))

    def called(self, name: str) -> "Code":
        return replace(self, name=name)

    @property
    def title(self) -> str:
        """What stored work calls it. It does not say where the file is."""
        return f"{self.path.name}:{self.name}" if self.path else self.name

    @property
    def whole_name(self) -> str:
        return f"{self.path}:{self.name}" if self.path else self.name

    @property
    def fingerprint(self) -> str:
        """Nothing tells whether code in memory still does what it did."""
        return f"{self.name} {hashlib.sha256(self.text).hexdigest()}" if self.path else self.reading

    def defined(self) -> dict[str, Any]:
        """This runs the file."""
        if self.path is None:
            return {self.name: self.held}
        return vars(_module(self.path, self.text, self.reading))

    def own(self) -> dict[str, Any]:
        """What the file itself defines, as opposed to what it imports. This runs the file."""
        defined = self.defined()
        return {name: each for name, each in defined.items() if getattr(each, "__module__", "") == defined["__name__"]}

    def load(self) -> Any:
        """This runs the file."""
        defined = self.defined()
        if not callable(defined.get(self.name)):
            assert self.path
            own = list(self.own())
            otherwise = "" if own else "It defines none."
            raise unknown(f"function or class in {self.path.name}", self.name, own, otherwise=otherwise)
        return defined[self.name]


@lru_cache(maxsize=16)
def _module(path: Path, text: bytes, reading: str) -> ModuleType:
    if path in loading.get():
        raise LabError(UNGUARDED)
    module = ModuleType(f"{path.stem}_{reading}")
    module.__file__ = str(path)
    compiled = compile(text, path, "exec", dont_inherit=True)
    # With no time of change, tracebacks keep to these lines when the file is edited.
    linecache.cache[str(path)] = len(text), None, decode_source(text).splitlines(keepends=True), str(path)
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    sys.modules[module.__name__] = module
    token = loading.set((*loading.get(), path))
    try:
        exec(compiled, vars(module))
    finally:
        loading.reset(token)
    return module


class MissingCodeError(LabError):
    """Stored work only names code. The user has yet to."""

    @classmethod
    def of(cls, title: str) -> "MissingCodeError":
        return cls(
            f"This run needs your code, {title.removeprefix('python:')}. The lab runs code only when you say so. "
            "Use --function FILE.py:NAME to name it, or in Python `lab.load(path, function=...)`."
        )
