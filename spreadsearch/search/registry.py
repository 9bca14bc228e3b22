"""The methods by name. Each is imported on first use, since torch and Numba are slow to load."""

from functools import cache
from pkgutil import resolve_name

from spreadsearch.errors import InputError
from spreadsearch.plugins import is_users, users_class
from spreadsearch.search.searcher import Searcher

METHODS = {
    "nes": "nes:NaturalEvolution",
    "ga": "ga:Genetic",
    "anneal": "anneal.searcher:Anneal",
    "relax": "relax.searcher:Relax",
    "watch": "watch.searcher:Watch",
    "generator": "generator.searcher:Generator",
    "subset": "generator.searcher:Subset",
    "gold": "sampled:Gold",
    "weil": "sampled:Weil",
    "sidelnikov": "sampled:Sidelnikov",
    "z4": "sampled:Z4",
    "truncated-gold": "sampled:TruncatedGold",
    "padded-weil": "sampled:PaddedWeil",
    "zero-zone": "sampled:ZeroZone",
    "barker": "sampled:Barker",
    "legendre": "sampled:Legendre",
    "random": "sampled:Random",
}


def searcher_class(method: str) -> type[Searcher]:
    """A built-in method, or a user's own if the name is `module:Class`."""
    return users_class(method, Searcher) if is_users(method) else _built_in(method)  # type: ignore[type-abstract]


@cache
def _built_in(method: str) -> type[Searcher]:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}: use one of {', '.join(METHODS)}, or module:Class")
    found: type[Searcher] = resolve_name(f"spreadsearch.search.methods.{METHODS[method]}")
    return found
