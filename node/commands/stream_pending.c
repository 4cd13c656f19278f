/* Listing, acknowledging and claiming a group's pending items. */
#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/commands/consumers.h"
#include "node/commands/families.h"

enum { DEFAULT_CLAIM_COUNT = 100, LOOKS_PER_CLAIM = 10, NOT_GIVEN = -1 };

static void command_xack(struct call *call) {
    struct group_access access;
    if (!open_group(call, call->argv[1], call->argv[2], FIND_READ_WRITE, &access) ||
        (access.group != NULL && !arguments_are_ids(call, 3)))
        return;
    int64_t count = 0;
    struct stream_id id;
    for (size_t i = 3; access.group != NULL && i < call->argc; i++)
        count += stream_id_parse(call->argv[i], 0, &id) && forget_pending(&access, id);
    reply_integer(call->reply, count);
}

static void reply_summary(struct reply *reply, const struct stream_group *group) {
    size_t count = rank_tree_count(&group->pending);
    reply_array(reply, 4);
    reply_integer(reply, (int64_t)count);
    if (count == 0) {
        reply_null(reply);
        reply_null(reply);
        reply_null_array(reply);
        return;
    }
    reply_id(reply, stream_pending_at(group, NULL, 0)->id);
    reply_id(reply, stream_pending_at(group, NULL, count - 1)->id);
    size_t mark = reply_mark(reply), busy_count = 0;
    const struct stream_consumer *consumer;
    for (size_t i = 0; (consumer = stream_consumer_at(group, i)) != NULL; i++) {
        int64_t own_count = (int64_t)rank_tree_count(&consumer->pending);
        if (own_count == 0)
            continue;
        reply_array(reply, 2);
        reply_bulk(reply, consumer->name);
        reply_decimal(reply, own_count);
        busy_count++;
    }
    reply_array_at(reply, mark, busy_count);
}

struct listing {
    struct stream_id first, last;
    int64_t min_idle_ms, limit;
    const struct bytes *consumer; /* NULL for all. */
};

static bool read_listing(struct call *call, struct listing *listing) {
    *listing = (struct listing){0};
    bool is_in_range = call->argc >= 6 && call->argc <= 9;
    size_t start = is_in_range && bytes_is_word(call->argv[3], "idle") ? 5 : 3;
    if (start == 5 && !argument_integer(call, 4, &listing->min_idle_ms))
        return false;
    if (!is_in_range || call->argc < start + 3) {
        reply_syntax_error(call->reply);
        return false;
    }
    listing->consumer = start + 3 < call->argc ? &call->argv[start + 3] : NULL;
    return argument_integer(call, start + 2, &listing->limit) &&
           argument_start(call, start, &listing->first) && argument_end(call, start + 1, &listing->last);
}

static void reply_listing(struct call *call, const struct stream_group *group,
                          const struct listing *listing) {
    const struct stream_consumer *consumer = NULL;
    if (listing->consumer != NULL && (consumer = stream_find_consumer(group, *listing->consumer)) == NULL) {
        reply_array(call->reply, 0);
        return;
    }
    size_t mark = reply_mark(call->reply), count = 0;
    for (size_t i = stream_pending_before(group, consumer, listing->first); (int64_t)count < listing->limit;
         i++) {
        const struct stream_pending *pending = stream_pending_at(group, consumer, i);
        if (pending == NULL || stream_id_is_before(listing->last, pending->id))
            break;
        if (idle_ms(call, pending->delivered_ms) < listing->min_idle_ms)
            continue;
        reply_array(call->reply, 4);
        reply_id(call->reply, pending->id);
        reply_bulk(call->reply, pending->consumer->name);
        reply_integer(call->reply, idle_ms(call, pending->delivered_ms));
        reply_integer(call->reply, pending->delivery_count);
        count++;
    }
    reply_array_at(call->reply, mark, count);
}

static void command_xpending(struct call *call) {
    struct listing listing;
    bool is_summary = call->argc == 3;
    if (!is_summary && !read_listing(call, &listing))
        return;
    struct group_access access = find_group(call, call->argv[1], call->argv[2], FIND_READ);
    if (!check_named_group(&access))
        return;
    if (is_summary)
        reply_summary(call->reply, access.group);
    else
        reply_listing(call, access.group, &listing);
}

struct claim {
    int64_t min_idle_ms, delivered_ms, delivery_count; /* A negative count stands for none given. */
    bool is_forced, gives_just_ids;
    struct stream_id last_id;
};

static bool read_claim_number(struct call *call, size_t index, const char *what, const char *command,
                              int64_t *number) {
    if (integer_parse(call->argv[index], number))
        return true;
    reply_error(call->reply, "ERR Invalid %s argument for %s", what, command);
    return false;
}

static bool begin_claim(struct call *call, const char *command, struct claim *claim) {
    *claim = (struct claim){.delivered_ms = call_unix_ms(call), .delivery_count = NOT_GIVEN};
    return read_claim_number(call, 4, "min-idle-time", command, &claim->min_idle_ms);
}

/* Leaves the index at the option's last argument. */
static bool read_claim_option(struct call *call, size_t *index, struct claim *claim) {
    struct bytes word = call->argv[*index];
    bool has_value = *index + 1 < call->argc, is_idle = bytes_is_word(word, "idle");
    if (bytes_is_word(word, "force")) {
        claim->is_forced = true;
    } else if (bytes_is_word(word, "justid")) {
        claim->gives_just_ids = true;
    } else if (has_value && (is_idle || bytes_is_word(word, "time"))) {
        int64_t ms, now_ms = call_unix_ms(call);
        if (!read_claim_number(call, ++*index, is_idle ? "IDLE option" : "TIME option", "XCLAIM", &ms))
            return false;
        /* The client's clock may differ from ours, so a time that cannot be is taken as now. */
        int64_t given_ms = is_idle && ms >= 0 ? now_ms - ms : ms;
        claim->delivered_ms = given_ms < 0 || given_ms > now_ms ? now_ms : given_ms;
    } else if (has_value && bytes_is_word(word, "retrycount")) {
        return read_claim_number(call, ++*index, "RETRYCOUNT option", "XCLAIM", &claim->delivery_count);
    } else if (has_value && bytes_is_word(word, "lastid")) {
        return argument_id(call, ++*index, &claim->last_id);
    } else {
        reply_error(call->reply, "ERR Unrecognized XCLAIM option '%.*s'", BYTES_SHOWN(word));
        return false;
    }
    return true;
}

/* Returns whether it added to the reply. An item that has left the stream stops being pending. */
static bool claim_item(struct group_access *access, const struct claim *claim, struct stream_id id) {
    struct call *call = access->call;
    struct stream_item item;
    if (!stream_find(access->stream, id, &item)) {
        forget_pending(access, id);
        return false;
    }
    const struct stream_pending *pending = stream_find_pending(access->group, id);
    if (pending != NULL ? idle_ms(call, pending->delivered_ms) < claim->min_idle_ms : !claim->is_forced)
        return false;
    int64_t count = pending != NULL ? pending->delivery_count : 1;
    if (claim->delivery_count >= 0)
        count = claim->delivery_count;
    else if (!claim->gives_just_ids)
        count = count_one_more(count);
    see_consumer(access, call->argv[3], true);
    deliver(access, &(struct stream_delivery){id, call->argv[3], claim->delivered_ms, count});
    if (claim->gives_just_ids)
        reply_id(call->reply, id);
    else
        reply_item(call->reply, &item);
    return true;
}

static void command_xclaim(struct call *call) {
    struct group_access access = find_group(call, call->argv[1], call->argv[2], FIND_READ_WRITE);
    struct claim claim;
    if (!check_named_group(&access) || !begin_claim(call, "XCLAIM", &claim))
        return;
    struct stream_id id;
    size_t ids_end = 5;
    while (ids_end < call->argc && stream_id_parse(call->argv[ids_end], 0, &id))
        ids_end++;
    for (size_t i = ids_end; i < call->argc; i++)
        if (!read_claim_option(call, &i, &claim))
            return;

    if (stream_id_is_before(access.group->last_id, claim.last_id))
        move_group(&access, call->argv[2], claim.last_id, access.group->read_count, CAUSE_NONE);
    see_consumer(&access, call->argv[3], false);
    size_t mark = reply_mark(call->reply), count = 0;
    for (size_t i = 5; i < ids_end; i++)
        count += stream_id_parse(call->argv[i], 0, &id) && claim_item(&access, &claim, id);
    reply_array_at(call->reply, mark, count);
    close_group(&access);
}

static bool read_sweep_options(struct call *call, struct claim *claim, size_t *limit) {
    int64_t count = DEFAULT_CLAIM_COUNT;
    for (size_t i = 6; i < call->argc; i++) {
        if (bytes_is_word(call->argv[i], "justid")) {
            claim->gives_just_ids = true;
        } else if (i + 1 == call->argc || !bytes_is_word(call->argv[i], "count")) {
            reply_syntax_error(call->reply);
            return false;
        } else if (!integer_parse(call->argv[++i], &count) || count < 1 ||
                   count > INT64_MAX / (int64_t)sizeof(struct stream_id)) {
            reply_error(call->reply, "ERR COUNT must be > 0");
            return false;
        }
    }
    *limit = (size_t)count;
    return true;
}

/* Sorts the ids to claim from those whose items are gone, and returns where the next sweep would start. */
static struct stream_id sweep(const struct group_access *access, const struct claim *claim,
                              struct stream_id start, size_t limit, struct buffer *idle,
                              struct buffer *gone) {
    size_t index = stream_pending_before(access->group, NULL, start);
    for (size_t looks = limit * LOOKS_PER_CLAIM;; looks--) {
        const struct stream_pending *pending = stream_pending_at(access->group, NULL, index++);
        if (pending == NULL)
            return STREAM_ID_MIN;
        if (looks == 0 ||
            BUFFER_COUNT(idle, struct stream_id) + BUFFER_COUNT(gone, struct stream_id) == limit)
            return pending->id;
        struct stream_item item;
        if (!stream_find(access->stream, pending->id, &item))
            *BUFFER_PUSH(gone, struct stream_id) = pending->id;
        else if (idle_ms(access->call, pending->delivered_ms) >= claim->min_idle_ms)
            *BUFFER_PUSH(idle, struct stream_id) = pending->id;
    }
}

static void command_xautoclaim(struct call *call) {
    struct claim claim;
    struct stream_id start;
    size_t limit;
    struct group_access access = find_group(call, call->argv[1], call->argv[2], FIND_READ_WRITE);
    if (!begin_claim(call, "XAUTOCLAIM", &claim) || !argument_start(call, 5, &start) ||
        !read_sweep_options(call, &claim, &limit) || !check_named_group(&access))
        return;
    see_consumer(&access, call->argv[3], false);
    struct buffer idle = {0}, gone = {0};
    reply_array(call->reply, 3);
    reply_id(call->reply, sweep(&access, &claim, start, limit, &idle, &gone));
    reply_array(call->reply, BUFFER_COUNT(&idle, struct stream_id));
    for (size_t i = 0; i < BUFFER_COUNT(&idle, struct stream_id); i++)
        claim_item(&access, &claim, BUFFER_ITEMS(&idle, struct stream_id)[i]);
    reply_array(call->reply, BUFFER_COUNT(&gone, struct stream_id));
    for (size_t i = 0; i < BUFFER_COUNT(&gone, struct stream_id); i++) {
        reply_id(call->reply, BUFFER_ITEMS(&gone, struct stream_id)[i]);
        forget_pending(&access, BUFFER_ITEMS(&gone, struct stream_id)[i]);
    }
    buffer_release(&idle);
    buffer_release(&gone);
    close_group(&access);
}

static const struct command commands[] = {
    {"xack", command_xack, -4, COMMAND_WRITE | COMMAND_FAST, CLASS_STREAM, ONE_KEY, "key group id [id ...]",
     "Marks entries as done, so that they are no longer pending."},
    {"xpending", command_xpending, -3, COMMAND_READONLY, CLASS_STREAM, ONE_KEY,
     "key group [[IDLE milliseconds] start end count [consumer]]",
     "Sums up or lists the entries that were delivered but not acknowledged."},
    {"xclaim", command_xclaim, -6, COMMAND_WRITE | COMMAND_FAST, CLASS_STREAM, ONE_KEY,
     "key group consumer min-idle-ms id [id ...] [IDLE milliseconds] [TIME unix-ms] [RETRYCOUNT count] "
     "[FORCE] "
     "[JUSTID] [LASTID id]",
     "Hands these pending entries to a consumer, if they have waited long enough."},
    {"xautoclaim", command_xautoclaim, -6, COMMAND_WRITE | COMMAND_FAST, CLASS_STREAM, ONE_KEY,
     "key group consumer min-idle-ms start [COUNT count] [JUSTID]",
     "Looks for pending entries that have waited long enough, and hands them to a consumer."},
};

const struct command_family stream_pending_commands = COMMAND_FAMILY("stream", commands);
