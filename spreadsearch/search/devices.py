"""Choosing a device, and refusing a search that cannot fit on it before anything is allocated."""

import re

import psutil

from spreadsearch.errors import InputError


def choose_device(name: str | None) -> str:
    """`name` if there is such a device; with no name, the GPU if there is one."""
    if name == "cpu":
        return name
    import torch

    gpus = torch.cuda.device_count()
    if name in (None, "auto"):
        return "cuda" if torch.cuda.is_available() else "cpu"
    match = re.fullmatch(r"cuda(?::(0|[1-9]\d*))?", name or "")
    if not match or int(match[1] or 0) >= gpus:
        raise InputError(f"there is no device {name!r}: use {', '.join(['cpu', *(f'cuda:{i}' for i in range(gpus))])}")
    return match[0]


def check_fits(needed: int, device: str, what: str, cure: str) -> None:
    if device == "cpu":
        available = psutil.virtual_memory().available
    else:
        import torch

        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        available = torch.cuda.mem_get_info(device)[0] + cached
    if needed > available:
        raise InputError(f"{what} needs {needed / 1e9:,.1f} GB and {device} has {available / 1e9:,.1f} GB free: {cure}")
