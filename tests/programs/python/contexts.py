"""A uftrace script that prints every context, whose repr() shows the types and the order of the keys."""

from typing import Any


def uftrace_begin(context: dict[str, Any]) -> None:
    print("begin", __name__, {**context, "version": type(context["version"])})


def uftrace_entry(context: dict[str, Any]) -> None:
    print("entry", context)


def uftrace_exit(context: dict[str, Any]) -> None:
    print("exit", context)


def uftrace_event(context: dict[str, Any]) -> None:
    print("event", context)


def uftrace_end() -> None:
    print("end")
