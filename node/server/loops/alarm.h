/* A timer that is exact and that any thread may set, neither of which libevent's are. */
#pragma once

#include <stdint.h>

struct event_base;
struct alarm;

/* It rings on the base's thread. The caller owns the result. */
struct alarm *alarm_create(struct event_base *base, void (*ring)(void *context), void *context);
void alarm_destroy(struct alarm *alarm);
/* Replaces the earlier setting, which may ring all the same. */
void alarm_set(struct alarm *alarm, uint64_t after_us);
