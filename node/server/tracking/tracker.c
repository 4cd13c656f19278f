#include "node/server/tracking/tracker.h"

#include "node/server/roster.h"

static void encode_names(struct reply *reply, const struct invalidation *invalidation) {
    if (invalidation->names == NULL) {
        reply_null(reply);
        return;
    }
    reply_array(reply, invalidation->count);
    for (size_t i = 0; i < invalidation->count; i++)
        reply_bulk(reply, invalidation->names[i]);
}

static struct push *encode(const struct invalidation *invalidation, bool is_redirected) {
    struct reply resp3 = {.protocol = RESP3, .max_bytes = SIZE_MAX};
    reply_push(&resp3, 2);
    reply_text(&resp3, "invalidate");
    encode_names(&resp3, invalidation);
    struct reply resp2 = {.protocol = RESP2, .max_bytes = SIZE_MAX};
    if (is_redirected) {
        reply_push(&resp2, 3);
        reply_text(&resp2, "message");
        reply_text(&resp2, "__redis__:invalidate");
        encode_names(&resp2, invalidation);
    }
    return push_create_notice(resp3.out, resp2.out);
}

static void report_broken_redirect(struct tracker *tracker) {
    tracker->is_redirect_broken = true;
    struct reply resp3 = {.protocol = RESP3, .max_bytes = SIZE_MAX};
    reply_push(&resp3, 2);
    reply_text(&resp3, "tracking-redir-broken");
    reply_integer(&resp3, (int64_t)tracker->redirect_id);
    struct push *push = push_create_notice(resp3.out, (struct buffer){0});
    client_push(tracker->client, push);
    push_release(push);
}

void tracker_send(struct tracker *tracker, struct invalidation *invalidation) {
    bool is_redirected = tracker->redirect_id != 0;
    if (is_redirected && (tracker->redirect == NULL || tracker->redirect->closing)) {
        report_broken_redirect(tracker);
        return;
    }
    struct push **push = is_redirected ? &invalidation->redirected : &invalidation->direct;
    if (*push == NULL)
        *push = encode(invalidation, is_redirected);
    client_push(is_redirected ? tracker->redirect : tracker->client, *push);
}

void invalidation_release(struct invalidation *invalidation) {
    if (invalidation->direct != NULL)
        push_release(invalidation->direct);
    if (invalidation->redirected != NULL)
        push_release(invalidation->redirected);
}

struct bytes tracker_prefix(const struct tracker *tracker, size_t index) {
    return BUFFER_ITEMS(&tracker->prefixes, struct enrolment *)[index]->topic->name;
}

bool tracker_caches(const struct tracker *tracker, struct bytes name) {
    if (tracker->mode != TRACK_PREFIXES)
        return tracker->has_opted == (tracker->mode == TRACK_OPT_IN);
    for (size_t i = 0; i < tracker_prefix_count(tracker); i++)
        if (bytes_start_with(name, tracker_prefix(tracker, i)))
            return true;
    return false;
}

void tracker_end_command(struct tracker *tracker, const struct command *command) {
    if (!tracker->has_opted || tracker->client->transaction != NULL || tracker->client->must_retry)
        return;
    tracker->has_opted =
        command != NULL && bytes_start_with(bytes_from_text(command->name), BYTES("client|"));
}
