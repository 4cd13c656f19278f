#include "node/store/forecast.h"

#include <math.h>

#include "node/base/buffer.h"
#include "node/base/memory.h"
#include "node/store/database.h"
#include "node/store/table_sample.h"

/* A key that was seen. What it stands for is known only once its database has been sampled. */
struct sighting {
    struct forecast_tally *tally;
    size_t bytes;
};

struct survey {
    const struct forecast_request *request;
    struct forecast *forecast;
    uint64_t horizon_ms;
    struct buffer sightings;
};

static void sight(void *context, void *item) {
    struct survey *survey = context;
    const struct entry *entry = item;
    if (entry->deadline_ms >= survey->horizon_ms)
        return;
    const struct forecast_request *request = survey->request;
    struct forecast_tally *tally =
        deadline_is_due(entry->deadline_ms, request->now_ms)
            ? &survey->forecast->overdue
            : &survey->forecast->intervals[(entry->deadline_ms - request->now_ms) / request->interval_ms];
    *BUFFER_PUSH(&survey->sightings, struct sighting) = (struct sighting){tally, entry_bytes(entry)};
}

/* Returns how much of the budget it spent. */
static size_t add_table(struct survey *survey, const struct table *table, size_t budget,
                        struct random *random) {
    struct table_sample sample = {
        .horizon_ms = survey->horizon_ms, .budget = budget, .visit = sight, .context = survey};
    survey->sightings.size = 0;
    table_sample(table, &sample, random);

    double weight = (double)table_count(table) / (double)sample.covered_count;
    for (size_t i = 0; i < BUFFER_COUNT(&survey->sightings, struct sighting); i++) {
        struct sighting sighting = BUFFER_ITEMS(&survey->sightings, struct sighting)[i];
        sighting.tally->keys += weight;
        sighting.tally->bytes += weight * (double)sighting.bytes;
        sighting.tally->variance += weight * (weight - 1);
    }
    survey->forecast->key_count += table_count(table);
    survey->forecast->covered_count += sample.covered_count;
    survey->forecast->max_weight = fmax(survey->forecast->max_weight, weight);
    return sample.spent;
}

struct source {
    const struct table *table;
    size_t key_count;
};

static int compare_sources(const void *a, const void *b) {
    const struct source *first = a, *second = b;
    return (first->key_count > second->key_count) - (first->key_count < second->key_count);
}

/* Databases share the budget evenly. The smallest go first, and leave what they do not need to the rest. */
struct forecast *forecast_make(const struct store *store, const struct forecast_request *request,
                               struct random *random) {
    struct source *sources = memory_allocate(request->db_count * sizeof *sources);
    size_t count = 0;
    struct forecast *forecast =
        memory_allocate_zeroed(sizeof *forecast + request->interval_count * sizeof forecast->intervals[0]);
    forecast->max_weight = 1;
    struct survey survey = {.request = request,
                            .forecast = forecast,
                            .horizon_ms = request->now_ms + request->interval_ms * request->interval_count};
    for (unsigned db = request->first_db; db < request->first_db + request->db_count; db++) {
        const struct database *database = store_database(store, db);
        size_t key_count = table_count(database->table);
        if (database->timed_count > 0 && table_earliest(database->table) < survey.horizon_ms) {
            sources[count++] = (struct source){database->table, key_count};
        } else {
            forecast->key_count += key_count;
            forecast->covered_count += key_count;
        }
    }
    qsort(sources, count, sizeof *sources, compare_sources);
    for (size_t i = 0, left = request->samples; i < count; i++) {
        size_t spent = add_table(&survey, sources[i].table, left / (count - i), random);
        left = spent < left ? left - spent : 0;
    }
    buffer_release(&survey.sightings);
    free(sources);
    return forecast;
}

/* Two standard deviations, and more where few keys were seen: a sample that shows none is consistent with
 * three times what one would stand for. */
double forecast_margin(const struct forecast *forecast, const struct forecast_tally *tally) {
    double unseen = forecast->max_weight - 1;
    return sqrt(4 * tally->variance + unseen * unseen) + 2 * unseen;
}
