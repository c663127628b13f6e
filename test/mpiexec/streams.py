"""Input, output and signals, as a user at a pipe or a terminal meets them."""
# test:
import os
import pty
import signal
import subprocess
import unittest
from subprocess import PIPE, STDOUT

MPIEXEC = os.environ["MPIEXEC"]

# A shell's "&" and nohup leave these ignored, and mpiexec would respect that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def start(*arguments, **details):
    return subprocess.Popen([MPIEXEC, *arguments], stdin=PIPE, stdout=PIPE, **details)


def run(*arguments, **details):
    return subprocess.run([MPIEXEC, *arguments], capture_output=True, **details)


def read_until(fd, ending):
    got = b""
    while not got.endswith(ending):
        more = os.read(fd, 1)
        assert more, f"the output ended with {got!r}"
        got += more
    return got


class Input(unittest.TestCase):
    def test_all_of_it_goes_to_rank_0_and_comes_back_unchanged(self):
        data = bytes(range(256)) * 20000
        for options in [], ["--pipe-output"]:
            self.assertTrue(run(*options, "-n", "3", "cat", input=data).stdout == data)

    def test_rank_0_reads_the_terminal_and_ctrl_c_ends_the_job(self):
        pid, terminal = pty.fork()
        if pid == 0:
            script = 'printf "name? "; read -r name; echo "hello $name"; exec sleep 60'
            os.execv(MPIEXEC, [MPIEXEC, "sh", "-c", script, ":", "sleep", "60"])
        read_until(terminal, b"name? ")
        os.write(terminal, b"you\n")
        read_until(terminal, b"hello you\r\n")
        os.write(terminal, b"\x03")
        read_until(terminal, b"ended by signal 2")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 130)


class Output(unittest.TestCase):
    def test_lines_stay_whole_however_they_are_written(self):
        script = """BEGIN { for (n = 1; n < 300000; n *= 3) {
            for (i = 0; i < n; i++) { printf "%s", ENVIRON["PMI_RANK"]; if (n < 999) fflush() }
            print "" } }"""
        lines = run("-l", "-n", "4", "awk", script).stdout.decode().splitlines()
        wanted = [f"[{rank}] " + str(rank) * 3**power for rank in range(4) for power in range(12)]
        self.assertTrue(sorted(lines) == wanted)

    def test_a_line_that_pauses_is_not_broken_into(self):
        job = run("sh", "-c", "printf first; touch open; sleep 0.3; echo half",
                  ":", "sh", "-c", "until [ -e open ]; do :; done; sleep 0.1; echo other")
        self.assertEqual(sorted(job.stdout.split()), [b"firsthalf", b"other"])

    def test_a_line_that_is_never_ended_does_not_silence_others(self):
        with start("sh", "-c", "printf 'prompt '; read -r _", ":", "sh", "-c",
                   "until [ -e shown ]; do sleep 0.01; done; echo other") as job:
            read_until(job.stdout.fileno(), b"prompt ")
            open("shown", "w").close()
            self.assertEqual(read_until(job.stdout.fileno(), b"other\n"), b"\nother\n")

    def test_a_program_that_does_not_flush_is_prompt_through_a_pipe(self):
        with start("sed", "s/in/out/") as job:
            job.stdin.write(b"in\n")
            job.stdin.flush()
            read_until(job.stdout.fileno(), b"out\n")

    def test_errors_are_apart_or_else_in_order(self):
        script = ["sh", "-c", "echo 1; echo 2 >&2; echo 3"]
        job = run(*script)
        self.assertEqual((job.stdout, job.stderr), (b"1\n3\n", b"2\n"))
        with start(*script, stderr=STDOUT) as merged:
            self.assertEqual(merged.stdout.read(), b"1\n2\n3\n")

    def test_a_closed_pipe_ends_the_job_quietly(self):
        with start("-n", "2", "yes", stderr=PIPE) as job:
            job.stdout.read(2)
            job.stdout.close()
            self.assertEqual((job.wait(), job.stderr.read()), (141, b""))

    def test_a_full_disk_is_reported(self):
        with open("/dev/full", "w") as full:
            job = subprocess.run([MPIEXEC, "echo", "lost"], stdout=full, stderr=PIPE)
        self.assertEqual(job.returncode, 1)
        self.assertIn(b"No space left", job.stderr)

    def test_a_reader_that_stalls_does_not_stop_the_time_limit(self):
        script = "trap 'echo ended >&2; exit' TERM; yes & wait"
        with start("--timeout", "1", "sh", "-c", script, stderr=PIPE) as job:
            read_until(job.stderr.fileno(), b"ended\n")
            job.stdout.read()
            self.assertEqual(job.wait(), 124)
            self.assertIn(b"timed out after 1 s", job.stderr.read())

    def test_closed_standard_descriptors_do_no_harm(self):
        job = subprocess.run(["sh", "-c", '"$0" -n 2 sh -c "echo a && cat" <&- >&- 2>&-', MPIEXEC])
        self.assertEqual(job.returncode, 0)


class Signals(unittest.TestCase):
    TRAPS = "trap 'echo got it; exit 0' {}; echo ready; while :; do sleep 0.02; done"

    def test_they_are_passed_on(self):
        for name in "USR1", "USR2", "TERM", "HUP":
            with start("-n", "2", "sh", "-c", self.TRAPS.format(name)) as job:
                read_until(job.stdout.fileno(), b"ready\nready\n")
                job.send_signal(signal.Signals["SIG" + name])
                self.assertEqual((job.stdout.read(), job.wait()), (b"got it\n" * 2, 0))

    def test_a_second_one_kills_ranks_that_ignore_the_first(self):
        with start("sh", "-c", "trap '' TERM; echo ready; sleep 60", stderr=PIPE) as job:
            read_until(job.stdout.fileno(), b"ready\n")
            while job.poll() is None:
                job.terminate()
                subprocess.run(["sleep", "0.1"])
            self.assertEqual(job.returncode, 143)
            self.assertIn(b"second signal", job.stderr.read())


unittest.main()
