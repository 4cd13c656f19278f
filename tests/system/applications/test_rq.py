"""RQ, which keeps results in streams."""

import sys
from datetime import timedelta

import pytest
from rq import Queue, Retry, Worker
from rq.job import Job
from rq.results import Result

from harness import PATIENCE_S, wait_for


@pytest.mark.slow
def test_a_worker_runs_plain_dependent_delayed_and_retried_jobs(pair, start_program):
    queue = Queue(connection=pair.primary.client())
    plain = queue.enqueue("operator.add", 1, 2)
    dependent = queue.enqueue("operator.mul", 3, 4, depends_on=plain)
    delayed = queue.enqueue_in(timedelta(milliseconds=50), "operator.neg", 5)
    failing = queue.enqueue("operator.truediv", 1, 0, retry=Retry(max=1))
    url = f"redis://{pair.primary.host}:{pair.primary.port}"
    start_program(sys.executable, "-m", "rq.cli", "worker", "--with-scheduler", "--url", url)

    results = [job.latest_result(timeout=PATIENCE_S - 1) for job in (plain, dependent, delayed)]
    assert [result.return_value for result in results] == [3, 12, -5]
    wait_for(lambda: failing.is_failed, "the last attempt to fail")
    assert failing.latest_result().type == Result.Type.FAILED
    assert "ZeroDivisionError" in failing.latest_result().exc_string

    pair.sync()
    replica = pair.replica.client()
    assert Job.fetch(dependent.id, connection=replica).return_value() == 12
    assert Worker.count(connection=replica) == 1
