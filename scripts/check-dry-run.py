#!/usr/bin/env python3
"""Checks the results of a dry run: every kernel of a folder was sent and accepted, and none spills.

Needs spirv-dis.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Line = dict[str, Any]


def kernels(folder: Path) -> Iterator[str]:
    """Every entry point of the folder's modules, named as results name it."""
    for module in sorted(folder.glob("*.spv")):
        text = subprocess.run(
            ["spirv-dis", module], check=True, capture_output=True, text=True
        )
        for name in re.findall(r'OpEntryPoint Kernel \S+ "(.*?)"', text.stdout):
            yield f"{module.name}:{name}"


def figure(cases: list[Line], name: str) -> dict[str, int]:
    """The largest value of one of the compiler's figures, by kernel."""
    values: dict[str, int] = {}
    for case in cases:
        for counter, value in case.get("counters", {}).items():
            if match := re.fullmatch(f"kernel/(.*)/{name}", counter):
                values[match[1]] = max(value, values.get(match[1], 0))
    return values


def faults(header: Line, cases: list[Line], folder: Path) -> Iterator[str]:
    """Everything that is wrong."""
    if header["evidence"] != "compiled":
        yield f"the evidence is {header['evidence']}"
    if len(cases) != header["plan"]["cases"]:
        yield "the run is incomplete"
    others = [case for case in cases if case["status"] != "skip"]
    for (status, reason), count in Counter(
        (c["status"], c.get("reason")) for c in others
    ).items():
        yield f"{count} x {status}: {reason}"
    spills = figure(cases, "spill bytes")
    for kernel in kernels(folder):
        if kernel not in spills:
            yield f"no case sent {kernel}"
        elif spills[kernel]:
            yield f"{kernel} spills {spills[kernel]} bytes"


def main() -> None:
    """Prints a summary, and exits with the faults if there are any."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("kernels", type=Path)
    arguments = parser.parse_args()
    lines = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    if not lines:
        sys.exit("the run did not start")
    header, cases = lines[0], [line for line in lines if "status" in line]
    widths = Counter(figure(cases, "SIMD width").values())
    print(
        f"{header['description']}: {sum('claimed' in case for case in cases)} cases accepted;",
        ", ".join(
            f"{count} kernels at SIMD {width}"
            for width, count in sorted(widths.items())
        ),
    )
    sys.exit("\n".join(faults(header, cases, arguments.kernels)) or None)


if __name__ == "__main__":
    main()
