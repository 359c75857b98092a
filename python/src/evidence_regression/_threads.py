"""Ctrl-C during a fit."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from . import _core

Result = TypeVar("Result")


def interruptible(work: Callable[[_core.Stop], Result], is_long: bool = True) -> Result:
    """Python handles signals only on the main thread, between its own instructions.

    So long work runs on another thread. After an interrupt that one ends with its current step, and
    its result is dropped.
    """
    stop = _core.Stop()
    if not is_long or threading.current_thread() is not threading.main_thread():
        return work(stop)
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(stop))
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    try:
        threading.Thread(target=run, name="evidence fit", daemon=True).start()
        while not wait([future], timeout=0.1).done:  # Not every signal ends a wait.
            pass
    finally:
        stop.set()
    return future.result()
