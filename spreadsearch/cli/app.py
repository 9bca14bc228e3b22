"""The program: gathers the commands, and turns a user's mistake into one line and exit status 2."""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from spreadsearch.cli import commands
from spreadsearch.errors import OUT_OF_MEMORY, InputError, is_out_of_memory, naming_flags
from spreadsearch.release import release


def _program(version: Annotated[bool, typer.Option("--version", help="Print the release.")] = False) -> None:
    """Design and judge families of binary spreading codes."""
    if version:
        print(release())
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_program)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


@naming_flags()
def main(arguments: list[str] | None = None) -> None:
    # The libraries make a million objects that last. Searching those for garbage, as they load and again at the exit,
    # would take a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        build_app()(arguments, prog_name="spreadsearch")
    except Exception as error:
        no_memory = is_out_of_memory(error)
        if not (no_memory or isinstance(error, InputError | OSError)):
            raise
        print(f"error: {OUT_OF_MEMORY if no_memory else error}", file=sys.stderr)
        sys.exit(2)
