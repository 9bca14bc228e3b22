"""The one exception that stands for a user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the cure, in a line or two."""


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the file or key at fault in front of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
