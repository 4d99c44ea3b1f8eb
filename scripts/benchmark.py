#!/usr/bin/env python3
"""Times opconform, and prints a Markdown table. Needs Linux, and nothing but Python 3.9.

`peer` runs test-backend-ops and opconform in turn, on one ggml build and the same cases.
`interfaces` times opconform's other commands. docs/speed.md gives the method.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import platform
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

# The ops and graphs of nearly every language model, and that of mixtures of experts.
OPS = (
    "ADD,ADD_RMS_NORM,CONT,CPY,FLASH_ATTN_EXT,GET_ROWS,MUL,MUL_MAT,MUL_MAT_ID,"
    "MUL_MAT_VEC_FUSION,RMS_NORM,RMS_NORM_MUL_ADD,RMS_NORM_MUL_ROPE,ROPE,ROPE_SET_ROWS,"
    "SCALE,SET_ROWS,SOFT_MAX,SWIGLU"
)
# The peer needs many minutes for these. A prime step does not fall in with its nested loops.
SAMPLES = "FLASH_ATTN_EXT=37,MUL_MAT_ID=29"
# Linux's limit on one argument, which has to hold a sample's case strings.
LONGEST_ARGUMENT = 128 * 1024 - 1
# A command is repeated until it has taken this long, or has run this often.
REPEAT_SECONDS, MOST_REPEATS = 1.0, 5
POLL_SECONDS = 0.004
SMALL_CASE = "MUL_MAT a=q4_0[256,16] b=f32[256,4] fill=normal seed=0"

Command = Sequence[object]


@dataclass(frozen=True)
class Run:
    """What one command took."""

    seconds: float
    peak_bytes: int
    code: int
    stdout: str
    stderr: str


def session_bytes(session: int) -> int:
    """The resident memory of all the processes in a session. Shared pages count in each."""
    pages = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            fields = Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if fields and int(fields[3]) == session:
            pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE")


def run(command: Command, limit: float | None = None, watch: bool = False) -> Run:
    """Runs a command, for at most `limit` seconds.

    The peak is that of its largest process. With `watch`, which costs some CPU time, it is that
    of all its processes together.
    """
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=err, start_new_session=True
        )
        ended, peaks = threading.Event(), [0]

        def oversee() -> None:
            while not ended.wait(POLL_SECONDS if watch else limit):
                if watch:
                    peaks[0] = max(peaks[0], session_bytes(child.pid))
                else:
                    os.killpg(child.pid, signal.SIGKILL)

        overseer = threading.Thread(target=oversee)
        overseer.start()
        try:
            # Leaving the child unreaped keeps its id from being reused while the overseer has it.
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            seconds = time.perf_counter() - start
        except KeyboardInterrupt:
            child.kill()
            raise
        finally:
            ended.set()
            overseer.join()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        texts = [file.read().decode(errors="replace") for file in (out, err)]
    peak = max(peaks[0], usage.ru_maxrss * 1024)
    return Run(seconds, peak, child.returncode, *texts)


def timed(command: Command, limit: float | None = None) -> Run:
    """The run with the median time, of as many as are quickly done."""
    runs = [run(command, limit)]
    while len(runs) < MOST_REPEATS and sum(r.seconds for r in runs) < REPEAT_SECONDS:
        runs.append(run(command, limit))
    return sorted(runs, key=lambda r: r.seconds)[len(runs) // 2]


def completed(result: Run, what: str) -> Run:
    """Stops unless a run came to its end. Cases that fail are no obstacle."""
    if result.code not in (0, 1):
        sys.exit(f"{what} ended with status {result.code}:\n{result.stderr[-2000:]}")
    return result


def measured(command: Command) -> Run:
    """An opconform command's time, with its memory from a run of its own."""
    watched = completed(run(command, watch=True), "opconform")
    return replace(
        completed(timed(command), "opconform"), peak_bytes=watched.peak_bytes
    )


def cases_in(jsonl: str) -> list[dict[str, str]]:
    """The case lines of a result file."""
    return [line for line in map(json.loads, jsonl.splitlines()) if "status" in line]


def count(jsonl: str) -> tuple[int, int]:
    """How many cases ran, and how many of those did not pass."""
    statuses = [case["status"] for case in cases_in(jsonl)]
    ran = len(statuses) - statuses.count("skip")
    return ran, ran - statuses.count("pass")


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*titles: str) -> None:
    print_row(titles)
    print_row(["---"] + ["--:"] * (len(titles) - 1))


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {cores()} cores"


@dataclass(frozen=True)
class Comparison:
    """One op under both tools."""

    op: str
    # The peer's runs that were not cut short, by its -j.
    peer: dict[int, Run]
    peer_cases: tuple[int, int]
    own: Run
    own_cases: tuple[int, int]
    kernel_seconds: float

    @property
    def best_jobs(self) -> int:
        return min(self.peer, key=lambda jobs: self.peer[jobs].seconds)

    @property
    def best(self) -> Run:
        return self.peer[self.best_jobs]

    @property
    def ratio(self) -> float:
        return self.best.seconds / self.own.seconds

    def cells(self) -> list[object]:
        def cases(ran: int, failed: int) -> str:
            return f"{ran} ({failed} fail)" if failed else str(ran)

        return [
            self.op,
            cases(*self.peer_cases),
            cases(*self.own_cases),
            f"{self.peer[1].seconds:.2f}" if 1 in self.peer else "",
            f"{self.best.seconds:.2f} (-j {self.best_jobs})",
            f"{self.own.seconds:.3f}",
            f"{self.kernel_seconds:.3f}",
            f"{self.ratio:.1f}x",
            megabytes(self.best.peak_bytes),
            megabytes(self.own.peak_bytes),
        ]


def sample(peer: Command, op: str, step: int) -> str:
    """Every `step`th of the op's cases that the device claims, as a filter for the peer's -o."""
    listed = run([peer[0], "support", *peer[1:], "-o", op, "--output", "csv"])
    lines = completed(listed, "test-backend-ops").stdout.splitlines()
    rows = csv.DictReader(line for line in lines if line.startswith('"'))
    claimed = [f"{op}({row['op_params']})" for row in rows if row["supported"] == "1"]
    chosen = ",".join(claimed[step // 2 :: step])
    if not 0 < len(chosen) <= LONGEST_ARGUMENT:
        sys.exit(
            f"one in {step} of the {len(claimed)} cases of {op} is none, or too many"
        )
    return chosen


def run_peer(command: Command, args: argparse.Namespace) -> dict[int, Run]:
    """The peer at each -j. A run is cut short once it cannot be the best."""
    runs: dict[int, Run] = {}
    for jobs in args.peer_jobs:
        best = min((r.seconds for r in runs.values()), default=None)
        limit = None if jobs == 1 and args.default_run else best
        result = timed([*command, "-j", jobs], limit)
        if result.code in (0, 1):
            runs[jobs] = result
        elif limit is None or result.seconds < limit:
            print(
                f"the peer died at -j {jobs}: {result.stderr[-500:]}", file=sys.stderr
            )
    return runs


def rerun(output: str, args: argparse.Namespace, folder: Path) -> tuple[str, Command]:
    """The peer's output as a result file, and the command that runs its cases."""
    log, cases = folder / "peer.log", folder / "peer.jsonl"
    log.write_text(output)
    imported = completed(run([args.opconform, "import", log]), "import").stdout
    cases.write_text(imported)
    command = [args.opconform, "--ggml", args.ggml, "-b", args.device, "--rerun", cases]
    return imported, command + ["--output", "jsonl", "--shrink", 0, "--kernel-time"]


def compare(op: str, args: argparse.Namespace, folder: Path) -> Comparison | None:
    peer = [args.peer or args.ggml / "test-backend-ops", "-b", args.device]
    step = args.sample.get(op, 1)
    runs = run_peer([*peer, "-o", op if step == 1 else sample(peer, op, step)], args)
    if not runs:
        return None
    imported, command = rerun(next(iter(runs.values())).stdout, args, folder)
    own = measured(command)
    kernels = re.search(r"kernels took ([\d.]+) s", own.stderr)
    return Comparison(
        op=op if step == 1 else f"{op}, 1 in {step}",
        peer=runs,
        peer_cases=count(imported),
        own=own,
        own_cases=count(own.stdout),
        kernel_seconds=float(kernels[1]) if kernels else float("nan"),
    )


def print_totals(rows: list[Comparison]) -> None:
    own = sum(row.own.seconds for row in rows)
    best = sum(row.best.seconds for row in rows)
    default = [row.peer[1].seconds for row in rows if 1 in row.peer]
    has_default = len(default) == len(rows)
    print_row(
        [
            "**Total**",
            sum(row.peer_cases[0] for row in rows),
            sum(row.own_cases[0] for row in rows),
            f"{sum(default):.2f}" if has_default else "",
            f"{best:.2f}",
            f"{own:.3f}",
            f"{sum(row.kernel_seconds for row in rows):.3f}",
            f"{best / own:.1f}x",
            megabytes(max(row.best.peak_bytes for row in rows)),
            megabytes(max(row.own.peak_bytes for row in rows)),
        ]
    )
    mean = statistics.geometric_mean(row.ratio for row in rows)
    least = min(rows, key=lambda row: row.ratio)
    print(f"\nGeometric mean: {mean:.1f}x. Least: {least.ratio:.1f}x ({least.op}).")
    if has_default:
        print(f"Total against the peer's default -j 1: {sum(default) / own:.1f}x.")


def against_peer(args: argparse.Namespace, folder: Path) -> None:
    print(f"Device {args.device}; {describe_machine()}.\n")
    print_heading(
        *("Op", "Peer's cases", "Ours", "Peer -j 1 (s)", "Peer's best (s)"),
        *("opconform (s)", "Kernels (s)", "Ratio", "Peer (MB)", "opconform (MB)"),
    )
    rows, lost = [], []
    for op in args.ops.split(","):
        if row := compare(op, args, folder):
            rows.append(row)
            print_row(row.cells())
        else:
            lost.append(op)
    if rows:
        print_totals(rows)
        _, command = rerun("".join(row.best.stdout for row in rows), args, folder)
        together = completed(timed(command), "opconform")
        ran, _ = count(together.stdout)
        print(f"All {ran} cases in one run of opconform: {together.seconds:.2f} s.")
    if lost:
        sys.exit(f"the peer did not finish {', '.join(lost)}")


def interfaces(args: argparse.Namespace, folder: Path) -> None:
    def report(title: str, *arguments: object) -> str:
        result = run([args.opconform, *arguments], watch=True)
        # Watching would show in the time of a short command only.
        if result.seconds < 5 * REPEAT_SECONDS:
            seconds = timed([args.opconform, *arguments]).seconds
            result = replace(result, seconds=seconds)
        completed(result, title)
        print_row([title, f"{result.seconds:.3f}", megabytes(result.peak_bytes)])
        return result.stdout

    print(f"{describe_machine()}.\n")
    print_heading("Command", "Time (s)", "Memory (MB)")
    report("`list`", "list")
    results = folder / "results.jsonl"
    backends: dict[str, Command] = {
        "emu:bmg": ["-b", "emu:bmg"],
        args.device: ["--ggml", args.ggml, "-b", args.device],
    }
    for name, backend in backends.items():
        report(f"`replay` of a small case, {name}", "replay", SMALL_CASE, *backend)
        report(f"`support`, {name}", "support", *backend)
        for suite in args.suites.split(","):
            options = ["--suite", suite, "--results", results]
            report(f"`{suite}` suite, {name}", *backend, *options)
    report("`diff` of the last results with themselves", "diff", results, results)
    report("`report` of them", "report", results, "--out", folder / "report")
    for shard in ("1/100", "1/10"):
        options = ["--shard", shard, "--shrink", 0]
        report(f"`--shard {shard}`, {args.device}", *backends[args.device], *options)


def steps(text: str) -> dict[str, int]:
    pairs = (item.split("=") for item in text.split(",") if item)
    return {op: max(1, int(step)) for op, step in pairs}


def parse_arguments() -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    option = common.add_argument
    option("--opconform", default="target/release/opconform", help="the binary")
    option("--ggml", type=Path, required=True, help="the folder of a ggml build")
    option("--device", default="CPU", help="ggml's name for the device")
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(dest="mode", required=True)

    peer = modes.add_parser("peer", parents=[common])
    peer.set_defaults(run=against_peer)
    option = peer.add_argument
    option("--peer", help="test-backend-ops, if it is not in the folder of --ggml")
    option("--ops", default=OPS, help="the ops, with commas between")
    option(
        "--sample",
        type=steps,
        default=SAMPLES,
        help=f"OP=N takes every Nth case of that op; '' takes all (default: {SAMPLES})",
    )
    option(
        "--peer-jobs",
        type=lambda text: [int(jobs) for jobs in text.split(",")],
        default=sorted({cores(), max(1, cores() // 4), 1}, reverse=True),
        help="the peer's -j values to try, the likeliest first",
    )
    option(
        "--default-run",
        action="store_true",
        help="let the peer's -j 1 finish even when it is not the best",
    )

    others = modes.add_parser("interfaces", parents=[common])
    others.set_defaults(run=interfaces)
    others.add_argument("--suites", default="quick,standard", help="the suites to run")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        try:
            args.run(args, Path(folder))
        except OSError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
