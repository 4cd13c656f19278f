/* A fair sample of the items of a table that fall due before some time. It changes nothing. */
#pragma once

#include "node/store/table.h"

struct table_sample {
    uint64_t horizon_ms;
    size_t budget; /* The work allowed, counted in items read. Passing over items costs much less. */
    table_visitor *visit;
    void *context;

    /* The results, which start at 0. */
    size_t covered_count; /* Items that were visited, or are known not to be due by the horizon. */
    size_t spent;         /* At most covered_count. It may be over the budget by less than a bucket. */
};

/* Covers a random part of the table, as large as the budget allows and never empty unless the table is. It
 * visits each item in that part whose deadline is before the horizon, and some others. */
void table_sample(const struct table *table, struct table_sample *sample, struct random *random);
