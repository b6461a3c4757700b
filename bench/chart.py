"""Draws docs/performance.svg from the table "Against other tools" in docs/performance.md."""

import math
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 280, 690, 62, 34
TICKS = 1, 2, 5, 10, 20, 50, 100, 200

# It paints its own background, since a page's theme need not be the system's.
STYLE = """
text { font-family: system-ui, sans-serif; font-size: 13px }
.strong { font-weight: 600 } .faint { font-size: 11px }
svg { fill: #1f2328 } .faint { fill: #59636e } .paper { fill: #fff }
.grid { fill: #d8dee4 } .bar { fill: #74aee3 }
@media (prefers-color-scheme: dark) {
  svg { fill: #e6edf3 } .faint { fill: #9198a1 } .paper { fill: #0d1117 }
  .grid { fill: #30363d } .bar { fill: #2f6fae }
}
"""


class Job(NamedTuple):
    name: str
    peer: str
    ratio: float


def read_jobs(page: str) -> Iterator[Job]:
    section = page.split("## Against other tools")[1].split("\n## ")[0]
    header, _, *rows = (
        [cell.strip(" *").replace("`", "") for cell in line.split("|")[1:]]
        for line in re.findall(r"^\|.*", section, re.MULTILINE)
    )
    ratio_column = header.index("Mean")
    peer = ""
    for cells in rows:
        peer = peer if cells[1] == "The same" else cells[1]
        yield Job(cells[0], peer, float(cells[ratio_column]))


def format_text(x: float, y: float, content: str, style: str = "", anchor: str = "start") -> str:
    attributes = f'x="{x:.0f}" y="{y + 4}" text-anchor="{anchor}"'
    return f'<text {attributes} class="{style}">{escape(content)}</text>'


def format_rectangle(x: float, y: float, width: float, height: float, style: str = "") -> str:
    attributes = f'x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}"'
    return f'<rect {attributes} class="{style}"/>'


def generate_shapes(jobs: list[Job], height: int) -> Iterator[str]:
    max_ratio = max(job.ratio for job in jobs)

    def get_x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(max(ratio, 1), max_ratio)

    yield format_rectangle(0, 0, WIDTH, height, "paper")
    yield format_text(LEFT, 20, "Times as fast as the peer, on a log scale", "strong")
    for tick in (tick for tick in TICKS if tick <= 1.1 * max_ratio):
        yield format_rectangle(get_x(tick), TOP - 6, 1, ROW * len(jobs) + 6, "grid")
        yield format_text(get_x(tick), TOP - 16, f"{tick}\u00d7", "faint", "middle")
    for row, job in enumerate(jobs):
        y = TOP + ROW * row + ROW // 2
        yield format_text(LEFT - 12, y - 7, job.name, anchor="end")
        yield format_text(LEFT - 12, y + 7, job.peer, "faint", "end")
        yield format_rectangle(LEFT, y - 8, get_x(job.ratio) - LEFT, 16, "bar")
        yield format_text(WIDTH - 14, y, f"{job.ratio:g}\u00d7", "strong", "end")


def format_chart(jobs: list[Job]) -> str:
    height = TOP + ROW * len(jobs) + 12
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n<style>{STYLE}</style>'
    return "\n".join([head, *generate_shapes(jobs, height), "</svg>\n"])


if __name__ == "__main__":
    jobs = list(read_jobs(PAGE.read_text("utf-8")))
    PAGE.with_suffix(".svg").write_text(format_chart(jobs), "utf-8")
