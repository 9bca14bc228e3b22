"""The base of every table of settings that users type, and its error messages."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from spreadsearch.errors import InputError


class Settings(BaseModel):
    """Frozen, hashable settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str = "") -> Self:
        """Validate `values`, or raise an InputError that names the first bad key, under the table `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt key also shows as a missing one, and the misspelling is the cause.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(str(part) for part in (where, *fault["loc"]) if part != "")
        reason = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            reason = "unknown key"
            if len(fault["loc"]) == 1:
                known = get_close_matches(str(fault["loc"][0]).lower(), cls.model_fields, 1) or list(cls.model_fields)
                reason += f"; use {', '.join(known)}" if known else ""
        elif fault["type"] not in ("missing", "value_error"):
            reason += f", not {fault['input']!r:.60}"
        raise InputError(f"{key}: {reason}" if key else reason)
