"""Writes the golden vectors, or with --check says which are out of date."""

import argparse
import importlib
import math
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path

from . import formats, models, ops

ROOT = Path(__file__).resolve().parent.parent


def files() -> Iterator[tuple[str, bytes]]:
    """Each file's path in the repository, and its contents."""
    yield from formats.files()
    yield from models.files()
    for family in pkgutil.iter_modules(ops.__path__):
        module = importlib.import_module(f"{ops.__name__}.{family.name}")
        text = "\n".join(module.vectors())
        yield f"golden/vectors/ops/{family.name}.txt", text.encode()


def same_word(old: bytes, new: bytes) -> bool:
    """Maths libraries differ in the last place, which can change the last digit printed."""
    try:
        return old == new or math.isclose(
            float(old), float(new), rel_tol=2e-9, abs_tol=1e-12
        )
    except ValueError:
        return False


def is_fresh(path: Path, contents: bytes) -> bool:
    if not path.exists():
        return False
    if path.suffix != ".txt":
        return path.read_bytes() == contents
    old, new = path.read_bytes().split(), contents.split()
    return len(old) == len(new) and all(map(same_word, old, new))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m golden", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing")
    check = parser.parse_args().check

    wanted = {ROOT / name: contents for name, contents in files()}
    stale = [path for path, contents in wanted.items() if not is_fresh(path, contents)]
    orphans = sorted(set(ROOT.glob("golden/vectors/*/*")) - set(wanted))
    if check and (stale or orphans):
        names = ", ".join(str(path.relative_to(ROOT)) for path in stale + orphans)
        sys.exit(f"out of date: {names}; run `python3 -m golden`")
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wanted[path])
    for path in orphans:
        path.unlink()


main()
