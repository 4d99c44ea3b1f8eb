"""The device with planted faults, and how a tool is started on it."""

import contextlib
import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

DEVICE = "Planted"


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    op: str


class Device:
    def __init__(self) -> None:
        build = Path(__file__).with_name("build.sh")
        self.folder = Path(subprocess.check_output([build], text=True).strip())
        self.plugin = self.folder / "libggml-planted.so"

    def faults(self) -> list[Fault]:
        listing = ctypes.CDLL(str(self.plugin)).planted_faults
        listing.restype = ctypes.c_char_p
        return [Fault(*line.split("\t")) for line in listing().decode().splitlines()]


@contextlib.contextmanager
def started(
    command: Sequence[str | Path], **variables: str
) -> Iterator[tuple[Iterator[str], subprocess.Popen[str]]]:
    """Gives a command's lines as they come, and ends it and its workers afterwards."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PLANTED_")}
    with subprocess.Popen(
        command,
        env=inherited | {"OMP_THREAD_LIMIT": "1", "GGML_NO_BACKTRACE": "1"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            yield process.stdout, process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
