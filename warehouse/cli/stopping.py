"""Ctrl-C and SIGTERM: both unwind the command, so that it cleans up, and end it with one line."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.cli.messages import say


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, stop) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    except BaseException as error:
        # Libraries turn the interrupt into errors of their own. A command that catches it has ended as it meant to.
        if not received or (isinstance(error, SystemExit) and not error.code):
            raise
        say("Stopped. Nothing is lost; run the command again to finish.")
        sys.exit(128 + received[0])
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
