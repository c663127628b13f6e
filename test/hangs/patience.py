"""A job that can go on is never called deadlocked, however long its ranks wait."""
# test: timeout=240
import os
import signal
import sys
import time

sys.dont_write_bytecode = True
from jobs import HAS_UCX, Job, compile_program  # noqa: E402

# A deadlock would be found well within this. On a slow machine the test proves less, but passes.
HOLD_SECONDS = 2


def start(*way, **variables):
    return Job("-n", 2, "../patient", *way, **variables)


compile_program("patient")
compile_program("relay")
relays = [Job("-n", 4, "../relay", 1)]
if HAS_UCX:
    relays += [Job("-n", 4, "../relay", 2, SLUICE_CHANNELS="ucx"),
               Job("-n", 3, "../relay", 3, "threads", SLUICE_PRETEND_NODES="2"),
               Job("-n", 3, "../relay", 7, SLUICE_PRETEND_NODES="2", SLUICE_PROGRESS_THREAD="1")]
reader, server = start("dawdle", "read_input"), start("dawdle", "accept_client")
parent, generalized = start("dawdle", "await_child"), start("dawdle", "await_generalized")
stopped = [start("stopped"), start("stopped", SLUICE_PROGRESS_THREAD="1")]
jobs = [
    reader, server, parent, generalized, *stopped,
    start("dawdle", "compute"), start("dawdle", "doze"), start("dawdle", "poll_for_nothing"),
    start("dawdle", "doze", SLUICE_PROGRESS_THREAD="1"),
    start("other_thread"), start("alarm_clock"), start("posix_timer"), start("restart"),
]
for job in jobs:
    job.await_ready()
parent.await_file("spawned")
generalized.await_file("handling")

time.sleep(HOLD_SECONDS / 4)
for job in stopped:
    os.kill(job.pid_of(0), signal.SIGSTOP)
    job.let_go()
time.sleep(HOLD_SECONDS)

for job in stopped:
    os.kill(job.pid_of(0), signal.SIGCONT)
for job in jobs:
    job.let_go()
reader.process.stdin.write(b"x")
os.kill(generalized.pid_of(0), signal.SIGUSR2)
client = Job("-wdir", server.folder.resolve(), "../patient", "client")

for job in *jobs, client, *relays:
    assert (job.finish(), job.errors()) == (0, ""), f"{job.process.args}: {job.errors()}"
