#!/usr/bin/env python3
"""Mends what llvm-spirv-15 gets wrong, as a filter on the output of `spirv-dis --raw-id`."""

import re
import sys
from collections.abc import Iterator

# Debug information other than OpLine is invalid.
UNWANTED = re.compile(r'OpExtInst .* Debug[A-Z]|"OpenCL.DebugInfo|OpModuleProcessed')
BRANCH = re.compile(r"^\s*Op(?:Branch|Switch).*", re.MULTILINE)
BODY = re.compile(
    r"^ *%\d+ = OpLabel\n.*?(?=^ *OpFunctionEnd)", re.MULTILINE | re.DOTALL
)


def in_dominance_order(body: str) -> Iterator[str]:
    """A function's blocks, each put off until one that branches to it has come."""
    blocks = re.split(r"^(?= *%\d+ = OpLabel$)", body, flags=re.MULTILINE)[1:]
    waiting = {block.split()[0]: block for block in blocks}
    reached = {next(iter(waiting))}
    while label := next((label for label in waiting if label in reached), None):
        block = waiting.pop(label)
        reached.update(" ".join(BRANCH.findall(block)).split())
        yield block
    yield from waiting.values()


if __name__ == "__main__":
    text = "".join(line for line in sys.stdin if not UNWANTED.search(line))
    print(BODY.sub(lambda body: "".join(in_dominance_order(body[0])), text))
