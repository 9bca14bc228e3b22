"""A search's state as bytes: a safetensors file, with all that is not an array in one JSON entry."""

import json

import numpy as np
from safetensors.numpy import load, save

from spreadsearch.errors import InputError
from spreadsearch.search.searcher import State

FORMAT_VERSION = 1


def encode(state: State) -> bytes:
    arrays = {name: np.ascontiguousarray(value) for name, value in state.items() if isinstance(value, np.ndarray)}
    values = {"format_version": FORMAT_VERSION} | {name: state[name] for name in state if name not in arrays}
    return bytes(save({**arrays, "json": np.frombuffer(json.dumps(values).encode(), np.uint8)}))


def decode(content: bytes) -> State:
    arrays = {name: array.copy() for name, array in load(content).items()}
    values: State = json.loads(arrays.pop("json").tobytes())
    if values.pop("format_version") > FORMAT_VERSION:
        raise InputError("this checkpoint was written by a later spreadsearch: upgrade to go on from it")
    return values | arrays
