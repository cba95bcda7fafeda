"""Counts the instructions in the sweeps' hot loops, and fails if a GPU's have grown. Needs cuobjdump and nvdisasm."""

import re
import subprocess
import sys
from pathlib import Path

KERNELS = ["sweep_bound_queries_24_usual", "sweep_exact_queries_16_usual"]
LIMITS = {75: [760, 1110], 80: [520, 780], 89: [520, 780], 90: [335, 500], 100: [335, 500], 120: [520, 780]}


def hot_loop(architecture: int, kernel: str) -> int:
    """The instructions of a step that reports nothing: those of the shortest loop with most of the maxima."""
    command = ["cuobjdump", "-sass", "-arch", f"sm_{architecture}", "-fun", kernel]
    listing = subprocess.check_output([*command, str(Path(__file__).with_name("search.fatbin"))], text=True)
    code = re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?) ?;", listing)
    targets = {at: int(to[1], 16) // 16 for at, line in enumerate(code) if (to := re.search(r"BRA.* (0x\w+)", line))}
    maxima = [at for at, line in enumerate(code) if re.search("MNMX|HSET2", line)]
    loops = [range(start, end + 1) for end, start in targets.items() if start < end]
    loop = min((loop for loop in loops if 2 * sum(at in loop for at in maxima) > len(maxima)), key=len)
    at, count = loop.start, 0
    while at in loop:
        at, count = max(at + 1, targets.get(at, 0) if targets.get(at, 0) in loop else 0), count + 1
    return count


def main() -> None:
    too_long = []
    for architecture, limits in LIMITS.items():
        counts = [hot_loop(architecture, kernel) for kernel in KERNELS]
        print(f"sm_{architecture}: bound {counts[0]}, exact {counts[1]}")
        too_long += [architecture for count, limit in zip(counts, limits, strict=True) if count > limit]
    if too_long:
        sys.exit(f"a hot loop is past its limit for sm_{too_long[0]}")


if __name__ == "__main__":
    main()
