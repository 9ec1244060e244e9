"""One thread and one mutex for all leases and connections of a process. No user's code runs on either."""

import heapq
import itertools
import logging
import os
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

log = logging.getLogger("tenure")


class Timer:
    def __init__(self, action: Callable[[], object]) -> None:
        self.action: Callable[[], object] | None = action

    def cancel(self) -> None:
        self.action = None


class Reactor:
    """Users' threads only `post`, so that a KeyboardInterrupt or a signal handler never meets half a change."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.mutex = threading.Lock()
        self._tasks: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._timers: list[tuple[float, int, Timer]] = []
        self._order = itertools.count()
        self._wakes_at = float("inf")
        threading.Thread(target=self._run, name="tenure", daemon=True).start()

    @property
    def inherited(self) -> bool:
        """Whether this is a forked child's copy, which has no thread and must not be touched."""
        return self.pid != os.getpid()

    def post(self, task: Callable[[], object]) -> None:
        self._tasks.put(task)

    def after(self, seconds: float, action: Callable[[], object]) -> Timer:
        """Call it with the mutex held."""
        timer, due = Timer(action), time.monotonic() + seconds
        heapq.heappush(self._timers, (due, next(self._order), timer))
        if due < self._wakes_at:
            self._wakes_at = due
            self._tasks.put(lambda: None)
        return timer

    def _run(self) -> None:
        while True:
            with self.mutex:
                now = time.monotonic()
                while self._timers and (self._timers[0][0] <= now or not self._timers[0][2].action):
                    _attempt(heapq.heappop(self._timers)[2].action)
                self._wakes_at = self._timers[0][0] if self._timers else now + 3600
            try:
                task = self._tasks.get(timeout=max(0, self._wakes_at - time.monotonic()))
            except Empty:
                continue
            with self.mutex:
                _attempt(task)


def _attempt(action: Callable[[], object] | None) -> None:
    try:
        if action:
            action()
    except Exception:
        log.exception("a fault in the Tenure client")


_reactors: dict[int, Reactor] = {}
os.register_at_fork(after_in_child=_reactors.clear)


def reactor() -> Reactor:
    return _reactors.get(os.getpid()) or _reactors.setdefault(os.getpid(), Reactor())
