#include "tests/sim/world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "tests/sim/ledger.h"

struct world world;

/* SplitMix64. */
uint64_t random_between(uint64_t low, uint64_t high) {
    uint64_t bits = world.chance += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return low + (bits ^ (bits >> 31)) % (high - low + 1);
}

bool one_in(uint64_t count) {
    return random_between(1, count) == 1;
}

void world_begin(uint64_t seed, bool is_traced) {
    world = (struct world){.seed = seed, .chance = seed, .is_traced = is_traced};
    TAILQ_INIT(&world.timers);
    world.node_count = random_between(2, MAX_NODES);
    world.longest_delay_us = one_in(2) ? MS : 20 * MS;
    world.longest_sync_us = one_in(2) ? 2 * MS : 40 * MS;
    FOR_EACH_NODE(node) {
        node->name[0] = (char)('A' + (node - world.nodes));
        node->drift_ppm = (int64_t)random_between(0, CLOCK_DRIFT_PPM - 20) - (CLOCK_DRIFT_PPM - 20) / 2;
        node->wall_error_us = ((int64_t)random_between(0, 20) - 10) * SECOND;
    }
}

struct node *world_node_named(const char *name) {
    return &world.nodes[name[0] - 'A'];
}

void timer_cancel(struct timer *timer) {
    if (timer->is_set)
        TAILQ_REMOVE(&world.timers, timer, entry);
    timer->is_set = false;
}

void timer_set(struct timer *timer, uint64_t delay_us) {
    timer_cancel(timer);
    timer->is_set = true;
    timer->due_us = world.now_us + delay_us;
    struct timer *later = TAILQ_FIRST(&world.timers);
    while (later != NULL && later->due_us <= timer->due_us)
        later = TAILQ_NEXT(later, entry);
    if (later != NULL)
        TAILQ_INSERT_BEFORE(later, timer, entry);
    else
        TAILQ_INSERT_TAIL(&world.timers, timer, entry);
}

void timer_ensure(struct timer *timer, uint64_t delay_us) {
    if (!timer->is_set)
        timer_set(timer, delay_us);
}

static void ring(struct timer *timer) {
    struct node *node = timer->node;
    world.now_us = MAX(world.now_us, timer->due_us);
    if (node != NULL && node->frozen_until_us > world.now_us) {
        timer_set(timer, node->frozen_until_us - world.now_us + random_between(0, 100));
        return;
    }
    timer_cancel(timer);
    world.running = node;
    timer->ring(timer->context);
    if (node != NULL)
        ledger_check(node);
}

void world_run(uint64_t duration_us) {
    uint64_t end_us = world.now_us + duration_us;
    while (world.failure[0] == '\0' && !TAILQ_EMPTY(&world.timers) &&
           TAILQ_FIRST(&world.timers)->due_us <= end_us)
        ring(TAILQ_FIRST(&world.timers));
    world.now_us = MAX(world.now_us, end_us);
}

void trace(const struct node *node, const char *format, ...) {
    if (!world.is_traced || world.failure[0] != '\0')
        return;
    printf("%4" PRIu64 ".%06" PRIu64 " %s  ", world.now_us / SECOND, world.now_us % SECOND,
           node != NULL ? node->name : "-");
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

void world_fail(const char *format, ...) {
    if (world.failure[0] != '\0')
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world.failure, sizeof world.failure, format, arguments);
    va_end(arguments);
}
