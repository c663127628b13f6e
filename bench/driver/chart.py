"""Draws latency and bandwidth against message size, as SVG."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from statistics import median

from .libraries import SLUICE, TUNED
from .points import Point
from .samples import Samples, by_distance, distances, median_time

WIDTH, LEGEND_HEIGHT, ROW_HEIGHT = 900, 35, 340
PLOT_WIDTH, PLOT_HEIGHT, TOP = 360, 240, 60
# Colours that the colour-blind can tell apart. The last is drawn on top.
STYLES = {
    "mpich" + TUNED: ("MPICH, tuned", "#e69f00"),
    "mpich": ("MPICH", "#e69f00"),
    "openmpi" + TUNED: ("Open MPI, tuned", "#009e73"),
    "openmpi": ("Open MPI", "#009e73"),
    SLUICE: ("Sluice", "#0050b0"),
}

Curves = dict[str, list[tuple[float, float]]]


@dataclass
class Axis:
    ticks: dict[float, str]
    scale: Callable[[float], float]

    def fraction(self, value: float) -> float:
        low, high = self.scale(min(self.ticks)), self.scale(max(self.ticks))
        return (self.scale(value) - low) / (high - low)


def size_axis(sizes: list[float]) -> Axis:
    low = int(math.log2(min(sizes)))
    high = max(math.ceil(math.log2(max(sizes))), low + 1)
    step = math.ceil((high - low) / 7)
    powers = [*range(low, high - step // 2, step), high]
    return Axis({2**p: f"{2 ** (p % 10)} {('B', 'KiB', 'MiB')[p // 10]}" for p in powers}, math.log)


def time_axis(times: list[float]) -> Axis:
    powers = range(int(math.log10(min(times))), int(math.log10(max(times))) + 2)
    units = ("ns", "µs", "ms", "s")
    return Axis({10**p: f"{10 ** (p % 3)} {units[p // 3]}" for p in powers}, math.log)


def rate_axis(rates: list[float]) -> Axis:
    unit = 10 ** math.floor(math.log10(max(rates) / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if max(rates) <= 6 * unit * factor)
    return Axis({i * step: f"{i * step:g}" for i in range(int(max(rates) / step) + 2)}, float)


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def line(corners: list[tuple[float, float]], style: str = 'stroke="#ddd"') -> str:
    points = " ".join(f"{x:.0f},{y:.1f}" for x, y in corners)
    return f'<polyline points="{points}" fill="none" stroke-linejoin="round" {style}/>'


def style_of(name: str) -> str:
    dashes = ' stroke-dasharray="4 3"' if name.endswith(TUNED) else ""
    return f'stroke="{STYLES[name][1]}" stroke-width="{2.5 if name == SLUICE else 1.5}"{dashes}'


def panel(left: int, title: str, curves: Curves,
          axis_for: Callable[[list[float]], Axis]) -> Iterator[str]:
    if not curves:
        return
    across = size_axis([size for curve in curves.values() for size, _ in curve])
    up = axis_for([value for curve in curves.values() for _, value in curve])
    bottom = TOP + PLOT_HEIGHT

    def x(size: float) -> float:
        return left + PLOT_WIDTH * across.fraction(size)

    def y(value: float) -> float:
        return bottom - PLOT_HEIGHT * up.fraction(value)

    yield text(left + PLOT_WIDTH / 2, TOP - 12, title)
    for size, label in across.ticks.items():
        yield line([(x(size), TOP), (x(size), bottom)]) + text(x(size), bottom + 18, label)
    for value, label in up.ticks.items():
        yield line([(left, y(value)), (left + PLOT_WIDTH, y(value))])
        yield text(left - 6, y(value) + 4, label, "end")
    for name, curve in curves.items():
        yield line([(x(size), y(value)) for size, value in curve], style_of(name))


def legend(names: list[str]) -> Iterator[str]:
    for place, name in enumerate(reversed(names)):
        left = 65 + 165 * place
        yield line([(left, 20), (left + 28, 20)], style_of(name))
        yield text(left + 34, 24, STYLES[name][0], "start")


def curves_of(samples: Samples, pattern: str, value: Callable[[Point, float], float]) -> Curves:
    curves: Curves = {
        name: [(point.size, value(point, median_time(row[name])))
               for point, row in samples.items()
               if point.pattern == pattern and not point.is_odd and name in row]
        for name in STYLES}
    return {name: curve for name, curve in curves.items() if curve}


def row(place: int, samples: Samples) -> Iterator[str]:
    latency = curves_of(samples, "pingpong", lambda _, time: time)
    bandwidth = curves_of(samples, "stream", lambda point, time: point.size / time)
    distance = median(distances(samples))
    yield f'<g transform="translate(0 {LEGEND_HEIGHT + place * ROW_HEIGHT})">'
    yield text(WIDTH / 2, 22, f"Two ranks, while a cache line crossed between their CPUs in "
               f"{distance:.0f} ns", more=' font-size="14" font-weight="bold"')
    yield from panel(65, "ping-pong, one way (lower is better)", latency, time_axis)
    yield from panel(505, "streaming, GB/s (higher is better)", bandwidth, rate_axis)
    yield "</g>"


def chart(samples: Samples) -> str:
    """Shows the powers of two. If the CPUs moved, near and far each get a row."""
    parts = [part for part in by_distance(samples).values() if distances(part)] or [samples]
    height = LEGEND_HEIGHT + len(parts) * ROW_HEIGHT
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'height="{height}" font-family="sans-serif" font-size="12" fill="#222">',
        "<title>Latency and bandwidth against message size</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        *legend([name for name in STYLES if any(name in each for each in samples.values())]),
        *(element for place, part in enumerate(parts) for element in row(place, part)),
        "</svg>\n"])
