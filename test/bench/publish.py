# test:
"""bench/publish replaces every figure of the pages by those of the samples, and nothing else."""
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(os.environ["SOURCE"])
PAGES = ["README.md", "docs/performance.md", "docs/io.md", "docs/scale.md"]
Path("docs").mkdir()
for page in PAGES:
    shutil.copyfile(SOURCE / page, page)
rows = [["pingpong", 2, 8, {"sluice": {0: 100}, "mpich": {0: 800}}, {}],
        ["cg", 8, 0, {"sluice": {0: 2500000}, "mpich": {0: 1250000}}, {}],
        ["read-64", 2, 0, {"sluice": {0: 3000000}, "mpich": {0: 6000000}}, {}],
        ["barrier", 64, 0, {"sluice": {0: 5000}, "mpich": {0: 10000}}, {}]]
Path("made").write_text("".join(json.dumps(row) + "\n" for row in rows))
subprocess.run([sys.executable, "-B", SOURCE / "bench/publish", "made", "--source", "."],
               check=True)

readme, performance, io, scale = (Path(page).read_text("utf-8") for page in PAGES)
assert "**2.00 times as fast**" in readme
assert "| pingpong of 8 at 2 ranks | 100 ns | 8.00 |" in performance
assert performance.count("| cg at 8 ranks | 2.5 ms | 0.50 |") == 2
assert "| all | 4.00 | 0.50 | 2.00 | 2.00 |" in performance
assert "|---|\n| read-64 at 2 ranks | 3 ms | 2.00 |\n\n" in io
assert "|---|\n| barrier at 64 ranks | 5 µs | 2.00 |\n\n" in scale
assert "geometric mean 2.00" in Path("docs/leads.svg").read_text()
for page in PAGES:
    old, new = (re.split(r"<!-- bench: .*?<!-- end -->", path.read_text("utf-8"), flags=re.S)
                for path in (SOURCE / page, Path(page)))
    assert old == new and len(new) > 1
