"""Opens a page in headless Chromium, and prints what probe.js finds in it."""

import html
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--dump-dom",
]
if os.geteuid() == 0:
    FLAGS.append("--no-sandbox")

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    page = Path(folder, "page.html")
    probe = Path(__file__).with_name("probe.js").read_text()
    page.write_text(f"{Path(sys.argv[1]).read_text()}<script>{probe}</script>")
    command = ["chromium", *FLAGS, f"--user-data-dir={folder}/browser", page.as_uri()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)

found = re.search(r'<pre id="probe">(.*)</pre>', result.stdout, re.DOTALL)
assert found, result.stderr
print(html.unescape(found[1]))
