"""A digest of a user's own code, so that a job does not take the runs of an edited class for done."""

import inspect
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from spreadsearch.plugins import KNOWN
from spreadsearch.runtime.cluster.shipping import users_modules
from spreadsearch.runtime.jobs.identity import digest
from spreadsearch.settings import Settings


def fingerprint(names: Iterable[str]) -> str:
    """Of these classes, and of the numbers, functions and classes of the user's that they name. Empty for none.

    It is taken from bytecode, which is what will run, and in which comments and layout leave no trace.
    """
    if not (classes := [KNOWN[name] for name in sorted(names)]):
        return ""
    modules, seen = {"__main__", *(module.__name__ for module in users_modules())}, set[int]()

    def parts(value: Any, scope: dict[str, Any]) -> Iterator[Any]:
        value = getattr(value, "fget", None) or getattr(value, "func", None) or inspect.unwrap(value)
        if isinstance(value, int | float):
            yield value
        elif isinstance(value, tuple):
            yield from (part for item in value for part in parts(item, scope))
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, [text for text in value.co_consts[1:] if isinstance(text, str)]
            spaces = [scope, *(vars(each) for each in map(scope.get, value.co_names) if is_own(each))]
            named = [space[name] for space in spaces for name in value.co_names if name in space]
            yield from parts((*value.co_consts, *named), scope)
        elif isinstance(value, FunctionType | type) and value.__module__ in modules and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, FunctionType):
                yield from parts((value.__code__, value.__defaults__), value.__globals__)
            elif not issubclass(value, Settings):  # parameters enter the id by their values
                yield from parts((*value.__bases__, *vars(value).values()), scope)

    def is_own(value: Any) -> bool:
        return isinstance(value, ModuleType) and value.__name__ in modules

    return digest(*parts(tuple(classes), {}))
