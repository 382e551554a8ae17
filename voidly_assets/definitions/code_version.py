"""A version for each asset that changes only with the code that its step can reach."""

import ast
import dataclasses
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from logging import Logger
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import voidly_assets
from voidly_assets.pipeline.step import Step

PACKAGE = Path(voidly_assets.__file__).parent
OURS = ("voidly_assets", "voidly_models_")
PLAIN = (str, bytes, int, float, type(None))
OF_THE_PROCESS = (Logger, WeakKeyDictionary)
"""Loggers and caches differ from one process to the next, and decide nothing."""
PLUMBING = (
    "voidly_assets.database",
    "voidly_assets.pipeline.step",
    "voidly_assets.pipeline.lineage",
    "voidly_assets.settings",
    "voidly_assets.store",
)
"""Every step touches these, and they decide no result."""


class CodeVersions:
    """Hashes the functions, classes and constants that a step reaches, without docstrings or comments."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str, list[Any]]] = {}

    def of(self, compute: Any) -> str:
        reached, waiting = {}, [compute]
        while waiting:
            if id(item := waiting.pop()) not in reached:
                if id(item) not in self._seen:
                    parts = [part for part in _parts(item) if not isinstance(part, OF_THE_PROCESS)]
                    text = repr([part if isinstance(part, PLAIN) else type(part).__name__ for part in parts])
                    others = [part for part in parts if not isinstance(part, PLAIN)]
                    self._seen[id(item)] = item, hashlib.sha256(text.encode()).hexdigest(), others
                _, reached[id(item)], others = self._seen[id(item)]
                waiting += others
        return hashlib.sha256("".join(sorted(set(reached.values()))).encode()).hexdigest()[:16]


def _is_ours(module: str | None) -> bool:
    return (module or "").startswith(OURS) and not (module or "").startswith(PLUMBING)


def _parts(item: Any) -> Iterator[Any]:
    if isinstance(item, Path):
        yield from _file_parts(item)
    elif isinstance(item, FunctionType | type) and not _is_ours(item.__module__):
        yield item.__qualname__
    elif isinstance(item, FunctionType):
        yield from _code_parts(item.__code__, item)
        yield from (
            item.__defaults__,
            item.__kwdefaults__,
            *(cell.cell_contents for cell in item.__closure__ or ()),
        )
    elif isinstance(item, type):
        yield from (item.__name__, *item.__bases__)
        own = (FunctionType, property, cached_property, classmethod, *PLAIN, tuple)
        yield from (
            v
            for name, v in vars(item).items()
            if isinstance(v, own) and (name == "__init__" or name[:1] * 2 != name[:2] or name[0] != "_")
        )
    elif isinstance(item, partial):
        yield from (item.func, item.args, item.keywords)
    elif isinstance(item, MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, Mapping):
        yield from (part for pair in item.items() for part in pair)
    elif isinstance(item, list | tuple | set | frozenset):
        yield from item if isinstance(item, list | tuple) else sorted(item, key=str)
    elif dataclasses.is_dataclass(item):
        yield type(item)
        yield from (
            getattr(item, f.name) for f in dataclasses.fields(item) if f.name not in ("doc", "question")
        )
    elif inner := next((getattr(item, n) for n in ("__wrapped__", "fget", "func") if n in dir(item)), None):
        yield inner
    elif " at 0x" not in (text := repr(item)) and not isinstance(item, ModuleType):
        yield text


def _code_parts(code: CodeType, function: FunctionType) -> Iterator[Any]:
    """An attribute with the name of a global counts as that global, which errs on the side of change."""
    yield code.co_code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant, function)
        else:
            yield None if constant == function.__doc__ else constant
    for name in code.co_names:
        yield name
        if "." in name and _is_ours(name):
            yield _source(name)
        elif not inspect.ismodule(found := function.__globals__.get(name)):
            yield None if isinstance(found, Step) else found
        elif _is_ours(found.__name__):
            yield from (vars(found)[name] for name in code.co_names if name in vars(found))


@cache
def _source(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _file_parts(path: Path) -> Iterator[Any]:
    """A module that a step imports only when it runs is read, since importing it here would be slow."""
    if path.suffix != ".py" or not path.is_file():
        return
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
        elif isinstance(node, ast.ImportFrom) and _is_ours(node.module):
            names = [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from (_source(name) for name in names if _source(name).parent == path.parent)
    yield ast.dump(tree)
    yield from (template.read_bytes() for template in sorted(path.parent.glob("templates/*")))
