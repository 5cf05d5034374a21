"""The `nesy` command. It is ready for Ctrl-C before it imports anything slow."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from types import FrameType

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status: 2 for bad input."""
    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread gets signals.
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, _stop))
        try:
            from nesy.cli.commands import execute
            from nesy.logic.garbage_collection import collect_rarely

            if arguments is None:  # The process is the command's own.
                collect_rarely()
            return execute(arguments)
        except KeyboardInterrupt:
            print("\ninterrupted", file=sys.stderr)
            return INTERRUPTED


def _stop(_number: int, frame: FrameType | None) -> None:
    """Inside an import, an exception can be swallowed, or turned into a crash. So exit there."""
    while frame is not None:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            os.write(2, b"\ninterrupted\n")
            os._exit(INTERRUPTED)
        frame = frame.f_back
    raise KeyboardInterrupt
