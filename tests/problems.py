from spreadsearch.metrics.problem import Problem


def keeping(length, size, objective, kept):
    """A problem with these kept codes, which may be None."""
    return Problem(length, size, objective, b"" if kept is None else kept.tobytes())
