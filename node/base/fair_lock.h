/* A readers-writer lock that serves threads in the order they came, so neither side can starve the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum lock_mode { LOCK_SHARED, LOCK_EXCLUSIVE };

struct fair_lock;

/* The caller owns the result. */
struct fair_lock *fair_lock_create(void);
void fair_lock_destroy(struct fair_lock *lock);
/* It is taken in steps, so that the caller can do something before it waits. */
uint64_t fair_lock_take_ticket(struct fair_lock *lock, enum lock_mode mode);
bool fair_lock_is_called(const struct fair_lock *lock, enum lock_mode mode, uint64_t ticket);
void fair_lock_wait(struct fair_lock *lock, enum lock_mode mode, uint64_t ticket);
void fair_lock_release(struct fair_lock *lock, enum lock_mode mode);
