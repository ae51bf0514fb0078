"""Spends a little CPU time in each kind of Python frame. The arguments name what to run."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any


def spin(seconds: float = 0.03) -> int:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):
            pass
    return 0


class Cart:
    def __init__(self, seconds: float) -> None:
        if seconds:
            spin(seconds)

    def total(self) -> int:
        def inner() -> int:
            return spin()

        return inner()


def sort_key(_: int) -> int:
    return spin()


def produce() -> Iterator[int]:
    yield spin()


async def leaf_task() -> None:
    await asyncio.sleep(0)
    spin()


async def root_task() -> None:
    await leaf_task()


def café() -> None:
    spin()


def 世界() -> None:
    spin()


def 𠀀() -> None:
    spin()


def kinds() -> None:
    # From 3.13 on, a warm call of a class goes through a frame that tracebacks hide.
    for seconds in [0.0] * 100 + [0.03]:
        cart = Cart(seconds)
    cart.total()
    [1].sort(key=sort_key)
    for _ in produce():
        pass
    asyncio.run(root_task())
    café()
    世界()
    𠀀()


def generated() -> None:
    """Each function is freed before the next is made, which then gets its addresses."""
    for number in range(10, 20):
        scope: dict[str, Any] = {"spin": spin}
        exec(compile(f"def made_{number}(): spin(0.02)", f"made_{number}.py", "exec"), scope)
        scope[f"made_{number}"]()
        scope.clear()


def first_worker() -> None:
    spin(0.06)


def second_worker() -> None:
    spin(0.06)


def threads() -> None:
    workers = [threading.Thread(target=work) for work in (first_worker, second_worker)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def in_child() -> None:
    spin(0.3)


def forked() -> None:
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()


def descend(levels: int) -> int:
    return descend(levels - 1) if levels else spin()


def deep() -> None:
    descend(400)


def long_spin() -> None:
    spin(0.8)


def nap() -> None:
    time.sleep(0.2)


def ask() -> None:
    os.getppid()


def stuck() -> None:
    threading.Event().wait()


def serve() -> None:
    threading.Thread(target=stuck, daemon=True).start()
    print("ready", flush=True)
    while True:
        threads()
        nap()


def main() -> None:
    # A recording learns of a new process a moment after its start.
    spin(0.1)
    for name in sys.argv[1:]:
        scene: Callable[[], None] = globals()[name]
        scene()


main()
