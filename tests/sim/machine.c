/* replication/machine.h, for the node that is running. */
#include "replication/machine.h"

#include <stdio.h>

#include "tests/sim/world.h"

static const int64_t first_unix_us = INT64_C(1800000000) * SECOND;

uint64_t machine_steady_us(void) {
    const struct node *node = world.running;
    int64_t uptime_us = (int64_t)(world.now_us - node->booted_us) + INT64_C(5) * SECOND;
    return (uint64_t)(uptime_us + uptime_us * node->drift_ppm / SECOND);
}

uint64_t machine_unix_us(void) {
    return (uint64_t)(first_unix_us + world.running->wall_error_us) + world.now_us;
}

struct id machine_random_id(void) {
    struct id id;
    for (size_t i = 0; i < ID_BYTES; i++)
        id.bytes[i] = (uint8_t)random_between(0, UINT8_MAX);
    return id;
}

struct boot_id machine_boot_id(void) {
    struct boot_id id = {0};
    snprintf(id.text, sizeof id.text, "%u", world.running->boot_count);
    return id;
}

struct timeval timeval_of_ms(unsigned duration_ms) {
    return (struct timeval){duration_ms / MS, (suseconds_t)(duration_ms % MS) * MS};
}
