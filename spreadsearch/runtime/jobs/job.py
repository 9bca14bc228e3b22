"""Job files: reading the TOML, and the keys of a search."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, field_validator

from spreadsearch.codes.family import MAX_LENGTH, MAX_SIZE
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings

MAX_JOB_BYTES = 1 << 20
MAX_RUNS = 250_000
MAX_WORKERS = 1000  # of one run. Its serial part leaves no gain long before that


def grid_axis(value: Any, kind: Any = None) -> list[Any]:
    """A list is a grid, except for a setting whose type `kind` is itself a list: its grid is a list of lists."""
    if not isinstance(value, list):
        return [value]
    takes_list = any((get_origin(each) or each) in (tuple, list) for each in (kind, *get_args(kind)))
    return [value] if takes_list and not any(isinstance(item, list) for item in value) else value


_Distinct = (Field(min_length=1), AfterValidator(lambda values: list(dict.fromkeys(values))))
_Axis = (BeforeValidator(lambda value: grid_axis(value)), *_Distinct)
Lengths = Annotated[list[Annotated[StrictInt, Field(ge=2, le=MAX_LENGTH)]], *_Axis]
Sizes = Annotated[list[Annotated[StrictInt, Field(ge=1, le=MAX_SIZE)]], *_Axis]
Seeds = Annotated[list[Annotated[StrictInt, Field(ge=0, lt=2**63)]], *_Distinct]


class Job(Settings):
    """The top level of a search's job file. `objective` and each of `methods` are checked by their own models."""

    name: str = Field(min_length=1, max_length=200)
    lengths: Lengths
    sizes: Sizes
    seeds: Seeds = Field([0])
    keep: str | None = None
    start: str | None = None
    baselines: bool = True
    checkpoint_seconds: float = Field(10.0, gt=0)
    objective: dict[str, Any] = Field(default_factory=dict)
    methods: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_to_numbers(cls, seeds: Any) -> Any:
        if isinstance(seeds, list):
            return seeds
        if type(seeds) is not int or not 1 <= seeds <= MAX_RUNS:
            raise ValueError(f"give a count from 1 to {MAX_RUNS}, or a list of seed numbers, not {seeds!r:.60}")
        return list(range(seeds))

    @field_validator("keep", mode="before")
    @classmethod
    def _list_to_sum(cls, keep: Any) -> Any:
        return "+".join(map(str, keep)) or None if isinstance(keep, list) else keep

    @field_validator("objective", mode="before")
    @classmethod
    def _kind_to_table(cls, objective: Any) -> Any:
        return {"kind": objective} if isinstance(objective, str) else objective


class MethodKeys(Settings):
    """The keys of a method table that are neither its budget nor the method's own parameters."""

    method: str
    threads: int | None = Field(None, ge=1, le=1024, strict=True)
    workers: int | None = Field(None, ge=1, le=MAX_WORKERS, strict=True)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    lengths: Lengths | None = None
    sizes: Sizes | None = None


def read_job(path: Path) -> dict[str, Any]:
    """The tables of a job file, of a search or a study. `name` defaults to the file's own."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_JOB_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the job file {path}: {error.strerror}") from error
    if len(content) > MAX_JOB_BYTES:
        raise InputError(f"{path} is over {MAX_JOB_BYTES >> 20} MiB: give a job file in TOML")
    try:
        return {"name": path.stem, **tomllib.loads(content.decode("utf-8-sig"))}
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
