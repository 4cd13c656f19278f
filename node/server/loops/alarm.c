#include "node/server/loops/alarm.h"

#include <assert.h>
#include <event2/event.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "node/base/memory.h"

struct alarm {
    int timer;
    struct event *event;
    void (*ring)(void *context);
    void *context;
};

static void on_readable(evutil_socket_t timer, short what, void *argument) {
    (void)what;
    struct alarm *alarm = argument;
    uint64_t rings;
    if (read(timer, &rings, sizeof rings) == sizeof rings)
        alarm->ring(alarm->context);
}

struct alarm *alarm_create(struct event_base *base, void (*ring)(void *context), void *context) {
    struct alarm *alarm = memory_allocate(sizeof *alarm);
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    assert(timer >= 0);
    *alarm = (struct alarm){timer, event_new(base, timer, EV_READ | EV_PERSIST, on_readable, alarm), ring,
                            context};
    event_add(alarm->event, NULL);
    return alarm;
}

void alarm_destroy(struct alarm *alarm) {
    event_free(alarm->event);
    close(alarm->timer);
    free(alarm);
}

void alarm_set(struct alarm *alarm, uint64_t after_us) {
    /* The extra nanosecond keeps a delay of zero from disarming the timer. */
    struct itimerspec setting = {
        .it_value = {(time_t)(after_us / 1000000), (long)(after_us % 1000000) * 1000 + 1}};
    timerfd_settime(alarm->timer, 0, &setting, NULL);
}
