"""For the few experiments that hang on a timeout which a test cannot lengthen, such as Sentinel's."""

import functools
import threading
import time
import warnings

# Less than any of those timeouts, and more than a process waits for its turn on a merely busy machine.
STALL_S = 0.25
ATTEMPTS = 4


class StallWatch:
    """Measures the longest time for which this process stood still during a with block."""

    BEAT_S = 0.02

    def __enter__(self):
        self.longest_s = 0
        self._beat_at = time.monotonic()
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._is_over.set()
        self._thread.join()

    def _watch(self):
        is_over = False
        while not is_over:
            is_over = self._is_over.wait(self.BEAT_S)
            before, self._beat_at = self._beat_at, time.monotonic()
            self.longest_s = max(self.longest_s, self._beat_at - before)


def void_if_stalled(test):
    """Repeats a test that failed while the machine was seen to stand still. Any other failure stands.

    Fixtures are not made anew, so the test must start its own nodes.
    """

    @functools.wraps(test)
    def repeat(*arguments, **fixtures):
        for _ in range(ATTEMPTS - 1):
            try:
                with StallWatch() as watch:
                    return test(*arguments, **fixtures)
            except Exception as failure:
                if watch.longest_s < STALL_S:
                    raise
                warnings.warn(
                    f"void after a stall of {watch.longest_s:.2f} s: {failure!r:.200}", stacklevel=1
                )
        return test(*arguments, **fixtures)

    return repeat
