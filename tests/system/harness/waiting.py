import time

# Only a failing test waits this long, so it can suit a sanitizer build on a busy machine.
PATIENCE_S = 60


def wait_for(condition, what="the condition", timeout_s=PATIENCE_S, pause_s=0.01):
    """Polls condition() until it gives a true value, and returns that."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_s} s in vain for {what}")
        time.sleep(pause_s)
    return value
