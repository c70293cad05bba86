"""lit's `%doc`: follows a page of the manual in the current folder, as a reader would.

Usage: doc.py PAGE [HEADING]

With a heading, only its section is followed. Fenced blocks are read in order:

- one whose opening line has `file=NAME` is saved as that file, and `append=NAME` adds to it;
- a `diff` block with `edit=NAME` changes that file;
- in a `console` block each `$ ` line is run, and must succeed. Lines shown after it must be
  what it prints, with `...` standing for any text. If none are shown, anything goes;
- in an `sh` block each line is run, and must succeed.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)(?: (file|append|edit)=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def section(page: str, heading: str) -> str:
    found = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", page, re.M | re.S)
    if not found:
        sys.exit(f"no section is called {heading!r}")
    return found[1]


def edit(path: Path, diff: str) -> None:
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] or line for line in lines if line[0] != sign) for sign in "+-")
    text = path.read_text()
    if text.count(old) != 1:
        sys.exit(f"{path} does not hold these lines exactly once:\n{old}")
    path.write_text(text.replace(old, new))


def run(command: str, shown: str) -> None:
    print(f"$ {command}", flush=True)
    result = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(result.stdout, end="")
    if result.returncode:
        sys.exit(f"`{command}` failed with status {result.returncode}")
    pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n|\.\.\.", shown, flags=re.MULTILINE)))
    if shown and not re.fullmatch(pattern, result.stdout, re.DOTALL):
        sys.exit(f"`{command}` printed:\n{result.stdout}\nbut the page shows:\n{shown}")


def main() -> None:
    text = Path(sys.argv[1]).read_text()
    if len(sys.argv) > 2:
        text = section(text, sys.argv[2])
    steps = 0
    for language, action, name, body in BLOCK.findall(text):
        if action == "edit":
            edit(Path(name), body)
        elif action:
            with open(name, "a" if action == "append" else "w") as file:
                file.write(body)
        elif language == "console":
            for command, shown in COMMAND.findall(body):
                run(command, shown)
        elif language == "sh":
            for command in body.splitlines():
                run(command, "")
        else:
            continue
        steps += 1
    if not steps:
        sys.exit("there is nothing to follow")


if __name__ == "__main__":
    main()
