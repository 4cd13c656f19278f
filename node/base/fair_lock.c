#include "node/base/fair_lock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#include "node/base/memory.h"

/* Most holds are over sooner than a sleeping thread could be woken. */
enum { YIELDS_BEFORE_SLEEP = 200 };

/* A ticket lock. Each counter has writers in its low half and readers in its high half. */
struct fair_lock {
    _Atomic uint64_t arrived, departed;
    _Atomic unsigned sleepers;
    pthread_mutex_t mutex;
    pthread_cond_t departure;
};

static uint64_t step_of(enum lock_mode mode) {
    return mode == LOCK_EXCLUSIVE ? 1 : UINT64_C(1) << 32;
}

/* A writer waits for all who came before it, and a reader only for the writers. */
bool fair_lock_is_called(const struct fair_lock *lock, enum lock_mode mode, uint64_t ticket) {
    uint64_t awaited = mode == LOCK_EXCLUSIVE ? UINT64_MAX : UINT32_MAX;
    return ((lock->departed ^ ticket) & awaited) == 0;
}

struct fair_lock *fair_lock_create(void) {
    struct fair_lock *lock = memory_allocate(sizeof *lock);
    *lock = (struct fair_lock){.mutex = PTHREAD_MUTEX_INITIALIZER, .departure = PTHREAD_COND_INITIALIZER};
    return lock;
}

void fair_lock_destroy(struct fair_lock *lock) {
    free(lock);
}

uint64_t fair_lock_take_ticket(struct fair_lock *lock, enum lock_mode mode) {
    return atomic_fetch_add(&lock->arrived, step_of(mode));
}

void fair_lock_wait(struct fair_lock *lock, enum lock_mode mode, uint64_t ticket) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (fair_lock_is_called(lock, mode, ticket))
            return;
        sched_yield();
    }
    pthread_mutex_lock(&lock->mutex);
    lock->sleepers++;
    while (!fair_lock_is_called(lock, mode, ticket))
        pthread_cond_wait(&lock->departure, &lock->mutex);
    lock->sleepers--;
    pthread_mutex_unlock(&lock->mutex);
}

void fair_lock_release(struct fair_lock *lock, enum lock_mode mode) {
    lock->departed += step_of(mode);
    if (lock->sleepers > 0) {
        pthread_mutex_lock(&lock->mutex);
        pthread_cond_broadcast(&lock->departure);
        pthread_mutex_unlock(&lock->mutex);
    }
}
