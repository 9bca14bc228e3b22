"""Sending users' own classes to workers that do not have their files."""

import sys
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType

from spreadsearch.errors import InputError
from spreadsearch.plugins import KNOWN, folder_of


@contextmanager
def users_classes(needed: Collection[str]) -> Iterator[bytes]:
    """Gives every known class, pickled with its code. For the length of the block Ray sends their instances so too.

    A class that cannot be pickled is left out, unless its name is among those `needed`.
    """
    from ray import cloudpickle

    with ExitStack() as stack:
        for module in users_modules():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        classes = {}
        for name, found in KNOWN.items():
            try:
                cloudpickle.dumps(found)
                classes[name] = found
            except Exception as error:
                if name in needed:
                    raise InputError(
                        f"{name} cannot be sent to the workers ({error}): "
                        "make such objects inside its methods, not at the top of its file"
                    ) from error
        yield cloudpickle.dumps(classes)


def users_modules() -> list[ModuleType]:
    """The classes' own packages, and whatever else was imported from beside them. Nodes must have the libraries."""
    if not KNOWN:
        return []
    homes = {base.__module__ for found in KNOWN.values() for base in found.__mro__}
    packages = {found.__module__.partition(".")[0] for found in KNOWN.values()}
    folders = {folder_of(sys.modules.get(name)) for name in homes if not name.startswith("spreadsearch.")}
    beside = {folder for folder in folders | {Path.cwd()} if folder and not _holds_libraries(folder)}
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and str(vars(module).get("__file__")).endswith(".py")
        and name == module.__name__
        and (top := name.partition(".")[0]) != "spreadsearch"
        and (top in packages or folder_of(module) in beside)
    ]


def _holds_libraries(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or folder.is_relative_to(sysconfig.get_path("stdlib"))
