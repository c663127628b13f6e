"""The commands that compile and run each case."""

import os
import shlex
import subprocess
import sys

from .cases import LAYOUTS, TESTS
from .schedule import Task

SOURCE = TESTS.parent
COMPILERS = {"mpich": "mpicc", "standard": "mpicc_abi"}
CFLAGS = "-std=c11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Wshadow -Werror -pthread".split()


class Plan:
    """`tasks` has all that a run does, in order, and `cases` has the case of those that run one."""

    def __init__(self, cases, prefix, folder, logs, patience):
        self.prefix, self.folder, self.logs, self.patience = prefix, folder, logs, patience
        self.tasks, self.cases, self.builds = [], {}, {}
        self.recording_flags = ""
        if any("last" in case.options for case in cases):
            self.record_calls()
        # Those that may take longest start first, so that none runs by itself at the end.
        for case in sorted(cases, key=lambda case: ("last" in case.options,
                                                    "alone" in case.options, -case.timeout)):
            task = self.task_for(case)
            self.tasks.append(task)
            self.cases[task] = case

    def record_calls(self):
        """Has the cases' programs note in $CALLS which MPI functions they call."""
        auditor = self.folder / "calls.so"
        subprocess.run([*shlex.split(os.environ.get("CC", "cc")), *CFLAGS, "-shared", "-fPIC",
                        f'-DFOLDER="{self.folder}"', TESTS / "support/calls.c", "-o", auditor],
                       check=True)
        for facts in (library.stat() for library in self.prefix.glob("lib/libmpi*.so")):
            (self.folder / f"{facts.st_dev}-{facts.st_ino}.calls").write_bytes(bytes(1 << 20))
        os.environ["CALLS"] = str(self.folder)
        self.recording_flags = f" -Wl,--audit={auditor},-z,lazy"

    def link_flags(self, case):
        is_recorded = case.path.suffix == ".c" or "recorded" in case.options
        return os.environ.get("TEST_LDFLAGS", "") + self.recording_flags * is_recorded

    def build(self, product, command, needs=None):
        """The task that makes the product, which all the cases that need it share."""
        if product not in self.builds:
            log = self.folder / f"{product.name}.log"
            self.builds[product] = Task(command, 600 * self.patience, log, needs=needs)
            self.tasks.append(self.builds[product])
        return self.builds[product]

    def compiler(self, case):
        """Its path, and the task that makes it: Sluice has none for Open MPI's ABI."""
        if case.abi in COMPILERS:
            return self.prefix / "bin" / COMPILERS[case.abi], None
        command = [sys.executable, TESTS / "support/openmpi_mpicc.py", self.prefix, self.folder]
        return self.folder / "mpicc", self.build(self.folder / "mpicc", command)

    def program(self, case):
        """Its path, and the task that compiles it."""
        compiler, needs = self.compiler(case)
        program = self.folder / f"{case.path.parent.name}-{case.path.stem}-{case.abi}"
        command = [compiler, *CFLAGS, f"-I{TESTS}", case.path, *case.listed("flags")]
        if "sources" in case.options:
            command += [f"-I{SOURCE}/src"]
            command += [SOURCE / "src" / name for name in case.listed("sources")]
        command += ["-lm", *shlex.split(self.link_flags(case))]
        if program in self.builds and self.builds[program].command[:-2] != command:
            program = program.with_name(f"{program.name}-{case.number}")
        return program, self.build(program, [*command, "-o", program], needs)

    def environment(self, case):
        return {
            "UCX_NET_DEVICES": "lo", "UCX_TLS": "tcp,self", **os.environ, **LAYOUTS[case.layout],
            "PREFIX": str(self.prefix), "SOURCE": str(SOURCE), "RANKS": str(case.ranks),
            "MPICC": str(self.compiler(case)[0]), "MPIEXEC": str(self.prefix / "bin/mpiexec"),
            "TEST_LDFLAGS": self.link_flags(case), "INSIDE_TEST_RUN": "1",
            **dict(setting.split("=", 1) for setting in case.listed("env")),
        }

    def task_for(self, case):
        if case.path.suffix == ".c":
            program, needs = self.program(case)
            launcher = [self.prefix / "bin/mpiexec", "-n", str(case.ranks)] if case.ranks else []
            command = [*launcher, program]
        else:
            interpreter = ["bash"] if case.path.suffix == ".sh" else [sys.executable, "-B"]
            command, needs = [*interpreter, case.path], self.compiler(case)[1]
        return Task([*command, *case.listed("args")], case.timeout * self.patience,
                    self.logs / case.log_name, self.environment(case), needs,
                    is_alone=bool(case.options.keys() & {"alone", "last"}), heading=f"{case}\n")
