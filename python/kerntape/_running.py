"""Running the command, and reading its answers."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any, Mapping, Sequence

from ._errors import Error
from ._native import COMMAND

ANSWERS = (0, 1, 3)


def operand(path: str | os.PathLike[str]) -> str:
    """A path that cannot be taken for an option."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def type_option(types: str | Mapping[Any, str] | None) -> str | None:
    if types is None or isinstance(types, str):
        return types
    return ",".join(f"{argument}={name}" for argument, name in types.items())


def flags(options: Mapping[str, Any]) -> list[str]:
    """within_windows=True is --within-windows, and a list gives an option once for each value."""
    words = []
    for name, given in options.items():
        if name == "types":
            name, given = "type", type_option(given)
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words


def run(words: Sequence[str], options: Mapping[str, Any],
        folder: str | None = None) -> tuple[int, str]:
    """The exit status and the output of a command that gave an answer."""
    done = subprocess.run([str(COMMAND), words[0], *flags(options), *words[1:]], cwd=folder,
                          stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                          errors="backslashreplace")
    if done.returncode not in ANSWERS:
        raise Error(done.stderr.strip().removeprefix("kerntape: ") or
                    f"kerntape {words[0]} ended with status {done.returncode}")
    return done.returncode, done.stdout


def json_lines(words: Sequence[str], options: Mapping[str, Any]) -> tuple[int, list[Any]]:
    status, output = run(words, {**options, "json": True})
    return status, [json.loads(line) for line in output.split("\n") if line]
