/* SORT and SORT_RO. */
#include "node/commands/sort.h"

#include <errno.h>
#include <math.h>

#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/store/values/list.h"
#include "node/store/values/map.h"
#include "node/store/values/string.h"
#include "node/store/values/zset.h"

struct sort {
    struct call *call;
    bool is_descending, is_alphabetic, keeps_order;
    int64_t skipped, limit;          /* A negative limit is none. */
    const struct bytes *by, *target; /* NULL if not given. */
    struct buffer gets;              /* Of struct bytes. */

    struct buffer elements; /* Each after its size. */
    size_t count;
    struct buffer weights; /* Likewise, for an alphabetic sort with BY. */
    struct buffer scratch;
};

struct item {
    struct bytes element;
    union {
        double score;
        struct bytes weight; /* Its data is NULL if BY found none. */
    };
};

size_t sort_target_index(const struct bytes *argv, size_t argc) {
    size_t index = 0;
    for (size_t i = 2; i + 1 < argc; i++) {
        if (bytes_is_word(argv[i], "store"))
            index = ++i;
        else if (bytes_is_word(argv[i], "by") || bytes_is_word(argv[i], "get"))
            i++;
    }
    return index;
}

static bool read_options(struct sort *sort) {
    struct call *call = sort->call;
    for (size_t i = 2; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        size_t left = call->argc - i - 1;
        if (bytes_is_word(word, "asc") || bytes_is_word(word, "desc")) {
            sort->is_descending = bytes_is_word(word, "desc");
        } else if (bytes_is_word(word, "alpha")) {
            sort->is_alphabetic = true;
        } else if (left >= 2 && bytes_is_word(word, "limit")) {
            if (!argument_integer(call, i + 1, &sort->skipped) ||
                !argument_integer(call, i + 2, &sort->limit))
                return false;
            i += 2;
        } else if (left >= 1 && bytes_is_word(word, "store") && (call->command->flags & COMMAND_WRITE)) {
            sort->target = &call->argv[++i];
        } else if (left >= 1 && bytes_is_word(word, "by")) {
            sort->by = &call->argv[++i];
            sort->keeps_order |= memchr(sort->by->data, '*', sort->by->size) == NULL;
        } else if (left >= 1 && bytes_is_word(word, "get")) {
            *BUFFER_PUSH(&sort->gets, struct bytes) = call->argv[++i];
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    if (sort->gets.size == 0)
        *BUFFER_PUSH(&sort->gets, struct bytes) = BYTES("#");
    return true;
}

/* Finds what "prefix*suffix", "prefix*suffix->field" or "#" stands for, and puts it in found->value.text. */
static bool look_up(struct sort *sort, struct bytes pattern, struct bytes element, struct field *found) {
    if (bytes_equal(pattern, BYTES("#"))) {
        found->value.text = element;
        return true;
    }
    const char *star = memchr(pattern.data, '*', pattern.size), *end = pattern.data + pattern.size;
    if (star == NULL)
        return false;
    const char *arrow = memmem(star, (size_t)(end - star), "->", 2);
    bool names_field = arrow != NULL && arrow + 2 < end;
    sort->scratch.size = 0;
    buffer_append(&sort->scratch, (struct bytes){pattern.data, (size_t)(star - pattern.data)});
    buffer_append(&sort->scratch, element);
    buffer_append(&sort->scratch, (struct bytes){star + 1, (size_t)((names_field ? arrow : end) - star - 1)});

    struct keyspace *keyspace = sort->call->keyspace;
    const struct entry *entry = keyspace_find(keyspace, buffer_bytes(&sort->scratch), FIND_READ).entry;
    if (entry == NULL || entry->type != (names_field ? VALUE_HASH : VALUE_STRING))
        return false;
    if (names_field)
        return map_find(entry, (struct bytes){arrow + 2, (size_t)(end - arrow - 2)}, keyspace->now_ms, found);
    found->value.text = entry_string(entry);
    return true;
}

static void add_element(struct sort *sort, struct bytes element) {
    buffer_append_sized(&sort->elements, element);
    sort->count++;
}

static bool collect_set_member(void *sort, const struct field *field) {
    add_element(sort, field->name.text);
    return true;
}

static bool collect_zset_member(void *sort, struct bytes member, double score) {
    (void)score;
    add_element(sort, member);
    return true;
}

struct span {
    size_t first, count;
};

static struct span limited(const struct sort *sort, size_t count) {
    size_t skipped = sort->skipped > 0 ? (size_t)sort->skipped : 0;
    size_t first = skipped < count ? skipped : count;
    return (struct span){first, (size_t)sort->limit < count - first ? (size_t)sort->limit : count - first};
}

/* The part of a list or sorted set that can be in the result. If that is not all, LIMIT is used up. */
static struct span take_needed(struct sort *sort, size_t count) {
    if (!sort->keeps_order)
        return (struct span){0, count};
    struct span span = limited(sort, count);
    sort->skipped = 0;
    if (sort->is_descending)
        span.first = count - span.first - span.count;
    return span;
}

static void collect(struct sort *sort, const struct entry *entry) {
    if (entry->type == VALUE_LIST) {
        struct span span = take_needed(sort, list_length(entry));
        struct list_iterator iterator = list_iterate(entry, span.first);
        struct element element;
        for (size_t i = 0; i < span.count && list_next(&iterator, &element); i++)
            add_element(sort, element.text);
    } else if (entry->type == VALUE_ZSET) {
        struct span span = take_needed(sort, zset_count(entry));
        zset_visit(entry, (struct zset_span){span.first, span.count, false}, collect_zset_member, sort);
    } else {
        map_each(entry, NOTHING_DUE_MS, collect_set_member, sort);
        /* A set's order means nothing, and must not end up in a list. */
        if (sort->keeps_order && sort->target != NULL) {
            sort->keeps_order = false;
            sort->is_alphabetic = true;
            sort->by = NULL;
        }
    }
}

/* More lenient than a sorted set, as in Redis: an empty text is 0, and spaces may come first. */
static bool parse_weight(struct sort *sort, struct bytes text, double *score) {
    sort->scratch.size = 0;
    buffer_append(&sort->scratch, text);
    buffer_append(&sort->scratch, BYTES("\0"));
    char *end;
    errno = 0;
    *score = strtod(sort->scratch.data, &end);
    return end == sort->scratch.data + text.size && errno != ERANGE && !isnan(*score);
}

static bool weigh_as_numbers(struct sort *sort, struct item *items, size_t count) {
    bool are_numbers = true;
    for (size_t i = 0; i < count; i++) {
        struct field found;
        items[i].score = 0;
        if (look_up(sort, sort->by != NULL ? *sort->by : BYTES("#"), items[i].element, &found))
            are_numbers &= parse_weight(sort, found.value.text, &items[i].score);
    }
    return are_numbers;
}

static void weigh_as_texts(struct sort *sort, struct item *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct field found;
        bool is_found = look_up(sort, *sort->by, items[i].element, &found);
        if (is_found)
            buffer_append_sized(&sort->weights, found.value.text);
        items[i].weight.data = is_found ? "" : NULL;
    }
    for (size_t i = 0, at = 0; i < count; i++)
        if (items[i].weight.data != NULL)
            items[i].weight = buffer_next_sized(&sort->weights, &at);
}

static int compare_elements(const void *a, const void *b) {
    return bytes_compare(((const struct item *)a)->element, ((const struct item *)b)->element);
}

static int compare_scores(const void *a, const void *b) {
    double first = ((const struct item *)a)->score, second = ((const struct item *)b)->score;
    return first == second ? compare_elements(a, b) : (first > second) - (first < second);
}

static int compare_weights(const void *a, const void *b) {
    struct bytes first = ((const struct item *)a)->weight, second = ((const struct item *)b)->weight;
    int order = first.data != NULL && second.data != NULL ? bytes_compare(first, second)
                                                          : (first.data != NULL) - (second.data != NULL);
    return order != 0 ? order : compare_elements(a, b);
}

/* Into ascending order. False means that it has replied with an error. */
static bool arrange(struct sort *sort, struct item *items, size_t count) {
    if (!sort->is_alphabetic) {
        if (!weigh_as_numbers(sort, items, count)) {
            reply_error(sort->call->reply, "ERR One or more scores can't be converted into double");
            return false;
        }
        qsort(items, count, sizeof *items, compare_scores);
    } else if (sort->by != NULL) {
        weigh_as_texts(sort, items, count);
        qsort(items, count, sizeof *items, compare_weights);
    } else {
        qsort(items, count, sizeof *items, compare_elements);
    }
    return true;
}

static void store_list(struct call *call, struct bytes name, const struct buffer *result, size_t count) {
    struct key target = keyspace_find(call->keyspace, name, FIND_WRITE);
    enum cause cause = CAUSE_SORTSTORE;
    keyspace_clear_target(call->keyspace, &target, count == 0);
    for (size_t i = 0, at = 0; i < count; i++)
        keyspace_change(call->keyspace, &target,
                        &(struct change){.kind = CHANGE_LIST_INSERT,
                                         .cause = cause_take(&cause),
                                         .value = buffer_next_sized(result, &at),
                                         .number = i});
    reply_integer(call->reply, (int64_t)count);
}

static void deliver(struct sort *sort, const struct item *items, size_t count) {
    struct reply *reply = sort->call->reply;
    struct span span = limited(sort, count);
    size_t get_count = BUFFER_COUNT(&sort->gets, struct bytes);
    struct buffer stored = {0};
    if (sort->target == NULL)
        reply_array(reply, span.count * get_count);
    for (size_t i = span.first; i < span.first + span.count && (sort->target != NULL || !reply->overflowed);
         i++) {
        struct bytes element = items[sort->is_descending ? count - 1 - i : i].element;
        for (size_t get = 0; get < get_count; get++) {
            struct field found;
            bool is_found = look_up(sort, BUFFER_ITEMS(&sort->gets, struct bytes)[get], element, &found);
            if (sort->target != NULL)
                buffer_append_sized(&stored, is_found ? found.value.text : BYTES(""));
            else if (is_found)
                reply_bulk(reply, found.value.text);
            else
                reply_null(reply);
        }
    }
    if (sort->target != NULL)
        store_list(sort->call, *sort->target, &stored, span.count * get_count);
    buffer_release(&stored);
}

static void run(struct sort *sort) {
    const struct entry *entry = keyspace_find(sort->call->keyspace, sort->call->argv[1], FIND_READ).entry;
    if (entry != NULL) {
        if (entry->type != VALUE_SET && entry->type != VALUE_ZSET &&
            !check_type(sort->call, entry, VALUE_LIST))
            return;
        collect(sort, entry);
    }
    size_t count = sort->count;
    struct item *items = memory_allocate(count * sizeof *items);
    for (size_t i = 0, at = 0; i < count; i++)
        items[i].element = buffer_next_sized(&sort->elements, &at);
    if (sort->keeps_order || arrange(sort, items, count))
        deliver(sort, items, count);
    free(items);
}

static void command_sort(struct call *call) {
    struct sort sort = {.call = call, .limit = -1};
    if (read_options(&sort))
        run(&sort);
    buffer_release(&sort.gets);
    buffer_release(&sort.elements);
    buffer_release(&sort.weights);
    buffer_release(&sort.scratch);
}

#define SORT_CLASSES (CLASS_SET | CLASS_SORTEDSET | CLASS_LIST | CLASS_DANGEROUS)
#define SORT_SYNTAX "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC|DESC] [ALPHA]"

static const struct command commands[] = {
    {"sort", command_sort, -2, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_KEYS_IN_OPTIONS, SORT_CLASSES,
     ONE_KEY, SORT_SYNTAX " [STORE target]",
     "Puts a list, set or sorted set in order, and gives or stores the result."},
    {"sort_ro", command_sort, -2, COMMAND_READONLY | COMMAND_KEYS_IN_OPTIONS, SORT_CLASSES, ONE_KEY,
     SORT_SYNTAX, "SORT without STORE, which a replica can run."},
};

const struct command_family sort_commands = COMMAND_FAMILY("generic", commands);
