"""Draws the leads as SVG: a row for each operation, and a column for each rank count and size."""

import math
from collections.abc import Iterator
from itertools import groupby
from statistics import geometric_mean

from .operations import OPERATIONS, Point, size_text

LEFT, TOP, CELL, ROW, GAP = 190, 66, 28, 13, 8
# Colours that the colour-blind can tell apart, at a lead of 1/4 and of 4. A tie is white.
BEHIND, AHEAD, FULL_LEAD = (230, 120, 20), (70, 140, 220), 4


def colour(lead: float) -> str:
    strength = min(abs(math.log(lead, FULL_LEAD)), 1)
    parts = (round(255 + (part - 255) * strength) for part in (AHEAD if lead > 1 else BEHIND))
    return "#" + bytes(parts).hex()


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}"{style and " " + style}>{words}</text>'


def cell(x: int, y: int, width: int, lead: float) -> str:
    return (f'<rect x="{x}" y="{y}" width="{width - 1}" height="{ROW - 1}" fill="{colour(lead)}"/>'
            + text(x + width / 2, y + ROW - 4, f"{lead:.{2 if lead < 1 else int(lead < 10)}f}"))


def row(name: str, y: int, lefts: dict[int, int], sizes: list[int],
        leads: dict[Point, float]) -> Iterator[str]:
    """An operation of fixed size has one wide cell."""
    yield text(LEFT - GAP, y + ROW - 4, name, 'text-anchor="end"')
    for ranks, left in lefts.items():
        if lead := leads.get(Point(name, ranks, 0)):
            yield cell(left, y, CELL * len(sizes), lead)
        for column, size in enumerate(sizes):
            if size and (lead := leads.get(Point(name, ranks, size))):
                yield cell(left + CELL * column, y, CELL, lead)


def chart(leads: dict[Point, float]) -> str:
    sizes = sorted({point.size for point in leads} - {0}) or [0]
    panel = CELL * len(sizes) + GAP
    lefts = {ranks: LEFT + panel * place
             for place, ranks in enumerate(sorted({point.ranks for point in leads}))}
    width, y, bold = max(LEFT + panel * len(lefts), 560), TOP, 'font-weight="bold"'
    title = ("The closest peer's time divided by Sluice's: geometric mean "
             f"{geometric_mean(leads.values()):.2f}")
    parts = [f"<title>{title}</title>", text(width / 2, 22, title, 'font-size="14"')]
    for ranks, left in lefts.items():
        parts.append(text(left + (panel - GAP) / 2, TOP - 18, f"{ranks} ranks", bold))
        parts += [text(left + CELL * (column + 0.5), TOP - 4, size_text(size))
                  for column, size in enumerate(sizes)]
    names = {point.name for point in leads}
    shown = (operation for operation in OPERATIONS if operation.name in names)
    for kind, operations in groupby(shown, lambda operation: operation.kind):
        parts.append(text(GAP, y + ROW - 4, kind, f'text-anchor="start" {bold}'))
        for operation in operations:
            parts += row(operation.name, y, lefts, sizes, leads)
            y += ROW
        y += GAP
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y}" width="{width}" '
        f'height="{y}" font-family="sans-serif" font-size="9" text-anchor="middle" fill="#222">',
        f'<rect width="{width}" height="{y}" fill="white"/>', *parts, "</svg>\n"])
