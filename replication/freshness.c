#include "replication/freshness.h"

#include <string.h>
#include <sys/param.h>

void freshness_note(struct freshness *freshness, struct sighting sighting) {
    struct sighting *list = freshness->sightings;
    if (freshness->count > 0 && list[freshness->count - 1].end_offset == sighting.end_offset)
        freshness->count--;
    if (freshness->count == FRESHNESS_MAX_SIGHTINGS) {
        freshness->count /= 2;
        for (size_t i = 1; i < freshness->count; i++)
            list[i] = list[2 * i];
    }
    list[freshness->count++] = sighting;
}

uint64_t freshness_reach(struct freshness *freshness, uint64_t offset, uint64_t known_us) {
    struct sighting *list = freshness->sightings;
    size_t reached = 0;
    for (; reached < freshness->count && list[reached].end_offset <= offset; reached++)
        known_us = MAX(known_us, list[reached].time_us);
    freshness->count -= reached;
    memmove(list, list + reached, freshness->count * sizeof *list);
    return known_us;
}
