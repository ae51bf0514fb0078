"""Counts the calls of malloc() by the power of two that holds their size.

    sudo bputrace record -S allocations.py COMMAND
"""
# uftrace-option: -A malloc@arg1/u64

from collections import Counter
from typing import Any, Dict

UFTRACE_FUNCS = ["malloc"]

sizes: "Counter[int]" = Counter()


def uftrace_entry(context: Dict[str, Any]) -> None:
    if "args" in context:
        sizes[1 << max(context["args"][0] - 1, 0).bit_length()] += 1


def uftrace_end() -> None:
    for size, calls in sorted(sizes.items()):
        print(f"{calls:8} of up to {size} bytes")
