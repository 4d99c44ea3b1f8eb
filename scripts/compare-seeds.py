#!/usr/bin/env python3
"""Runs a selection with several seeds, and prints the failures that the first seed did not have.

    scripts/compare-seeds.py 20 target/seeds opconform --ggml build/bin -b CPU

A real fault shows with nearly every seed, and a bound that is too tight with few. So once the first
seed's findings are traced, only what this prints is left to look at. Exits with 1 if it prints any.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Line = dict[str, Any]
# An op, and how it fails.
Kind = tuple[str, str]


def results(command: list[str], seed: int, folder: Path) -> list[Line]:
    """The lines of one seed's results. What the folder already holds is not run again."""
    path = folder / f"seed-{seed}.jsonl"
    options = ["--seed", str(seed), "--results", str(path), "--resume"]
    run = subprocess.run(
        command + options,
        check=False,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    if run.returncode not in (0, 1):
        sys.stderr.buffer.write(run.stderr)
        sys.exit(f"seed {seed} did not finish: exit code {run.returncode}")
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def kinds(lines: list[Line]) -> dict[Kind, str]:
    """Each kind of failure, with a case that shows it."""
    found: dict[Kind, str] = {}
    for line in lines:
        if line.get("status") not in (None, "pass", "skip"):
            symptom: str = line.get("symptom") or line["status"]
            found.setdefault((line["op"], symptom), line["id"])
        # A crash is never a matter of bounds, and its symptom already holds the message.
        elif (finding := line.get("finding")) and not finding["cause"].startswith(
            "crash"
        ):
            found[finding["op"], finding["cause"]] = finding["minimal"]
    return found


def main() -> None:
    """Reports progress on standard error, and the new kinds of failure on standard output."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("seeds", type=int, help="how many seeds, from 0 on")
    parser.add_argument("folder", type=Path, help="where the result files are kept")
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, help="opconform and its options"
    )
    arguments = parser.parse_args()
    if arguments.seeds < 2 or not arguments.command:
        parser.error("give at least 2 seeds, and a command")
    arguments.folder.mkdir(parents=True, exist_ok=True)

    cases: dict[Kind, dict[int, str]] = defaultdict(dict)
    for seed in range(arguments.seeds):
        lines = results(arguments.command, seed, arguments.folder)
        for kind, case in kinds(lines).items():
            cases[kind][seed] = case
        print(f"seed {seed}: {lines[-1]['counts']}", file=sys.stderr)

    new = {kind: by_seed for kind, by_seed in cases.items() if 0 not in by_seed}
    for (op, how), by_seed in sorted(new.items()):
        print(f"{op}: {how}\n  seeds {list(by_seed)}\n  {by_seed[min(by_seed)]}")
    sys.exit(1 if new else 0)


if __name__ == "__main__":
    main()
