"""What is timed: the operations, and the sizes and rank counts of each."""

import ctypes
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}
DOUBLE = 8
MIB = 1 << 20
EACH_RANK = 0
ANY = range(2, 1 << 20)
START = "start"


class Operation(NamedTuple):
    kind: str
    name: str
    order: str  # a kernel of bench/program, and its options
    blocks: int = 1  # how many a buffer holds, or EACH_RANK
    per_step: int = 1  # a step's time is divided by this
    ranks: range = ANY
    fixed: int = 0  # the kernel gets this size, whichever are asked for
    room: int = 64 * MIB  # for all ranks' send buffers together; larger points are left out
    mode: str = "plain"  # of the job: plain, multiple (the thread level), threads (two), tcp, gpu


def family(kind: str, *rows: tuple[str, str], **common: int | str | range) -> list[Operation]:
    return [Operation(kind, name, order, **common) for name, order in rows]  # type: ignore


def both_forms(*rows: tuple[str, str], **common: int) -> list[Operation]:
    return (family("collective", *rows, **common)
            + family("nonblocking", *((f"i{name}", f"{order} nonblocking") for name, order in rows),
                     **common))


def plain(*names: str) -> list[tuple[str, str]]:
    """Those whose name is their order."""
    return [(name, name.replace("-", " ")) for name in names]


WINDOWS = {"create": "", "allocate": "allocate", "shared": "shared", "dynamic": "dynamic"}
EPOCHS = {"fence": "", "pscw": "pscw", "lock": "lock", "flush": "flush"}
TWO, FEW = range(2, 3), range(1, 9)
ROOTED = 256 * MIB  # Only the root's blocks move, so they take less time.


def one_sided(kernel: str, windows: str, epochs: str, fixed: int = 0) -> list[Operation]:
    rows = [(f"{kernel}-{window}-{epoch}", f"{kernel} {WINDOWS[window]} {EPOCHS[epoch]}")
            for window in windows.split() for epoch in epochs.split()]
    return family("window", *rows, blocks=2, fixed=fixed, room=2 * 64 * MIB)


def on_gpu(*rows: tuple[str, str], **common: int) -> list[Operation]:
    return family("gpu", *((f"gpu-{name}", order) for name, order in rows), ranks=TWO, mode="gpu",
                  room=128 * MIB, **common)


OPERATIONS = sorted([
    *family("message", *plain("pingpong", "pingpong-unchanged", "pingpong-alloc_mem",
                              "pingpong-persistent", "pingpong-synchronous"), per_step=2),
    Operation("message", "stream", "stream", blocks=32, per_step=32),
    Operation("message", "reversed", "reversed", blocks=1024, per_step=1024, fixed=DOUBLE),
    Operation("message", "overlap", "overlap", ranks=TWO),
    Operation("message", "sendrecv", "sendrecv"),
    *family("message", *plain("halo", "halo-polling"), blocks=2),
    *family("probing", *plain("probe", "wildcard"), ("iprobe", "probe polling"),
            ("mprobe", "probe matched")),
    *family("datatype", ("vector", "typed"), ("subarray", "typed subarray"),
            ("indexed", "typed indexed"), ("struct", "typed structure"), blocks=3),
    *both_forms(*plain("barrier"), fixed=DOUBLE),
    *both_forms(*plain("bcast", "reduce", "allreduce", "scan", "exscan")),
    *both_forms(*plain("gather", "scatter"), ("gatherv", "gather v"), ("scatterv", "scatter v"),
                blocks=EACH_RANK, room=ROOTED),
    *both_forms(*plain("allgather", "alltoall"), ("allgatherv", "allgather v"),
                ("alltoallv", "alltoall v"), ("alltoallw", "alltoall w"),
                ("reduce_scatter", "reduce_scatter v"), ("reduce_scatter_block", "reduce_scatter"),
                blocks=EACH_RANK),
    *both_forms(*((f"neighbor_{name}{form}", f"{name} neighbor {form}") for name, form in [
        ("allgather", ""), ("allgather", "v"), ("alltoall", ""), ("alltoall", "v"),
        ("alltoall", "w")]), blocks=4),
    *family("collective", *plain("bcast-fixed_root", "reduce-fixed_root", "allreduce-in_place")),
    *family("collective", *plain("gather-fixed_root", "scatter-fixed_root"), blocks=EACH_RANK,
            room=ROOTED),
    *family("collective", *plain("alltoall-unchanged"), blocks=EACH_RANK),
    *family("collective", *plain("comm_dup", "comm_split"), fixed=DOUBLE),
    *family("nonblocking", *plain("bcast-persistent", "allreduce-persistent")),
    *family("nonblocking", *plain("alltoall-persistent"), blocks=EACH_RANK),
    Operation("nonblocking", "iallreduce-many", "many_sums", blocks=100, per_step=100,
              room=8 * MIB),
    *one_sided("put", " ".join(WINDOWS), " ".join(EPOCHS)),
    *one_sided("get", "create allocate", "fence"),
    *one_sided("accumulate", "create allocate", "fence lock flush"),
    *one_sided("fetch_and_op", "create allocate", "lock flush", DOUBLE),
    *one_sided("compare_and_swap", "create allocate", "flush", DOUBLE),
    Operation("threads", "pingpong-multiple", "pingpong", per_step=2, ranks=TWO, mode="multiple"),
    Operation("threads", "one-thread", "halo", 8, 8, FEW, mode="multiple"),
    Operation("threads", "two-threads-own", "halo threads own_comms", 16, 16, FEW, mode="threads"),
    Operation("threads", "two-threads-shared", "halo threads", 16, 16, FEW, mode="threads"),
    *family("tcp", ("tcp-pingpong", "pingpong"), ("tcp-persistent", "pingpong persistent"),
            per_step=2, ranks=TWO, mode="tcp"),
    Operation("tcp", "tcp-stream", "stream", 32, 32, TWO, mode="tcp"),
    *(Operation("io", f"{order.replace(' ', '-')}-{side}", order, ranks=TWO, fixed=side * DOUBLE)
      for order in ("write flushed", "write", "read") for side in (8, 64, 512)),
    *on_gpu(("pingpong", "gpu_pingpong"), ("mixed", "gpu_pingpong host"),
            ("fresh", "gpu_pingpong fresh"), ("host", "pingpong"), per_step=2),
    *on_gpu(("column", "gpu_pingpong column"), per_step=2, blocks=4),
    *on_gpu(("stream", "gpu_stream"), per_step=16, blocks=16),
    *on_gpu(("halo", "gpu_halo"), ("allreduce", "gpu_allreduce"), ("bcast", "gpu_bcast")),
    Operation("job", START, START, fixed=DOUBLE, mode=START),
    *family("application", *plain("cg", "transpose", "manager"), fixed=DOUBLE),
], key=lambda operation: operation.kind)
BY_NAME = {operation.name: operation for operation in OPERATIONS}


class Point(NamedTuple):
    name: str
    ranks: int
    size: int  # of one block; 0 for an operation of fixed size

    @property
    def operation(self) -> Operation:
        return BY_NAME[self.name]

    @property
    def blocks(self) -> int:
        return self.operation.blocks or self.ranks

    @property
    def room(self) -> int:
        """The bytes of each of a rank's two buffers."""
        return self.blocks * (self.size or self.operation.fixed)

    def __str__(self) -> str:
        size = f" of {size_text(self.size)}" if self.size else ""
        return f"{self.name}{size} at {self.ranks} ranks"


def size_text(size: int) -> str:
    unit = next(unit for unit in reversed(UNITS) if size % UNITS[unit] == 0)
    return f"{size // UNITS[unit]}{unit}" if size else "-"


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+)([km]?)", text.strip().lower())
    size = int(match[1]) * UNITS[match[2]] if match else 0
    if size == 0 or size % DOUBLE:
        raise ValueError(f"'{text}' is not a size in whole doubles, such as 8, 1000 or 4k")
    return size


def parse_sizes(text: str) -> list[int]:
    """Sizes and ranges. A range has the powers of two, and odd counts of doubles between them."""
    ladder = [DOUBLE << power for power in range(24)]
    ladder += [size * 3 // 2 | DOUBLE for size in ladder[1:]]
    sizes = set()
    for item in text.split(","):
        low, dash, high = item.partition("-")
        if dash:
            sizes |= {size for size in ladder if parse_size(low) <= size <= parse_size(high)}
        else:
            sizes.add(parse_size(item))
    return sorted(sizes)


def chosen_operations(patterns: list[str]) -> list[Operation]:
    def matches(operation: Operation, pattern: str) -> bool:
        return fnmatchcase(operation.name, pattern) or operation.kind == pattern

    for pattern in patterns:
        if not any(matches(operation, pattern) for operation in OPERATIONS):
            raise ValueError(f"'{pattern}' is no operation or kind; --list shows them")
    return [operation for operation in OPERATIONS
            if any(matches(operation, pattern) for pattern in patterns or ["*"])]


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def points_of(operations: list[Operation], ranks: list[int], sizes: list[int]) -> list[Point]:
    points = (Point(operation.name, count, size) for operation in operations
              for count in ranks if count in operation.ranks
              for size in ([0] if operation.fixed else sizes))
    return [point for point in points if point.room * point.ranks <= point.operation.room]
