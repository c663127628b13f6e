"""While a packet or a put is held up in the network, all ranks wait, but that is no deadlock."""
# test: timeout=120 layouts=ucx
import subprocess
import sys
import time

sys.dont_write_bytecode = True
from jobs import Job, compile_program, enter_own_network  # noqa: E402

# A deadlock would be found well within this. On a slow machine the test proves less, but passes.
CUT_SECONDS = 2.5

enter_own_network()
compile_program("patient")
jobs = [Job("-n", 2, "../patient", way) for way in ("stopped", "late_put")]
for job in jobs:
    job.await_ready()
subprocess.run("ip link set lo down".split(), check=True)
for job in jobs:
    job.let_go()
time.sleep(CUT_SECONDS)
assert all(job.process.poll() is None for job in jobs), [job.errors() for job in jobs]
subprocess.run("ip link set lo up".split(), check=True)
for job in jobs:
    assert (job.finish(), job.errors()) == (0, ""), f"{job.process.args}: {job.errors()}"
