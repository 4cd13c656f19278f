"""What the Celery worker runs. CELERY_BROKER_URL and CELERY_RESULT_BACKEND say where."""

from celery import Celery

app = Celery()


@app.task
def divide(a, b):
    return a / b


@app.task
def total(numbers):
    return sum(numbers)


@app.task(bind=True)
def succeed_on_retry(task):
    if task.request.retries == 0:
        raise task.retry(countdown=0.05)
    return task.request.retries
