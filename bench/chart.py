"""Draws the first table of docs/performance.md: python3 -m bench.chart > docs/images/speed.svg"""

import math
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
WIDTH, MARGIN, ROW_HEIGHT = 700, 20, 24
BARS_START, BARS_WIDTH, FIGURES_START = 190, 330, 590

# With a background of its own, it is readable on a page whose theme is not the system's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 } line { stroke: #1f2328; stroke-dasharray: 2 2 }
.strong { font-weight: 600 } .faint { fill: #59636e } .ground { fill: #f6f8fa } .bar { fill: #2f6fde }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } line { stroke: #e6edf3 }
  .faint { fill: #9aa4af } .ground { fill: #161b22 } .bar { fill: #4c8dff }
}
"""


@dataclass(frozen=True)
class Bar:
    label: str
    gain: float
    figure: str


def read_workloads(page: str) -> dict[str, list[Bar]]:
    """A row without a ratio names a workload. Of a cell with several figures, the first counts."""
    table = re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE)[0]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    workloads: dict[str, list[Bar]] = {}
    for row in rows:
        ratio = re.match(r"([\d.]+)(\N{MULTIPLICATION SIGN})?", row[header.index("Ratio")])
        if not ratio:
            bars = workloads[row[0].replace("*", "")] = []
            continue
        is_speed = bool(ratio[2])
        label = re.split(r":| of ", row[0])[0] if is_speed else "Size on disk"
        gain = float(ratio[1]) if is_speed else 1 / float(ratio[1])
        bars.append(Bar(label, gain, row[header.index("cubit")].split(", ")[0]))
    return workloads


def text(x: float, y: int, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" class="{style}">{escape(content)}</text>'


def draw(workloads: dict[str, list[Bar]]) -> str:
    unit = BARS_WIDTH / math.ceil(max(bar.gain for bars in workloads.values() for bar in bars))
    title = "Times as fast, or as small, as the better of DuckDB and ClickHouse with rollup tables"
    y = MARGIN + 12
    parts = [text(MARGIN, y, title, "strong")]
    for workload, bars in workloads.items():
        y += ROW_HEIGHT + 10
        parts += [text(MARGIN, y, workload, "strong"), text(FIGURES_START, y, "cubit", "faint")]
        top = y + 6
        for bar in bars:
            y += ROW_HEIGHT
            width = bar.gain * unit
            parts += [
                text(MARGIN, y, bar.label),
                f'<rect x="{BARS_START}" y="{y - 13}" width="{width:.0f}" height="17" rx="2" class="bar"/>',
                text(
                    BARS_START + max(width, unit) + 8, y, f"{bar.gain:.1f}\N{MULTIPLICATION SIGN}", "strong"
                ),
                text(FIGURES_START, y, bar.figure, "faint"),
            ]
        peer = f"{BARS_START + unit:.0f}"
        parts.append(f'<line x1="{peer}" x2="{peer}" y1="{top}" y2="{y + 10}"/>')
    y += ROW_HEIGHT
    parts.append(text(BARS_START + unit - 26, y, "the peer", "faint"))
    height = y + MARGIN - 4
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}">',
            f"<title>{title}</title><style>{STYLE}</style>",
            f'<rect width="{WIDTH}" height="{height}" rx="8" class="ground"/>',
            *parts,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    print(draw(read_workloads(PAGE.read_text(encoding="utf-8"))))
