"""An asyncio HTTP server that prints its port. /ok takes no work, and the other routes stall it."""

import asyncio
import difflib
import importlib
import time
from collections.abc import Callable

STALL_SECONDS = 0.4


def spin() -> None:
    end = time.thread_time() + STALL_SECONDS
    while time.thread_time() < end:
        sum(range(1000))


def render() -> None:
    spin()


def load_page() -> None:
    time.sleep(STALL_SECONDS)


def compare() -> None:
    """Its time is spent in the standard library."""
    end = time.thread_time() + STALL_SECONDS
    while time.thread_time() < end:
        difflib.SequenceMatcher(None, "abcde" * 30, "badce" * 30).ratio()


def use_package() -> None:
    importlib.import_module("slow_package").crunch(STALL_SECONDS)


def leave_to_package() -> None:
    """No function of this file is called in the turn that stalls."""
    crunch = importlib.import_module("slow_package").crunch
    asyncio.get_running_loop().call_soon(crunch, STALL_SECONDS)


ROUTES: dict[bytes, Callable[[], None]] = {
    b"/" + route.__name__.encode(): route
    for route in (render, load_page, compare, use_package, leave_to_package)
}


async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            request = await reader.readuntil(b"\r\n\r\n")
            route = ROUTES.get(request.split(b" ", 2)[1])
            if route:
                route()
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
            await writer.drain()
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(handle, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
