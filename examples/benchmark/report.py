"""The table and the chart of a benchmark's timings."""

from html import escape
from itertools import groupby

from harness import Timing

WIDTH, ROW, BARS_START, LONGEST_BAR = 860, 20, 380, 320
OURS, PEERS = "#1f6fb2", "#9aa3ab"


def table(timings: list[Timing]) -> str:
    lines = ["| suite | workload | program | seconds | rate | MB |", "| --- | --- | --- | ---: | ---: | ---: |"]
    for t in timings:
        cells = [t.suite, t.workload, t.program, f"{t.seconds:.2f}", f"{t.rate:.4g} {t.unit}", f"{t.megabytes:.0f}"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def chart(timings: list[Timing]) -> str:
    """Bars of rates. Those of one suite and one unit share a scale."""
    parts: list[str] = []
    y = 0

    def text(x: float, words: str, style: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y}"{style}>{escape(words)}</text>')

    for suite, in_suite in groupby(timings, lambda timing: timing.suite):
        y += 3 * ROW // 2
        text(10, f"{suite} (longer is faster)", ' font-weight="bold"')
        for workload, in_workload in groupby(in_suite, lambda timing: timing.workload):
            y += ROW // 3
            for place, timing in enumerate(in_workload):
                y += ROW
                if place == 0:
                    text(10, workload)
                top = max(other.rate for other in timings if (other.suite, other.unit) == (suite, timing.unit))
                length = LONGEST_BAR * timing.rate / top
                colour = OURS if timing.program.startswith("seqsweep") else PEERS
                text(BARS_START - 8, timing.program, ' text-anchor="end"')
                parts.append(f'<rect x="{BARS_START}" y="{y - 12}" width="{length:.1f}" height="15" fill="{colour}"/>')
                text(BARS_START + length + 6, f"{timing.rate:.4g} {timing.unit}, {timing.seconds:.2f} s")
    size = f'width="{WIDTH}" height="{y + ROW}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
