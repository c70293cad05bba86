"""Runs compilers and programs."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]
TIME_LIMIT_SECONDS = 600


class ToolError(Exception):
    """A fault that is not compass's: a missing tool, or a program that the plain build rejects."""


class Outcome(NamedTuple):
    # None for success.
    ending: str | None
    output: str
    errors: str

    @property
    def complaint(self) -> str:
        return f"{self.ending}\n{self.errors[-4000:]}".strip()


def execute(
    command: Command,
    folder: Path,
    settings: Mapping[str, str] | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> Outcome:
    # The caller's own COMPASS_ settings would change what is compared.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("COMPASS_")}
    # A compiler that crashes leaves its report in the folder, which is removed.
    environment |= {"TMPDIR": str(folder), **(settings or {})}
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="backslashreplace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return Outcome(f"no end after {seconds} s", "", "")
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from error
    status = result.returncode
    ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Outcome(ending if status else None, result.stdout, result.stderr)


def require(command: Command, folder: Path) -> Outcome:
    outcome = execute(command, folder)
    if outcome.ending:
        raise ToolError(f"{command[0]} failed: {outcome.complaint}")
    return outcome


def compile_with_compass(command: Command, folder: Path) -> str | None:
    """What went wrong, if anything. The plugin survives its own panics, but they count."""
    outcome = execute([*command, "-Rpass-missed=compass"], folder)
    if outcome.ending:
        return outcome.complaint
    panic = re.search(r".*(panicked at|internal error).*", outcome.errors)
    return panic[0] if panic else None
