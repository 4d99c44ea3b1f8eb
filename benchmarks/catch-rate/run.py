#!/usr/bin/env python3
"""Plants each fault in turn, and records the first case with which each tool catches it."""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ours import Opconform
from peer import Peer
from planted import Device, Fault

TOOLS = ["permissive", "cpu-profile", "test-backend-ops"]
MISSED = "missed"

Row = dict[str, str]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results", type=Path, help="a TSV file; what it holds is not run again"
    )
    parser.add_argument(
        "--opconform", default="target/debug/opconform", metavar="PROGRAM"
    )
    parser.add_argument(
        "--cases", metavar="PATH", help="cases in place of opconform's library"
    )
    parser.add_argument(
        "--faults", default="", metavar="REGEX", help="of the faults' names"
    )
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument(
        "--again", choices=["missed", "all"], help="repeat these results"
    )
    return parser.parse_args()


def read(path: Path) -> dict[str, Row]:
    lines = path.read_text().splitlines() if path.exists() else []
    return {row["fault"]: row for row in csv.DictReader(lines, delimiter="\t")}


def write(path: Path, rows: dict[str, Row]) -> None:
    with path.open("w") as file:
        columns = ["fault", "kind", "op", *TOOLS]
        writer = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows.values())


def print_table(rows: list[Row], tools: list[str]) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        caught = [tool for tool in tools if row[tool] != MISSED]
        counts.update(
            (kind, key) for kind in (row["kind"], "All") for key in ["Faults", *caught]
        )
    columns = ["Faults", *tools]
    print("| Kind |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for kind in [*dict.fromkeys(row["kind"] for row in rows), "All"]:
        print(f"| {kind} |", " | ".join(str(counts[kind, key]) for key in columns), "|")


def main() -> None:
    options = arguments()
    device = Device()
    ours = Opconform(
        options.opconform, device, ["--cases", options.cases] if options.cases else []
    )
    cpu_precision = ours.cpu_precision()
    catchers: dict[str, Callable[[Fault], str | None]] = {
        "permissive": lambda fault: ours.catch(fault, []),
        "cpu-profile": lambda fault: ours.catch(fault, cpu_precision),
        "test-backend-ops": Peer(device).catch,
    }
    faults = [
        fault for fault in device.faults() if re.search(options.faults, fault.name)
    ]
    if not faults:
        raise SystemExit(f"no fault's name matches {options.faults}")
    rows = read(options.results)
    for fault in faults:
        row = rows.setdefault(fault.name, {})
        row.update(fault=fault.name, kind=fault.kind, op=fault.op)
        for tool in options.tools:
            if row.get(tool) and options.again not in ("all", row[tool]):
                continue
            # The CPU's profile is the stricter, so it catches whatever the permissive one does.
            if tool == "cpu-profile" and row.get("permissive", "") not in ("", MISSED):
                row[tool] = "the same"
                continue
            row[tool] = catchers[tool](fault) or MISSED
            print(f"{fault.name}, {tool}: {row[tool]}", flush=True)
            write(options.results, rows)
    write(options.results, rows)
    print_table([rows[fault.name] for fault in faults], options.tools)


if __name__ == "__main__":
    main()
