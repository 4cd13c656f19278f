/* Reads a set or a hash. Both are maps: a set's members are fields with no value and no deadline.
 *
 * A NULL entry is an empty map. Fields that are due at now_ms are left out, whether or not they are still
 * stored. Nothing here changes anything, so any number of threads may read at once. */
#pragma once

#include "node/base/random.h"
#include "node/store/entry.h"
#include "node/store/values/element.h"

/* As now_ms, it shows every field that is stored. */
enum { NOTHING_DUE_MS = 0 };

/* Its texts may point into itself, so it is not to be copied. They are valid until the key next changes. */
struct field {
    struct element name, value;
    uint64_t deadline_ms;
};

/* Returns whether to go on. The field lasts only for the call. Must not change the map. */
typedef bool field_visitor(void *context, const struct field *field);

/* Takes constant time, and a little more for each field that is due but still stored. */
size_t map_count(const struct entry *entry, uint64_t now_ms);
bool map_find(const struct entry *entry, struct bytes name, uint64_t now_ms, struct field *field);

/* Visits every field. Returns false if the visitor stopped it. */
bool map_each(const struct entry *entry, uint64_t now_ms, field_visitor *visit, void *context);
/* Examines about count fields and returns the next cursor: see table_scan(). A small map is one step,
 * whatever the cursor. */
uint32_t map_scan(const struct entry *entry, uint64_t now_ms, uint32_t cursor, size_t count,
                  field_visitor *visit, void *context);

struct map_draw {
    struct random *random;
    size_t count;
    bool is_distinct; /* No field comes twice, so a small map may give fewer than count. */
};

/* Visits random fields, each as likely as any other, in constant time for each. An empty map gives none. */
void map_draw(const struct entry *entry, uint64_t now_ms, struct map_draw draw, field_visitor *visit,
              void *context);
