"""Locking that survives a fork."""

import os
import threading


class ProcessLock:
    """A lock that a forked child finds free, whichever of the parent's threads held it."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.Lock()).acquire()

    def __exit__(self, *exception: object) -> None:
        self._locks[os.getpid()].release()
