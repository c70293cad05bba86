"""Checks that the classes in `compass report --json` add up, and prints what stands out."""

import json
import sys

report = json.load(sys.stdin)
classes = report["run"]["classes"]
capacity = sum(process["threads"] * process["wall_ns"] for process in report["run"]["processes"])
assert abs(sum(classes.values()) / capacity - 1) < 0.05, (classes, capacity)

if classes.pop("work") > 0.7 * capacity:
    print("mostly work")
print("largest overhead:", max(classes, key=classes.get))
print(*report["findings"], sep="\n")
