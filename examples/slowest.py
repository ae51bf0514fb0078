"""Prints the ten slowest calls, each with its arguments and its callers.

    bputrace script -S slowest.py [COUNT]
    sudo bputrace script -S slowest.py -F handle -p PID
"""
# uftrace-option: --auto-args

import heapq
from collections import defaultdict
from typing import Any, DefaultDict, Dict, List, Tuple

Context = Dict[str, Any]

count = 10
open_calls: DefaultDict[int, List[Context]] = defaultdict(list)
slowest: List[Tuple[int, str]] = []


def uftrace_begin(context: Context) -> None:
    global count
    if context["cmds"] and context["cmds"][0].isdigit():
        count = int(context["cmds"][0])


def uftrace_entry(context: Context) -> None:
    open_calls[context["tid"]].append(context)


def uftrace_exit(context: Context) -> None:
    calls = open_calls[context["tid"]]
    # The trace may begin inside a call.
    if not calls:
        return
    if len(slowest) < count or (slowest and context["duration"] > slowest[0][0]):
        path = " > ".join(call["name"] for call in calls)
        arguments = ", ".join(map(repr, calls[-1].get("args", ())))
        marks = "".join(f"  [{mark}]" for mark in context.get("marks", ()))
        add = heapq.heappush if len(slowest) < count else heapq.heapreplace
        add(slowest, (context["duration"], f"{path}({arguments}){marks}"))
    calls.pop()


def uftrace_end() -> None:
    for duration, call in sorted(slowest, reverse=True):
        print(f"{duration / 1000:12.3f} us  {call}")
