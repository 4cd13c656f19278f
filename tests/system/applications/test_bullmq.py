"""BullMQ, whose every step is a large Lua script with MessagePack, JSON and streams."""

import asyncio
from contextlib import AsyncExitStack

from bullmq import FlowProducer, Job, Queue, Worker

from harness import PATIENCE_S


def options(node):
    return {"connection": {"host": node.host, "port": node.port}}


async def process(job, _token):
    if job.name == "doomed" or (job.name == "flaky" and job.attemptsMade == 0):
        raise ValueError("no luck")
    if job.name == "parent":
        return sum((await job.getChildrenValues()).values())
    await job.updateProgress(50)
    return job.data["n"] * 2


async def work(pair, running):
    def closed_later(thing):
        running.push_async_callback(thing.close)
        return thing

    queue = closed_later(Queue("jobs", options(pair.primary)))
    on_replica = closed_later(Queue("jobs", options(pair.replica) | {"skipMetasUpdate": True}))
    later = await queue.add("later", {"n": 1}, {"priority": 2})
    sooner = await queue.add("sooner", {"n": 2}, {"priority": 1})
    delayed = await queue.add("delayed", {"n": 3}, {"delay": 100})
    flaky = await queue.add("flaky", {"n": 4}, {"attempts": 2, "backoff": {"type": "fixed", "delay": 20}})
    doomed = await queue.add("doomed", {})
    children = [{"name": "child", "queueName": "jobs", "data": {"n": n}} for n in (10, 20)]
    flow = await closed_later(FlowProducer(options(pair.primary))).add(
        {"name": "parent", "queueName": "jobs", "data": {}, "children": children}
    )

    finished = []
    worker = closed_later(Worker("jobs", process, options(pair.primary)))
    worker.on("completed", lambda job, _result: finished.append(job.name))
    while len(finished) < 7:
        await asyncio.sleep(0.01)
    assert finished.index("sooner") < finished.index("later")
    assert await queue.get_workers_count() >= 1
    await worker.close()

    jobs = [await Job.fromId(on_replica, job.id) for job in (later, sooner, delayed, flaky, flow["job"])]
    assert [job.returnvalue for job in jobs] == [2, 4, 6, 8, 60]
    assert (await Job.fromId(on_replica, doomed.id)).failedReason == "no luck"
    assert await on_replica.getJobCounts("completed", "failed") == {"completed": 7, "failed": 1}
    events = [fields[b"event"] for _, fields in pair.replica.client().xrange("bull:jobs:events")]
    assert events.count(b"completed") == 7


def test_a_worker_runs_prioritised_delayed_retried_failing_and_nested_jobs(pair):
    async def main():
        async with AsyncExitStack() as running:
            await asyncio.wait_for(work(pair, running), PATIENCE_S)

    asyncio.run(main())
