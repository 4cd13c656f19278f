/* Bytes that are added at the back and taken from the front. All zeroes is an empty spool. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct spool {
    uint8_t *data;
    size_t size, capacity;
};

/* Returns room for that many bytes at the back. The caller adds to size what it fills. */
uint8_t *spool_reserve(struct spool *spool, size_t size);
void spool_append(struct spool *spool, const void *bytes, size_t size);
/* Moves the rest to the front, and gives back the room that one huge item needed. */
void spool_consume(struct spool *spool, size_t size);
void spool_release(struct spool *spool);
