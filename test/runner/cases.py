"""The cases that the tests' "test:" lines ask for, and the choice of them that a run makes."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
LIBRARIES = {"mpich": "libmpi.so.12", "standard": "libmpi_abi.so.1",
             "openmpi": "sluice/openmpi/libmpi.so.40"}
LAYOUTS = {
    "shm": {},
    "ucx": {"SLUICE_CHANNELS": "ucx"},
    "mixed": {"SLUICE_PRETEND_NODES": "2"},
}
# The device is the same under all ABIs, so only the first one need meet every layout.
WAYS = [("mpich", "shm"), ("standard", "shm"), ("mpich", "ucx"), ("mpich", "mixed"),
        ("standard", "mixed"), ("openmpi", "shm")]


@dataclass
class Case:
    path: Path
    number: int  # of its line among the file's "test:" lines
    options: dict
    abi: str
    layout: str
    ranks: int

    def __str__(self):
        words = [str(self.path.relative_to(TESTS)), self.abi, self.layout]
        words += [f"ranks={self.ranks}"] if self.ranks else []
        words += [self.options[key] for key in ("env", "args") if key in self.options]
        return " ".join(words)

    def listed(self, key):
        return [item for item in self.options.get(key, "").split(",") if item]

    @property
    def timeout(self):
        return float(self.options.get("timeout", 60))

    @property
    def log_name(self):
        return (f"{self.path.relative_to(TESTS)}-{self.number}-{self.abi}-{self.layout}"
                f"-{self.ranks}.log")


def directives(path):
    for line in re.findall(r"^(?://|#) test:(.*)$", path.read_text(), re.M):
        yield dict((word.split("=", 1) + [""])[:2] for word in shlex.split(line))


def cases_of(path, number, options, ways):
    """They follow from the line alone, so every run on every machine has the same."""
    is_program = path.suffix == ".c" and "sources" not in options
    abis = options.get("abis", "mpich,standard" if is_program else "mpich").split(",")
    counts = [int(count) for count in options.get("ranks", "0").split(",")]
    layouts = options.get("layouts", "shm,ucx,mixed" if is_program else "shm").split(",")
    for ranks in counts:
        # Open MPI's ABI differs only in its handles and constants, which one plain run shows.
        is_plain = is_program and not options.keys() & {"abis", "env", "slow"}
        third = ["openmpi"] if is_plain and ranks == counts[len(counts) // 2] else []
        for abi, layout in ways:
            is_moot = is_program and ranks <= 1 and layout != "shm" and "layouts" not in options
            if abi in abis + third and layout in layouts and not is_moot:
                yield Case(path, number, options, abi, layout, ranks)


def is_partial(arguments):
    return (arguments.quick or arguments.sanitized or arguments.check or arguments.skip
            or all(arguments.patterns)
            or set(arguments.layouts.split(",")) != set(LAYOUTS)
            or set(arguments.abis.split(",")) != set(LIBRARIES) or arguments.ranks < sys.maxsize)


def is_chosen(name, options, arguments):
    left_out = ["slow"] * arguments.quick + ["slow", "unsanitized"] * arguments.sanitized
    left_out += ["last"] if is_partial(arguments) else []
    return (any(pattern in name for pattern in arguments.patterns)
            and not any(name.startswith(folder) for folder in arguments.skip)
            and not any(mark in options for mark in left_out))


def under_check(path, lines):
    """The lines of a program as they run under --check, without the checks that it would fail."""
    for options in lines:
        is_left_out = options.keys() & {"sources", "unchecked"} or options.get("wrong") == ""
        if path.suffix == ".c" and not is_left_out:
            skipped = options.get("wrong", "").replace(",", "+")
            settings = [options.get("env"), f"SLUICE_CHECK=1,SLUICE_CHECK_SKIP=leaks+{skipped}"]
            yield options | {"env": ",".join(filter(None, settings))}


def find_cases(arguments):
    ways = [(abi, layout) for abi, layout in WAYS
            if (arguments.prefix / "lib" / LIBRARIES[abi]).exists()
            and (layout == "shm" or (arguments.prefix / "lib/sluice/ucx.so").exists())
            and layout in arguments.layouts.split(",") and abi in arguments.abis.split(",")]
    for path in sorted(TESTS.glob("*/**/*")):
        name = str(path.relative_to(TESTS))
        lines = directives(path) if path.suffix in (".c", ".sh", ".py") else ()
        for number, options in enumerate(under_check(path, lines) if arguments.check else lines, 1):
            if is_chosen(f"{name} {options.get('env', '')}", options, arguments):
                cases = cases_of(path, number, options, ways[:1] if arguments.quick else ways)
                yield from (case for case in cases if case.ranks <= arguments.ranks)
