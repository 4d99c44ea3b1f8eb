"""Looks for a case of opconform's standard suite that fails only with a fault."""

import functools
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator

from planted import DEVICE, Device, Fault, started

FAILURES = ("fail", "crash", "timeout", "flaky")


class Opconform:
    def __init__(self, program: str, device: Device, options: list[str]) -> None:
        self.program = program
        self.options = options
        self.target = ["--ggml", str(device.folder), "-b", DEVICE, "--output", "jsonl"]
        self.target += ["--jobs", "1", "--shrink", "0"]
        self.controls: dict[str, bool] = {}

    def catch(self, fault: Fault, precision: list[str]) -> str | None:
        for names, variables in self.selections(fault):
            command = ["-o", ",".join(names), *self.options, *precision]
            for case in self.results(command, PLANTED_FAULT=fault.name, **variables):
                if self.is_due_to_fault(case, precision):
                    return case["id"]
        return None

    def cpu_precision(self) -> list[str]:
        """The options that judge the device as ggml's CPU backend is judged."""
        command = [
            self.program,
            *self.target[:2],
            "-b",
            "CPU",
            "--output",
            "jsonl",
            "-o",
            "NEG",
        ]
        with started(command) as (lines, _):
            precision = json.loads(next(lines))["profile"]["precision"]
        return [
            f"--precision={key}={str(value).lower()}"
            for key, value in precision.items()
        ]

    def selections(self, fault: Fault) -> Iterator[tuple[list[str], dict[str, str]]]:
        """The op's own cases, less those that do not trigger; then each graph that has the op."""
        if "+" in fault.op:
            graphs = set.intersection(*(self.graphs[op] for op in fault.op.split("+")))
        else:
            ops = fault.op.split("|")
            yield ops, {"PLANTED_FOCUS": "1"}
            graphs = set.intersection(*(self.graphs[op] for op in ops)) - set(ops)
        if graphs:
            yield sorted(graphs), {}

    @functools.cached_property
    def graphs(self) -> dict[str, set[str]]:
        """For each op, the names whose cases have it as a step."""
        graphs = defaultdict(set)
        listing = subprocess.check_output(
            [self.program, "list", *self.options], text=True
        )
        for case in listing.splitlines():
            for op in re.findall(r"=([A-Z][A-Z0-9_]*)\(", case):
                graphs[op].add(case.split()[0])
        return graphs

    def results(self, options: list[str], **variables: str) -> Iterator[dict[str, str]]:
        command = [self.program, *self.target, *options]
        with started(command, **variables) as (lines, process):
            yield from (
                record for record in map(json.loads, lines) if "status" in record
            )
            # 3 is for a run that skipped every case.
            if process.wait() not in (0, 1, 3):
                raise subprocess.CalledProcessError(process.returncode, command)

    def is_due_to_fault(self, case: dict[str, str], precision: list[str]) -> bool:
        # The device returns this status where the CPU backend asserts.
        if case["status"] not in FAILURES or "aborted" in case["reason"].lower():
            return False
        key = " ".join([case["id"], *precision])
        if key not in self.controls:
            control = self.results(["-o", case["id"], *precision])
            self.controls[key] = [result["status"] for result in control] == ["pass"]
        return self.controls[key]
