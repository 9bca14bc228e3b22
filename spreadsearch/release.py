"""Which release this is."""


def release() -> str | None:
    """None in a Ray job's uploaded folder, which is not installed."""
    from importlib.metadata import PackageNotFoundError, version  # too slow to import for --help

    try:
        return version("spreadsearch")
    except PackageNotFoundError:
        return None
