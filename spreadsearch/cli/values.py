"""Options whose text is more than a plain number."""

import re
import shlex
from collections.abc import Collection

from typer import Context

from spreadsearch.errors import InputError


def whole_numbers(option: str, text: str, example: str) -> list[int]:
    words = re.split(r"[,;\s]+", text.strip("(){}[] "))
    if not all(re.fullmatch(r"[0-9]{1,6}", word) for word in words):
        raise InputError(f"{option} takes whole numbers with commas, such as {example}, not {text!r}")
    return [int(word) for word in words]


def typed_command(context: Context, left_out: Collection[str] = ()) -> str:
    """The command with the arguments that were given, quoted for a shell."""
    words = ["spreadsearch", str(context.info_name)]
    for parameter in context.command.params:
        name = str(parameter.name)
        source, given = context.get_parameter_source(name), context.params[name]
        if name in left_out or source is None or source.name != "COMMANDLINE":
            continue
        flag = [parameter.opts[0]] if parameter.param_type_name == "option" else []
        for value in given if isinstance(given, list | tuple) else [given]:
            text = str(value).removesuffix(".0" * isinstance(value, float))
            words += flag if value is True else parameter.secondary_opts[:1] if value is False else [*flag, text]
    return shlex.join(words)
