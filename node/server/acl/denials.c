#include "node/server/acl/denials.h"

#include <sys/param.h>

#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/commands/client_list.h"
#include "node/server/commands/common.h"
#include "node/server/server.h"

enum { MERGED_ENTRIES = 10, MERGED_MS = 60000, MAX_KEPT_BYTES = 1024 };

struct denial_entry {
    int64_t id, count;
    enum denial_reason reason;
    const char *context;
    uint64_t created_ms, updated_ms; /* By wall_ms(). */
    struct buffer object, user, client;
    TAILQ_ENTRY(denial_entry) in_log;
};

void denials_init(struct denials *denials) {
    *denials = (struct denials){0};
    pthread_mutex_init(&denials->mutex, NULL);
    TAILQ_INIT(&denials->entries);
}

void denials_trim(struct denials *denials, size_t kept_count) {
    for (; denials->count > kept_count; denials->count--) {
        struct denial_entry *oldest = TAILQ_LAST(&denials->entries, denial_entries);
        TAILQ_REMOVE(&denials->entries, oldest, in_log);
        buffer_release(&oldest->object);
        buffer_release(&oldest->user);
        buffer_release(&oldest->client);
        free(oldest);
    }
}

static const char *context_of(const struct call *call) {
    if (call_is_from_script(call))
        return "lua";
    return call->client->transaction != NULL || call->client->is_in_exec ? "multi" : "toplevel";
}

static struct bytes kept_part(struct bytes text) {
    return (struct bytes){text.data, MIN(text.size, MAX_KEPT_BYTES)};
}

/* Takes a recent entry for the same denial out of the list, or makes one. */
static struct denial_entry *take_entry(struct denials *denials, const char *context, struct denial denial,
                                       struct bytes user, uint64_t now_ms) {
    struct denial_entry *entry = TAILQ_FIRST(&denials->entries);
    for (size_t i = 0; i < MIN(denials->count, MERGED_ENTRIES); i++, entry = TAILQ_NEXT(entry, in_log)) {
        if (entry->reason == denial.reason && strcmp(entry->context, context) == 0 &&
            now_ms - entry->updated_ms < MERGED_MS && bytes_equal(buffer_bytes(&entry->user), user) &&
            bytes_equal(buffer_bytes(&entry->object), denial.object)) {
            TAILQ_REMOVE(&denials->entries, entry, in_log);
            return entry;
        }
    }
    entry = memory_allocate(sizeof *entry);
    *entry = (struct denial_entry){
        .id = denials->next_id++, .reason = denial.reason, .context = context, .created_ms = now_ms};
    buffer_append(&entry->object, denial.object);
    buffer_append(&entry->user, user);
    denials->count++;
    return entry;
}

void denials_add(struct denials *denials, const struct call *call, struct denial denial, struct bytes user) {
    pthread_mutex_lock(&denials->mutex);
    uint64_t now_ms = wall_ms();
    denial.object = kept_part(denial.object);
    struct denial_entry *entry = take_entry(denials, context_of(call), denial, kept_part(user), now_ms);
    entry->count++;
    entry->updated_ms = now_ms;
    entry->client.size = 0;
    describe_caller(&entry->client, call);
    TAILQ_INSERT_HEAD(&denials->entries, entry, in_log);
    denials->totals[denial.reason]++;
    denials_trim(denials, (size_t)call->client->server->settings.acllog_max_len);
    pthread_mutex_unlock(&denials->mutex);
}

static void reply_buffer_pair(struct reply *reply, const char *name, const struct buffer *value) {
    reply_text(reply, name);
    reply_bulk(reply, buffer_bytes(value));
}

void denials_reply(const struct denials *denials, size_t wanted_count, struct reply *reply) {
    static const char *const reasons[] = {[DENIED_COMMAND] = "command",
                                          [DENIED_KEY] = "key",
                                          [DENIED_CHANNEL] = "channel",
                                          [DENIED_LOGIN] = "auth"};
    size_t count = MIN(wanted_count, denials->count);
    reply_array(reply, count);
    const struct denial_entry *entry = TAILQ_FIRST(&denials->entries);
    for (size_t i = 0; i < count; i++, entry = TAILQ_NEXT(entry, in_log)) {
        reply_map(reply, 10);
        reply_integer_pair(reply, "count", entry->count);
        reply_text_pair(reply, "reason", reasons[entry->reason]);
        reply_text_pair(reply, "context", entry->context);
        reply_buffer_pair(reply, "object", &entry->object);
        reply_buffer_pair(reply, "username", &entry->user);
        reply_text(reply, "age-seconds");
        reply_double(reply, (double)(int64_t)(wall_ms() - entry->updated_ms) / 1000);
        reply_buffer_pair(reply, "client-info", &entry->client);
        reply_integer_pair(reply, "entry-id", entry->id);
        reply_integer_pair(reply, "timestamp-created", (int64_t)entry->created_ms);
        reply_integer_pair(reply, "timestamp-last-updated", (int64_t)entry->updated_ms);
    }
}
