"""For tests that must act within one of mpiexec's time limits, however busy the machine is."""
import os
import subprocess
from pathlib import Path

LIBRARY = Path("slow_clock.so").resolve()


def slowed(factor):
    """An environment in which mpiexec's limits are that many times as long."""
    if not LIBRARY.exists():
        subprocess.run(["cc", "-shared", "-fPIC", "-o", LIBRARY,
                        Path(os.environ["SOURCE"], "test/support/slow_clock.c")], check=True)
    return {**os.environ, "LD_PRELOAD": str(LIBRARY), "SLOW_CLOCK": str(factor),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
