#include "node/server/tracking/broadcasts.h"

#include "node/base/memory.h"
#include "node/server/roster.h"

static const size_t kept_bytes = 64 * KILOBYTE;

struct changed_key {
    struct bytes name; /* Gets its address once the text has stopped moving. */
    uint64_t author;
};

struct broadcasts {
    struct roster *prefixes;
    struct buffer changed; /* Of struct changed_key. */
    struct buffer text;    /* Their names, end to end. */
};

struct broadcasts *broadcasts_create(const struct hasher *hasher) {
    struct broadcasts *broadcasts = memory_allocate(sizeof *broadcasts);
    *broadcasts = (struct broadcasts){.prefixes = roster_create(hasher)};
    return broadcasts;
}

void broadcasts_destroy(struct broadcasts *broadcasts) {
    roster_destroy(broadcasts->prefixes);
    buffer_release(&broadcasts->changed);
    buffer_release(&broadcasts->text);
    free(broadcasts);
}

void broadcasts_subscribe(struct broadcasts *broadcasts, struct tracker *tracker, struct bytes prefix) {
    struct enrolment *enrolment =
        roster_enrol(broadcasts->prefixes, prefix, tracker->client, sizeof *enrolment);
    if (enrolment != NULL)
        *BUFFER_PUSH(&tracker->prefixes, struct enrolment *) = enrolment;
}

void broadcasts_forget(struct tracker *tracker) {
    for (size_t i = 0; i < tracker_prefix_count(tracker); i++)
        roster_withdraw(BUFFER_ITEMS(&tracker->prefixes, struct enrolment *)[i]);
    buffer_release(&tracker->prefixes);
}

size_t broadcasts_prefix_count(const struct broadcasts *broadcasts) {
    return roster_count(broadcasts->prefixes);
}

static bool repeats_last(const struct broadcasts *broadcasts, struct bytes name, uint64_t author) {
    size_t count = BUFFER_COUNT(&broadcasts->changed, struct changed_key);
    if (count == 0)
        return false;
    struct changed_key last = BUFFER_ITEMS(&broadcasts->changed, struct changed_key)[count - 1];
    last.name.data = broadcasts->text.data + broadcasts->text.size - last.name.size;
    return last.author == author && bytes_equal(last.name, name);
}

void broadcasts_note(struct broadcasts *broadcasts, struct bytes name, uint64_t author) {
    if (broadcasts_prefix_count(broadcasts) == 0 || repeats_last(broadcasts, name, author))
        return;
    *BUFFER_PUSH(&broadcasts->changed, struct changed_key) =
        (struct changed_key){{.size = name.size}, author};
    buffer_append(&broadcasts->text, name);
}

static int compare_names(const void *a, const void *b) {
    return bytes_compare(((const struct changed_key *)a)->name, ((const struct changed_key *)b)->name);
}

/* Sorted keys that share a prefix. */
struct span {
    const struct changed_key *first, *end;
    bool has_author;
};

static struct span find_span(const struct changed_key *keys, size_t count, struct bytes prefix) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(keys[middle].name, prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct span span = {keys + low, keys + low, false};
    for (; span.end < keys + count && bytes_start_with(span.end->name, prefix); span.end++)
        span.has_author |= span.end->author != 0;
    return span;
}

/* Each name once, without those that only the given tracker changed. The caller frees the names. */
static struct invalidation list_names(struct span span, const struct tracker *spared) {
    struct bytes *names = memory_allocate((size_t)(span.end - span.first) * sizeof *names);
    size_t count = 0;
    for (const struct changed_key *key = span.first; key < span.end; key++)
        if ((spared == NULL || key->author != spared->serial) &&
            (count == 0 || !bytes_equal(names[count - 1], key->name)))
            names[count++] = key->name;
    return (struct invalidation){.names = names, .count = count};
}

static void release_list(struct invalidation *list) {
    invalidation_release(list);
    free((void *)list->names);
}

static void send_span(const struct topic *prefix, struct span span) {
    struct invalidation all = list_names(span, NULL);
    const struct enrolment *enrolment;
    TAILQ_FOREACH (enrolment, &prefix->enrolments, in_topic) {
        struct tracker *tracker = enrolment->client->tracker;
        if (!span.has_author || !tracker->no_loop) {
            tracker_send(tracker, &all);
            continue;
        }
        struct invalidation of_others = list_names(span, tracker);
        if (of_others.count > 0)
            tracker_send(tracker, &of_others);
        release_list(&of_others);
    }
    release_list(&all);
}

void broadcasts_send(struct broadcasts *broadcasts) {
    size_t count = BUFFER_COUNT(&broadcasts->changed, struct changed_key);
    if (count == 0)
        return;
    struct changed_key *keys = BUFFER_ITEMS(&broadcasts->changed, struct changed_key);
    const char *text = broadcasts->text.data;
    for (size_t i = 0; i < count; text += keys[i++].name.size)
        keys[i].name.data = text;
    qsort(keys, count, sizeof *keys, compare_names);
    for (const struct topic *prefix = roster_first(broadcasts->prefixes); prefix != NULL;
         prefix = roster_next(prefix)) {
        struct span span = find_span(keys, count, prefix->name);
        if (span.first < span.end)
            send_span(prefix, span);
    }
    buffer_reset(&broadcasts->changed, kept_bytes);
    buffer_reset(&broadcasts->text, kept_bytes);
}
