"""Runs commands, and measures their time and memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """Something that the user must put right. Its text says what."""


@dataclass(frozen=True)
class Finished:
    command: Command
    status: int
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int

    def checked(self) -> "Finished":
        if self.status:
            said = (self.stdout + self.stderr).rstrip()
            words = shlex.join(map(str, self.command))
            raise BenchError(f"{words} ended with status {self.status}:\n{said}")
        return self


def run(command: Command, environment: Mapping[str, str] | None = None) -> Finished:
    """Runs `command` to its end, with `environment` added to ours."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", errors="replace") as stderr,
    ):
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, **(environment or {})},
            )
        except OSError as error:
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        peak = usage.ru_maxrss * 1024
        return Finished(command, child.returncode, stdout.read(), stderr.read(), seconds, peak)


def run_command(command: Callable[[], None]) -> None:
    """Runs a command's main function, and reports the user's errors without a traceback."""
    try:
        command()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
