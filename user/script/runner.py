"""Runs in the user's python3: loads a uftrace script, and calls its hooks with what bputrace sends.

The arguments are the timing, the version, the script's path and its `cmds`. protocol.h describes the messages.
It keeps to Python 3.6, which servers still have.
"""

import sys

# Modules in the current directory, which may be someone else's trace, must not replace the standard ones.
sys.path[:] = [directory for directory in sys.path if directory]

import io
import json
import os
import re
import select
import signal
import struct
import traceback
import types
from typing import Any, BinaryIO, Dict, Optional

CHANNEL = 3
SIZE = struct.Struct("=I")
BATCH_HEAD = struct.Struct("=II")
RECORD = struct.Struct("=HHiIIQQQ")
ENTRY, EXIT, EVENT, BEGIN, END = range(5)
HOOKS = ("uftrace_entry", "uftrace_exit", "uftrace_event")
OPTION_LINE = re.compile(rb"(?:\A(?:\xef\xbb\xbf)?|\n)#[ \t]*uftrace-option[^:\n]*:([^\r\n\0]*)")


class PatientFile(io.FileIO):
    """Waits for room, since a launched node makes the output that it shares with us non-blocking."""

    def write(self, data: Any) -> int:
        while True:
            written: Optional[int] = super().write(data)
            if written is not None:
                return written
            select.select([], [self], [])


def patient_copy(stream: Any) -> Any:
    if stream is None:
        return None
    return io.TextIOWrapper(io.BufferedWriter(PatientFile(stream.fileno(), "w", closefd=False)), stream.encoding,
                            stream.errors, line_buffering=stream.line_buffering or "PYTHONUNBUFFERED" in os.environ)


def outlast_recording() -> None:
    """A signal to the whole job ends the recording, and uftrace_end() has yet to run after that."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        # Unlike SIG_IGN, a handler does not pass to the programs that the script starts.
        signal.signal(number, lambda *_: None)


def import_script(path: str, source: bytes) -> types.ModuleType:
    """As in uftrace, the script is a module that is named after its file, and is not __main__."""
    script = types.ModuleType(os.path.splitext(os.path.basename(path))[0])
    script.__file__ = os.path.abspath(path)
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    sys.modules.setdefault(script.__name__, script)
    exec(compile(source, path, "exec", dont_inherit=True), vars(script))
    return script


def find_hook(script: types.ModuleType, name: str) -> Any:
    hook = getattr(script, name, None)
    return hook if callable(hook) else None


def say_ready(script: types.ModuleType, source: bytes) -> None:
    patterns = getattr(script, "UFTRACE_FUNCS", None) or []
    if not isinstance(patterns, (list, tuple, set, frozenset)) or not all(isinstance(p, str) for p in patterns):
        raise TypeError('UFTRACE_FUNCS must be a list of strings, such as ["main"]')
    options = OPTION_LINE.search(source)
    hooks = b"".join(b"1" if find_hook(script, name) else b"0" for name in HOOKS)
    fields = [hooks, options.group(1) if options else b"", *map(os.fsencode, patterns)]
    message = b"R" + b"".join(field + b"\0" for field in fields)
    with open(CHANNEL, "wb", closefd=False) as channel:
        channel.write(SIZE.pack(len(message)) + message)


def read_exactly(channel: BinaryIO, size: int) -> bytes:
    data = channel.read(size)
    if len(data) < size:
        # bputrace could not read the rest, and says why.
        sys.exit(0)
    return data


def call_hooks(script: types.ModuleType, beginning: Dict[str, object]) -> None:
    on_entry, on_exit, on_event = (find_hook(script, name) for name in HOOKS)
    on_begin, on_end = find_hook(script, "uftrace_begin"), find_hook(script, "uftrace_end")
    channel = open(CHANNEL, "rb")
    names = [""]
    while True:
        records_size, text_size = BATCH_HEAD.unpack(read_exactly(channel, BATCH_HEAD.size))
        records = read_exactly(channel, records_size)
        new_names, extras = json.loads(read_exactly(channel, text_size))
        names += new_names
        next_extra = iter(extras).__next__
        for kind, has_extra, tid, depth, name, timestamp, address, duration in RECORD.iter_unpack(records):
            context = {"tid": tid, "depth": depth, "timestamp": timestamp, "address": address, "name": names[name]}
            if kind == EXIT:
                context["duration"] = duration
            if has_extra:
                for key, value in next_extra().items():
                    context[key] = tuple(value) if type(value) is list else value
            if kind == ENTRY:
                on_entry(context)
            elif kind == EXIT:
                on_exit(context)
            elif kind == EVENT:
                on_event(context)
            elif kind == BEGIN and on_begin:
                on_begin(beginning)
            elif kind == END:
                if on_end:
                    on_end()
                return
        if beginning["record"]:
            flush_output()


def flush_output() -> None:
    if sys.stdout and not getattr(sys.stdout, "closed", False) and hasattr(sys.stdout, "flush"):
        sys.stdout.flush()


def output_has_no_reader() -> bool:
    poller = select.poll()
    poller.register(1, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0))


def print_traceback(error: BaseException) -> None:
    """Leaves out this file's frames."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def main(timing: str, version: str, path: str, *cmds: str) -> int:
    os.set_inheritable(CHANNEL, False)
    if os.environ.get("PYTHONSAFEPATH") == "bputrace":
        del os.environ["PYTHONSAFEPATH"]
    if timing == "on-trace":
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        outlast_recording()
        sys.stdout, sys.stderr = patient_copy(sys.stdout), patient_copy(sys.stderr)
    try:
        with open(path, "rb") as file:
            source = file.read()
        script = import_script(path, source)
        say_ready(script, source)
        call_hooks(script, {"record": timing == "while-recording", "version": version, "cmds": cmds})
        flush_output()
    except Exception as error:
        if isinstance(error, BrokenPipeError) and output_has_no_reader():
            # As with any view, `| head` is no error. Python would complain at exit of what it has buffered.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            return 0
        try:
            flush_output()
        except OSError:
            pass
        print_traceback(error)
        return 1
    return 0


sys.exit(main(*sys.argv[1:]))
