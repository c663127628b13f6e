"""Input, output and signals, as a user at a pipe or a terminal meets them."""
# test: timeout=120
import os
import pty
import select
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from subprocess import PIPE, STDOUT

from clock import slowed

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
        for options in [], ["--terminal-output"]:
            self.assertTrue(run(*options, "-n", "3", "cat", input=data).stdout == data)

    def test_another_rank_may_have_it_or_all_or_none(self):
        for who, wanted in ("1", "0 5 0"), ("all", "5 5 5"), ("none", "0 0 0"):
            job = run("--stdin", who, "-l", "-n", "3", "wc", "-c", input="word\n", text=True)
            self.assertEqual(" ".join(x[4:] for x in sorted(job.stdout.splitlines())), wanted)
        self.assertIn(b"ranks go from 0 to 2", run("--stdin", "3", "-n", "3", "true").stderr)

    def test_all_get_it_though_one_reads_only_after_the_other(self):
        data = os.urandom(1 << 20)
        run("--stdin", "all", "sh", "-c", "cat >first; touch read", ":", "true", ":", "sh", "-c",
            "until [ -e read ]; do sleep 0.01; done; cat >second", input=data, check=True)
        self.assertTrue(Path("first").read_bytes() == Path("second").read_bytes() == data)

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
        lines = run("-l", "-n", "4", "awk", script, env=slowed(100)).stdout.decode().splitlines()
        wanted = [f"[{rank}] " + str(rank) * 3**power for rank in range(4) for power in range(12)]
        self.assertTrue(sorted(lines) == wanted)

    def test_a_line_that_pauses_is_not_broken_into(self):
        with start("sh", "-c", "printf first; until [ -e other ]; do sleep 0.01; done; sleep 0.1; "
                   "echo half", ":", "sh", "-c", "until [ -e open ]; do sleep 0.01; done; "
                   "echo other; touch other", env=slowed(20)) as job:
            read_until(job.stdout.fileno(), b"first")
            Path("open").touch()
            self.assertEqual(job.stdout.read(), b"half\nother\n")

    def test_a_line_that_is_never_ended_does_not_silence_others(self):
        with start("sh", "-c", "printf 'prompt '; read -r _", ":", "sh", "-c",
                   "until [ -e shown ]; do sleep 0.01; done; echo other") as job:
            read_until(job.stdout.fileno(), b"prompt ")
            open("shown", "w").close()
            self.assertEqual(read_until(job.stdout.fileno(), b"other\n"), b"other\n")

    def test_programs_that_do_not_flush_are_prompt(self):
        for command in (["--terminal-output", "sed", "s/in/out/"],
                        [sys.executable, "-c", "input(); print('out'); open(0).read()"]):
            with start(*command) as job:
                job.stdin.write(b"in\n")
                job.stdin.flush()
                read_until(job.stdout.fileno(), b"out\n")

    def test_ranks_see_a_terminal_only_where_mpiexec_does(self):
        ours, theirs = pty.openpty()
        script = "test -t 1; a=$?; test -t 2; exit $((2 * a + $?))"
        for options, out, err, pipes in [([], PIPE, PIPE, 3), ([], theirs, PIPE, 1),
                                         ([], PIPE, theirs, 2), ([], theirs, theirs, 0),
                                         (["--pipe-output"], theirs, theirs, 3),
                                         (["--terminal-output"], PIPE, PIPE, 1)]:
            job = subprocess.run([MPIEXEC, *options, "sh", "-c", script], stdout=out, stderr=err)
            self.assertEqual(job.returncode, pipes)
        os.close(ours)
        os.close(theirs)

    def test_no_byte_is_added_between_unfinished_lines(self):
        self.assertEqual(run("-n", "3", "printf", "AAAA").stdout, b"AAAA" * 3)

    def test_a_line_that_a_buffer_has_cut_is_not_broken_into(self):
        job = run("sh", "-c", "head -c 4096 /dev/zero; touch cut; "
                  "until [ -e said ]; do sleep 0.01; done; echo", ":", "sh", "-c",
                  "until [ -e cut ]; do sleep 0.01; done; sleep 0.1; seq 300000; touch said",
                  env=slowed(20))
        self.assertTrue(bytes(4096) in job.stdout.split(b"\n"))

    def test_a_progress_bar_holds_up_nobody(self):
        # Were the lines held up for a second at a time, they would take minutes.
        job = run("sh", "-c", "until [ -e logged ]; do printf '\\r.'; touch bar; sleep 0.01; done",
                  ":", "sh", "-c", "until [ -e bar ]; do sleep 0.01; done; "
                  "for i in $(seq 100); do yes | head -n 600000; sleep 0.01; done; touch logged")
        self.assertEqual(job.stdout.count(b"y"), 100 * 600000)

    def test_a_filter_that_outlives_its_rank_is_waited_for(self):
        for status in 0, 3:
            with open("filtered", "w") as log:
                script = f"echo last > >(sleep 0.4; cat); exit {status}"
                job = subprocess.run([MPIEXEC, "bash", "-c", script], stdout=log, stderr=PIPE,
                                     env=slowed(10))
            self.assertEqual((job.returncode, Path("filtered").read_text()), (status, "last\n"))

    def test_a_background_process_is_not_waited_for_and_loses_nothing(self):
        with start("sh", "-c", "(until [ -e over ]; do sleep 0.01; done; echo late) &") as job:
            self.assertEqual(job.wait(), 0)
            Path("over").touch()
            self.assertEqual(job.stdout.read(), b"late\n")

    def test_a_background_process_is_not_waited_for_though_it_has_a_pipe(self):
        wait = "until [ -e piped ]; do sleep 0.01; done; echo late"
        for options, script in [([], f"exec > >(cat); ({wait}) &"),
                                ([], f"({wait}) | cat | cat &"),
                                ([], f"(echo | ({wait}); true) &"),
                                (["--stdin", "all"], f"({wait}) <&0 &")]:
            with start(*options, "-n", "2", "bash", "-c", script) as job:
                self.assertEqual(job.wait(), 0)
                Path("piped").touch()
                self.assertEqual(job.stdout.read(), b"late\n" * 2)
            Path("piped").unlink()

    def test_a_background_process_keeps_open_only_what_it_has(self):
        script = "(until [ -e ended ]; do sleep 0.01; done; echo late >&2) >/dev/null & echo hi"
        with start("sh", "-c", script, stderr=PIPE) as job:
            self.assertEqual(job.stdout.read(), b"hi\n")
            Path("ended").touch()
            self.assertEqual(job.stderr.read(), b"late\n")

    def test_a_chain_of_filters_is_waited_for(self):
        script = ("mkfifo named; (sleep 0.3; cat) <named | (cat >kept; sleep 0.3; cat kept) & "
                  "echo last >named")
        with open("chained", "w") as log:
            subprocess.run([MPIEXEC, "sh", "-c", script], stdout=log, check=True, env=slowed(10))
        self.assertEqual(Path("chained").read_text(), "last\n")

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
        # On a busy machine the time may be up before the shell has set its trap, or has run it.
        for factor in 1, 4, 16:
            with start("--timeout", "1", "sh", "-c", script, stderr=PIPE,
                       env=slowed(factor)) as job:
                has_ended = bool(select.select([job.stderr], [], [], 5 * factor)[0])
                job.stdout.read()
                errors = job.stderr.read()
            self.assertEqual(job.returncode, 124)
            self.assertIn(b"timed out after 1 s", errors)
            if has_ended and b"ended\n" in errors:
                return
        self.fail("the rank was not ended before its output was read")

    def test_closed_standard_descriptors_do_no_harm(self):
        job = subprocess.run(["sh", "-c", '"$0" -n 2 sh -c "echo a && cat" <&- >&- 2>&-', MPIEXEC])
        self.assertEqual(job.returncode, 0)


class Options(unittest.TestCase):
    def job(self, *options):
        job = run(*options, "-n", "2", "sh", "-c", "echo out$PMI_RANK; echo err$PMI_RANK >&2",
                  text=True, check=True)
        return sorted(job.stdout.splitlines()), sorted(job.stderr.splitlines())

    def check_files(self, **wanted):
        for text, name in wanted.items():
            self.assertEqual(Path(name).read_text().replace("\n", "_"), text)

    def test_hydras_files(self):
        Path("o.0").write_text("from an earlier run")
        self.assertEqual(self.job("-outfile-pattern", "o.%r", "-errfile-pattern", "new/%g%%%r"),
                         ([], []))
        self.check_files(out0_="o.0", out1_="o.1", err1_="new/0%1")
        self.job("-outfile-pattern", "both.%r", "-errfile-pattern", "both.%r")
        self.check_files(out1_err1_="both.1")
        self.assertEqual(self.job("-outfile", "all"), ([], ["err0", "err1"]))
        self.assertEqual(sorted(Path("all").read_text().split()), ["out0", "out1"])

    def test_open_mpis_files(self):
        self.assertEqual(self.job("--output-filename", "d%r"), (["out0", "out1"], ["err0", "err1"]))
        self.check_files(out0_="d%r/1/rank.0/stdout", err1_="d%r/1/rank.1/stderr")
        self.assertEqual(self.job("--output", "merge,file=f:nocopy"), ([], []))
        self.check_files(out1_err1_="f.1.1.out")

    def test_files_that_cannot_be_written(self):
        for path, message in ("/dev/null/x", b"Not a directory"), ("/dev/full", b"No space left"):
            job = run("-outfile", path, "echo", "lost")
            self.assertNotEqual(job.returncode, 0)
            self.assertIn(path.encode() + b": " + message, job.stderr)

    def test_tags_times_and_merging(self):
        self.assertEqual(self.job("-prepend-pattern", "<%r>"),
                         (["<0>out0", "<1>out1"], ["<0>err0", "<1>err1"]))
        self.assertEqual(self.job("--merge-stderr-to-stdout"),
                         (["err0", "err1", "out0", "out1"], []))
        for options in ["--timestamp-output", "-l"], ["--output", "tag,timestamp"]:
            self.assertRegex(self.job(*options)[0][0],
                             r"^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}\] \[(.)\] out\1$")

    def test_bad_values(self):
        for option, value in ("--stdin", "first"), ("-outfile", "o.%q"), ("--output", "xml"):
            job = run(option, value, "true", text=True)
            self.assertEqual(job.returncode, 2)
            self.assertIn(value[-2:], job.stderr)


class Signals(unittest.TestCase):
    TRAPS = "trap 'echo got it; exit 0' {}; echo ready; while :; do sleep 0.02; done"

    def test_they_are_passed_on(self):
        for name in "USR1", "USR2", "TERM", "HUP":
            with start("-n", "2", "sh", "-c", self.TRAPS.format(name)) as job:
                read_until(job.stdout.fileno(), b"ready\nready\n")
                job.send_signal(signal.Signals["SIG" + name])
                self.assertEqual((job.stdout.read(), job.wait()), (b"got it\n" * 2, 0))

    def test_one_ends_a_rank_that_is_stopped(self):
        with start("sh", "-c", "echo $$; kill -STOP $$; sleep 60", stderr=PIPE) as job:
            state = Path(f"/proc/{int(job.stdout.readline())}/status")
            while "T (stopped)" not in state.read_text():
                subprocess.run(["sleep", "0.01"])
            job.terminate()
            self.assertEqual(job.wait(), 143)

    def test_a_second_one_kills_ranks_that_ignore_the_first(self):
        with start("sh", "-c", "trap '' TERM; echo ready; sleep 60", stderr=PIPE) as job:
            read_until(job.stdout.fileno(), b"ready\n")
            while job.poll() is None:
                job.terminate()
                subprocess.run(["sleep", "0.1"])
            self.assertEqual(job.returncode, 143)
            self.assertIn(b"second signal", job.stderr.read())


unittest.main()
