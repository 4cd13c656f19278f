"""Celery, with lapse as its broker and its result backend."""

import sys

import pytest

from harness import PATIENCE_S


@pytest.mark.slow
def test_a_worker_runs_plain_delayed_retried_failing_and_joined_tasks(pair, start_program, monkeypatch):
    for variable in ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
        monkeypatch.setenv(variable, f"redis://{pair.primary.host}:{pair.primary.port}")
    start_program(
        sys.executable, "-m", "celery", "-A", "celery_tasks", "worker", "--pool=solo", "--without-mingle"
    )
    from celery import chord
    from celery_tasks import app, divide, succeed_on_retry, total

    with app:
        plain, failing = divide.delay(6, 3), divide.delay(1, 0)
        delayed, retried = divide.apply_async((9, 3), countdown=0.1), succeed_on_retry.delay()
        joined = chord(divide.s(n, 2) for n in range(5))(total.s())
        assert [task.get(PATIENCE_S) for task in (plain, delayed, retried, joined)] == [2, 3, 1, 5]
        with pytest.raises(ZeroDivisionError):
            failing.get(PATIENCE_S)
        (answer,) = app.control.ping(timeout=PATIENCE_S, limit=1)
        assert list(answer.values()) == [{"ok": "pong"}]
        assert b"SUCCESS" in pair.replica.call("GET", f"celery-task-meta-{joined.id}")
        for task in (plain, failing, delayed, retried, joined, joined.parent):
            task.forget()
