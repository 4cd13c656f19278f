#include "node/base/worker.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>

#include "node/base/buffer.h"
#include "node/base/memory.h"

struct job {
    void (*run)(void *argument);
    void *argument;
};

struct worker {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stirred;
    struct buffer waiting; /* of struct job */
    bool stopping;
    _Atomic size_t pending;
};

/* Returns no jobs only when it is time to stop. */
static struct buffer take_jobs(struct worker *worker) {
    pthread_mutex_lock(&worker->mutex);
    while (worker->waiting.size == 0 && !worker->stopping)
        pthread_cond_wait(&worker->stirred, &worker->mutex);
    struct buffer jobs = worker->waiting;
    worker->waiting = (struct buffer){0};
    pthread_mutex_unlock(&worker->mutex);
    return jobs;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    for (struct buffer jobs = take_jobs(worker); jobs.size > 0; jobs = take_jobs(worker)) {
        for (size_t i = 0; i < BUFFER_COUNT(&jobs, struct job); i++) {
            struct job job = BUFFER_ITEMS(&jobs, struct job)[i];
            job.run(job.argument);
            worker->pending--;
        }
        buffer_release(&jobs);
    }
    return NULL;
}

struct worker *worker_create(const char *name) {
    struct worker *worker = memory_allocate(sizeof *worker);
    *worker = (struct worker){.mutex = PTHREAD_MUTEX_INITIALIZER, .stirred = PTHREAD_COND_INITIALIZER};
    /* It outlives the event loops, whose signal handlers must not be running on it when they go. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    assert(failure == 0);
    pthread_setname_np(worker->thread, name);
    return worker;
}

void worker_destroy(struct worker *worker) {
    pthread_mutex_lock(&worker->mutex);
    worker->stopping = true;
    pthread_cond_signal(&worker->stirred);
    pthread_mutex_unlock(&worker->mutex);
    pthread_join(worker->thread, NULL);
    free(worker);
}

void worker_submit(struct worker *worker, void (*job)(void *argument), void *argument) {
    worker->pending++;
    pthread_mutex_lock(&worker->mutex);
    *BUFFER_PUSH(&worker->waiting, struct job) = (struct job){job, argument};
    pthread_cond_signal(&worker->stirred);
    pthread_mutex_unlock(&worker->mutex);
}

size_t worker_pending(struct worker *worker) {
    return worker->pending;
}
