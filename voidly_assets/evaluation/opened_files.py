"""Noticing the files that a piece of Python opens."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (opened := _opened.get()) is not None and not isinstance(arguments[0], int):
        path = str(arguments[0])
        # Importing a library opens its code and its own data.
        if ".py" not in path and not path.startswith(
            (sys.prefix, sys.base_prefix, "/proc", "/sys", "/dev", "/usr", "/etc")
        ):
            opened.add(path)


@cache
def _install() -> None:
    sys.addaudithook(_hook)  # It cannot be removed, so it is added once, and only if it is needed.


@contextmanager
def noting_opened_files(opened: set[str]) -> Iterator[None]:
    _install()
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)
