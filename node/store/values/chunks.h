/* A long list: runs of up to 8 KB, under a directory that finds an index by binary search. */
#pragma once

#include "node/base/worker.h"
#include "node/store/values/run.h"

enum { CHUNKS_LARGE_BYTES = 1 << 20 }; /* From this size on, freeing is left to another thread. */

struct chunks;

/* Copies the run. The caller owns the result, as it does a copy. */
struct chunks *chunks_create(struct run run);
struct chunks *chunks_copy(const struct chunks *chunks);
void chunks_destroy(void *chunks);

size_t chunks_length(const struct chunks *chunks);
size_t chunks_bytes(const struct chunks *chunks);
/* At least one. None is empty, unless it is the only one. */
size_t chunks_count(const struct chunks *chunks);
struct run chunks_run(const struct chunks *chunks, size_t chunk);
/* Returns the chunk that has the index, and makes the index count from that chunk's start. The length is
 * found at the end of the last. */
size_t chunks_find(const struct chunks *chunks, size_t *index);

/* An element must not point into the list. */
void chunks_insert(struct chunks *chunks, size_t index, const struct encoded_element *element);
void chunks_replace(struct chunks *chunks, size_t index, const struct encoded_element *element);
/* A reclaimer, unless it is NULL, frees a long stretch in the background. */
void chunks_remove(struct chunks *chunks, size_t index, size_t count, struct worker *reclaimer);
/* Of count elements from the index on, removes those that equal this one. */
void chunks_remove_equal(struct chunks *chunks, size_t index, size_t count,
                         const struct encoded_element *element);
