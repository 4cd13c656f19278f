/* How many keys, and how many bytes, fall due in each coming interval. Only a key's own deadline counts, not
 * those of its fields. It changes nothing in the store. */
#pragma once

#include "node/base/random.h"
#include "node/store/store.h"

struct forecast_request {
    unsigned first_db, db_count;
    uint64_t now_ms, interval_ms;
    size_t interval_count;
    size_t samples; /* Bounds the work. With no more keys than this, the forecast is exact. */
};

/* A sampled key stands for several, so these are not whole numbers. */
struct forecast_tally {
    double keys, bytes;
    double variance; /* Of keys. */
};

struct forecast {
    size_t key_count, covered_count; /* It is exact if they are equal. */
    double max_weight;               /* The most keys that one stands for. */
    struct forecast_tally overdue;   /* Past their deadlines, and still stored. */
    struct forecast_tally intervals[];
};

/* The caller frees the result. */
struct forecast *forecast_make(const struct store *store, const struct forecast_request *request,
                               struct random *random);
/* In about 19 forecasts of 20, or more, the true number of keys is within this of the tally. */
double forecast_margin(const struct forecast *forecast, const struct forecast_tally *tally);
