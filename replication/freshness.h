/* How recent a copy of the log is known to be. No I/O: times are passed in, by the local steady clock.
 *
 * If the primary's log was no longer than some offset at some time, then a copy that has reached the offset
 * holds every write made before that time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { FRESHNESS_MAX_SIGHTINGS = 128 };

struct sighting {
    uint64_t time_us, end_offset;
};

/* All zeroes is empty. */
struct freshness {
    size_t count;
    struct sighting sightings[FRESHNESS_MAX_SIGHTINGS]; /* Not yet reached, oldest first. */
};

/* Once full it keeps only every other sighting, which makes a copy seem older and never fresher. */
void freshness_note(struct freshness *freshness, struct sighting sighting);
/* The copy has reached the offset. Returns the latest time that it is known to be complete for, which is no
 * earlier than known_us. */
uint64_t freshness_reach(struct freshness *freshness, uint64_t offset, uint64_t known_us);
