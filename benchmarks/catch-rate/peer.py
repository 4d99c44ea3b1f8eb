"""Looks for a case of test-backend-ops that fails only with a fault."""

import functools
import re
from collections import defaultdict

from planted import DEVICE, Device, Fault, started

CASE = re.compile(r"  ([A-Z][A-Z0-9_]*\(.*\)): ")
# An argument holds at most 128 KiB.
BATCH = 200


class Peer:
    def __init__(self, device: Device) -> None:
        self.command = [
            "stdbuf",
            "-oL",
            str(device.folder / "test-backend-ops"),
            "-b",
            DEVICE,
        ]
        self.plugin = str(device.plugin)

    def catch(self, fault: Fault) -> str | None:
        cases = self.triggering[fault.name]
        while cases:
            batch = cases[:BATCH]
            failed = self.first_failure(batch, PLANTED_FAULT=fault.name)
            if failed and not self.first_failure([failed]):
                return failed
            cases = cases[batch.index(failed) + 1 if failed else BATCH :]
        return None

    @functools.cached_property
    def triggering(self) -> dict[str, list[str]]:
        """For each fault, the cases of the whole suite with a node that triggers it, in order."""
        cases: dict[str, dict[str, None]] = defaultdict(dict)
        triggered = []
        with started(
            self.command, GGML_BACKEND_PATH=self.plugin, PLANTED_SURVEY="1"
        ) as (lines, _):
            for line in lines:
                if line.startswith("triggers "):
                    triggered.append(line.split()[1])
                elif case := CASE.match(line):
                    for name in triggered:
                        cases[name][case[1]] = None
                    triggered = []
        if not cases:
            raise RuntimeError(f"test-backend-ops did not use {self.plugin}")
        return defaultdict(list, {name: list(found) for name, found in cases.items()})

    def first_failure(self, cases: list[str], **variables: str) -> str | None:
        waiting = dict.fromkeys(cases)
        command = [*self.command, "-o", ",".join(cases)]
        with started(command, GGML_BACKEND_PATH=self.plugin, **variables) as (
            lines,
            process,
        ):
            for line in lines:
                if case := CASE.search(line):
                    if "FAIL" in line[case.end() :]:
                        return case[1]
                    waiting.pop(case[1], None)
            if process.wait() < 0:
                return next(iter(waiting), cases[-1])
        if waiting:
            raise RuntimeError(f"test-backend-ops did not run {next(iter(waiting))}")
        return None
