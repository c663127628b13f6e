"""What is timed: the patterns, and the sizes of each."""

import re
from typing import NamedTuple

UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}
LARGEST = 64 << 20
LARGEST_ODD = 8 << 20  # Beyond the caches they show nothing new, and take long.
LARGEST_THREADED = 1 << 10
DOUBLE = 8
THREADED = "-mt"
PATTERNS = {
    "pingpong": "one way",
    "used": "ping-pong with every byte written and read",
    "stream": "each message of a window of up to 64",
    "allreduce": "a sum of doubles; of bytes below 8",
    "bcast": "the ranks take turns as root",
    "alltoall": "the size is that of one block",
    "alltoall-used": "the same with every byte written and read",
    "pingpong" + THREADED: "under MPI_THREAD_MULTIPLE",
    "stream" + THREADED: "under MPI_THREAD_MULTIPLE",
}


class Point(NamedTuple):
    pattern: str
    size: int

    @property
    def is_threaded(self) -> bool:
        return self.pattern.endswith(THREADED)

    @property
    def is_odd(self) -> bool:
        return self.size.bit_count() > 1

    def offsets(self, when_odd: tuple[int, int]) -> list[int]:
        """Of the send and the receive buffer in their pages. Odd sizes are misaligned too."""
        unit = DOUBLE if self.pattern == "allreduce" else 1
        return [offset + -offset % unit if self.is_odd else 0 for offset in when_odd]

    def __str__(self) -> str:
        return f"{self.pattern} {size_text(self.size)}"


def size_text(size: int) -> str:
    unit = next(unit for unit in reversed(UNITS) if size % UNITS[unit] == 0)
    return f"{size // UNITS[unit]}{unit}"


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+)([km]?)", text.lower())
    size = int(match[1]) * UNITS[match[2]] if match else 0
    if not 1 <= size <= LARGEST:
        raise ValueError(f"'{text}' is not a size from 1 to {size_text(LARGEST)}")
    return size


def parse_sizes(text: str) -> list[int]:
    """Sizes and ranges. A range has the powers of two, and odd sizes between them."""
    ladder = [1 << power for power in range(LARGEST.bit_length())]
    ladder += [size * 3 // 2 | 1 for size in ladder[1:] if size < LARGEST_ODD]
    sizes = set()
    for item in text.split(","):
        low, dash, high = item.partition("-")
        if dash:
            sizes |= {size for size in ladder if parse_size(low) <= size <= parse_size(high)}
        else:
            sizes.add(parse_size(item))
    return sorted(sizes)


def points_of(pattern: str, sizes: list[int]) -> list[Point]:
    if pattern == "allreduce":
        sizes = sorted({size if size < DOUBLE else whole_doubles(size) for size in sizes})
    elif pattern.endswith(THREADED):
        sizes = [size for size in sizes if size <= LARGEST_THREADED]
    return [Point(pattern, size) for size in sizes]


def whole_doubles(size: int) -> int:
    """An odd size becomes an odd number of doubles."""
    return size if size % DOUBLE == 0 else (size // DOUBLE | 1) * DOUBLE
