"""The program: gathers the commands, and turns a user's mistake into one line and exit status 2."""

import pkgutil
import sys
from importlib import import_module

import typer

from spreadsearch.cli import commands
from spreadsearch.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help="Design and judge families of binary spreading codes.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        build_app()(arguments, prog_name="spreadsearch")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error: out of memory: give a smaller input, or free some", file=sys.stderr)
        sys.exit(2)
