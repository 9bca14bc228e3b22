"""A digest of a user's own code, so that a job does not take the runs of an edited class for done."""

import inspect
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from spreadsearch.plugins import KNOWN
from spreadsearch.runtime.cluster.shipping import users_modules
from spreadsearch.runtime.jobs.identity import digest
from spreadsearch.settings import Settings


def fingerprint(names: Iterable[str]) -> str:
    """Of these classes, and of the user's plain values, functions and classes that they name. Empty for none.

    It is taken from bytecode, which is what will run, and in which comments and layout leave no trace.
    """
    if not (classes := tuple(KNOWN[name] for name in sorted(names))):
        return ""
    modules, seen = {"__main__", *(module.__name__ for module in users_modules())}, set[Any]()

    def parts(value: Any, scope: dict[str, Any]) -> Iterator[Any]:
        if isinstance(value, property | cached_property):
            value = value.fget if isinstance(value, property) else value.func
        value = inspect.unwrap(value)  # class methods, caches and compiled kernels
        # Not paths, since each submission of a job has another folder.
        if isinstance(value, int | float) or (isinstance(value, str) and os.sep not in value):
            yield value
        elif isinstance(value, np.ndarray | np.number) and value.dtype != object:
            yield value.tobytes()
        elif isinstance(value, tuple | list | dict):
            items = value.items() if isinstance(value, dict) else value
            yield from (part for item in items for part in parts(item, scope))
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, list(map(_text, value.co_consts))
            imported = (each for each in map(scope.get, value.co_names) if isinstance(each, ModuleType))
            scopes = [scope, *(vars(module) for module in imported if module.__name__ in modules)]
            yield from parts((*value.co_consts, *(each.get(name) for each in scopes for name in value.co_names)), scope)
        elif isinstance(value, FunctionType | type) and value.__module__ in modules and value not in seen:
            seen.add(value)
            if isinstance(value, FunctionType):
                yield from parts((value.__code__, value.__defaults__), value.__globals__)
            elif not issubclass(value, Settings):  # parameters enter the id by their values
                members = (member for name, member in vars(value).items() if callable(member) or name[:2] != "__")
                yield from parts((*value.__bases__, *members), scope)

    return digest(*parts(classes, {}))


def _text(constant: Any) -> str:
    """The same in every process, unlike the order of a set or the address of nested code."""
    if isinstance(constant, frozenset):
        return repr(sorted(map(repr, constant)))
    return "" if isinstance(constant, CodeType) else repr(constant)
