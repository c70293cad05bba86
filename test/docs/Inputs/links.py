"""Prints each link in the named pages, and whether its file and heading exist."""

import re
import sys
from pathlib import Path


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


for page in map(Path, sys.argv[1:]):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        found = target.exists() and (not anchor or anchor in anchors(target))
        print("found" if found else "dead", f"{page.name}: {name}#{anchor}")
