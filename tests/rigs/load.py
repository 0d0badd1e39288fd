"""Clients that keep asking in the background while a test does something else."""

import contextlib
import threading
import time
from collections import Counter

from rig import wait_until

LEAST_REST, MOST_REST = 0.02, 1  # seconds


class Load(contextlib.AbstractContextManager):
    """Calls each function again and again on a thread of its own. What one raises fails the test.
    A turn that returns False does not count."""

    def __init__(self, **clients):
        self.turns = Counter(dict.fromkeys(clients, 0))
        self.failures = []
        self.locks = {name: threading.Lock() for name in clients}
        self.stopping = False
        self.threads = [threading.Thread(target=self.repeat, args=item) for item in clients.items()]
        for thread in self.threads:
            thread.start()

    def repeat(self, name, client):
        try:
            while not self.stopping:
                with self.locks[name]:
                    began = time.monotonic()
                    self.turns[name] += client() is not False
                # The slower the machine, the more room is left for the test's own thread.
                time.sleep(min(LEAST_REST + time.monotonic() - began, MOST_REST))
        except Exception as failure:
            self.failures.append(failure)

    def check(self):
        if self.failures:
            raise self.failures[0]

    def wait_for_a_turn_each(self):
        before = self.turns.copy()
        wait_until(lambda: self.check() or all(self.turns[name] > before[name] for name in before),
                   "a turn of each client")

    @contextlib.contextmanager
    def paused(self):
        with contextlib.ExitStack() as stack:
            for lock in self.locks.values():
                stack.enter_context(lock)
            yield

    def __exit__(self, *exception):
        self.stopping = True
        for thread in self.threads:
            thread.join()
        self.check()
