"""Does several kinds of work in turn, for the seconds given. Prints a line once it is warm."""

import json
import random
import re
import sys
import time
from collections.abc import Iterator

ITEMS = [{"id": number, "name": f"item {number}"} for number in range(40)]
TEXT = json.dumps(ITEMS)


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def encode() -> None:
    json.dumps(ITEMS, indent=1)


def search() -> None:
    re.findall(r"\w+ \d+", TEXT)


def squares() -> Iterator[int]:
    for number in range(1000):
        yield number * number


def add_up() -> None:
    sum(squares())


def name_of(item: dict[str, object]) -> str:
    return str(item["name"])


def order() -> None:
    sorted(ITEMS * 10, key=name_of)


def compute() -> None:
    fibonacci(16)


def main() -> None:
    print("ready", flush=True)
    end = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < end:
        # A fixed order could keep step with a sampler's clock.
        random.choice((encode, search, add_up, order, compute))()


main()
