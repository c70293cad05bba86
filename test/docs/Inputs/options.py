"""Stands in for python3: runs a script, or `-P -m MODULE`, until it has read its options."""

import argparse
import os
import runpy
import sys
from pathlib import Path


def stopping(parse):
    def parse_and_stop(parser):
        parse(parser)
        with open(os.environ["CALLS"], "a") as calls:
            print(parser.prog, *sys.argv[1:], file=calls)
        sys.exit()

    return parse_and_stop


for name in ["parse_args", "parse_intermixed_args"]:
    setattr(argparse.ArgumentParser, name, stopping(getattr(argparse.ArgumentParser, name)))
if sys.argv[1:3] == ["-P", "-m"]:
    del sys.argv[:3]
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    runpy.run_path(sys.argv[0], run_name="__main__")
