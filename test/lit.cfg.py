"""lit's settings. `--param build=DIR` picks the tree under test, which is build/ by default."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build")).resolve()
llvm = (
    os.environ.get("LLVM_SYS_221_PREFIX")
    or subprocess.check_output(["llvm-config-22", "--prefix"], text=True).strip()
)

config.name = "compass"
# A compiler that loops for ever fails its test, and does not hold up the rest.
config.test_format = lit.formats.ShTest(execute_external=True, preamble_commands=["ulimit -t 300"])
config.suffixes = [".c", ".cpp", ".f90", ".ll", ".mlir", ".test"]
config.excludes = ["Inputs", "support"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(root / "build" / "test")

config.environment["PATH"] = os.pathsep.join([f"{build}/bin", f"{llvm}/bin", os.environ["PATH"]])
for name in ["HOME", "CARGO_HOME", "RUSTUP_HOME", "CARGO_TARGET_DIR", "LLVM_SYS_221_PREFIX"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]

# Moves into a fresh copy of a small project, which has a file for each build system.
project = shlex.quote(str(root / "test/Inputs/project"))
config.substitutions.append(("%project", f"rm -rf %t && cp -r {project} %t && cd %t"))

for name, words in {
    "%same": [sys.executable, root / "test/support/same.py", build],
    "%threaded": [root / "test/support/threaded.sh"],
    "%doc": [sys.executable, root / "test/support/doc.py"],
    "%python": [sys.executable],
    "%plugin": [build / "lib/libcompass.so"],
    "%build": [build],
    "%root": [root],
}.items():
    config.substitutions.append((name, shlex.join(map(str, words))))

if (build / "CPackConfig.cmake").exists():
    config.available_features.add("cmake-tree")
# Tests that build compass again.
if "installs" in lit_config.params:
    config.available_features.add("installs")
