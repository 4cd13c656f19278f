#include "node/server/commands/client_tracking.h"

#include "node/commands/arguments.h"
#include "node/server/commands/common.h"
#include "node/server/tracking/tracker.h"
#include "node/server/tracking/tracking.h"

#define THEN_ENABLE_AGAIN                                                                                    \
    "before disabling tracking for this client, and then re-enabling it with a different mode."

struct request {
    struct tracker_options options;
    bool broadcasts, opts_in, opts_out;
};

/* Like the parsers and checks below, returns false after replying with an error. */
static bool parse_redirect(struct call *call, size_t index, struct client **target) {
    int64_t id;
    if (*target != NULL) {
        reply_error(call->reply, "ERR A client can only redirect to a single other client");
        return false;
    }
    if (!argument_integer(call, index, &id))
        return false;
    *target = find_client(call->client->server, id);
    if (*target == NULL)
        reply_error(call->reply, "ERR The client ID you want redirect to does not exist");
    return *target != NULL;
}

static bool parse(struct call *call, struct request *request) {
    for (size_t i = 3; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        bool has_more = i + 1 < call->argc;
        if (bytes_is_word(word, "redirect") && has_more) {
            if (!parse_redirect(call, ++i, &request->options.redirect))
                return false;
        } else if (bytes_is_word(word, "prefix") && has_more) {
            *BUFFER_PUSH(&request->options.prefixes, struct bytes) = call->argv[++i];
        } else if (bytes_is_word(word, "bcast")) {
            request->broadcasts = true;
        } else if (bytes_is_word(word, "optin")) {
            request->opts_in = true;
        } else if (bytes_is_word(word, "optout")) {
            request->opts_out = true;
        } else if (bytes_is_word(word, "noloop")) {
            request->options.no_loop = true;
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static bool is_in_mode(const struct tracker *tracker, enum tracking_mode mode) {
    return tracker != NULL && tracker->mode == mode;
}

static bool check_mode(struct call *call, const struct request *request) {
    const struct tracker *tracker = call->client->tracker;
    if (!request->broadcasts && request->options.prefixes.size > 0)
        reply_error(call->reply, "ERR PREFIX option requires BCAST mode to be enabled");
    else if (tracker != NULL && request->broadcasts != is_in_mode(tracker, TRACK_PREFIXES))
        reply_error(call->reply, "ERR You can't switch BCAST mode on/off " THEN_ENABLE_AGAIN);
    else if (request->broadcasts && (request->opts_in || request->opts_out))
        reply_error(call->reply, "ERR OPTIN and OPTOUT are not compatible with BCAST");
    else if (request->opts_in && request->opts_out)
        reply_error(call->reply, "ERR You can't specify both OPTIN mode and OPTOUT mode");
    else if ((request->opts_in && is_in_mode(tracker, TRACK_OPT_OUT)) ||
             (request->opts_out && is_in_mode(tracker, TRACK_OPT_IN)))
        reply_error(call->reply, "ERR You can't switch OPTIN/OPTOUT mode " THEN_ENABLE_AGAIN);
    else
        return true;
    return false;
}

static bool check_apart(struct call *call, struct bytes prefix, struct bytes other, const char *origin) {
    if (memcmp(prefix.data, other.data, prefix.size < other.size ? prefix.size : other.size) != 0)
        return true;
    reply_error(
        call->reply,
        "ERR Prefix '%.*s' overlaps with %s prefix '%.*s'. Prefixes for a single client must not overlap.",
        BYTES_SHOWN(prefix), origin, BYTES_SHOWN(other));
    return false;
}

static bool check_prefixes(struct call *call, const struct bytes *prefixes, size_t count) {
    const struct tracker *tracker = call->client->tracker;
    size_t old_count = tracker != NULL ? tracker_prefix_count(tracker) : 0;
    if (old_count + count > TRACKER_MAX_PREFIXES) {
        reply_error(call->reply, "ERR A client may track %d prefixes, not %zu; use fewer and shorter ones",
                    TRACKER_MAX_PREFIXES, old_count + count);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t old = 0; old < old_count; old++)
            if (!check_apart(call, prefixes[i], tracker_prefix(tracker, old), "an existing"))
                return false;
        for (size_t later = i + 1; later < count; later++)
            if (!check_apart(call, prefixes[i], prefixes[later], "another provided"))
                return false;
    }
    return true;
}

static void turn_on(struct call *call, struct request *request) {
    struct tracker_options *options = &request->options;
    if (!check_mode(call, request) || !check_prefixes(call, BUFFER_ITEMS(&options->prefixes, struct bytes),
                                                      BUFFER_COUNT(&options->prefixes, struct bytes)))
        return;
    if (request->broadcasts)
        options->mode = TRACK_PREFIXES;
    else if (request->opts_in || request->opts_out)
        options->mode = request->opts_in ? TRACK_OPT_IN : TRACK_OPT_OUT;
    tracking_start(call->client, options);
    reply_ok(call->reply);
}

static void turn_on_or_off(struct call *call, struct request *request) {
    if (bytes_is_word(call->argv[2], "on")) {
        turn_on(call, request);
    } else if (bytes_is_word(call->argv[2], "off")) {
        tracking_stop(call->client);
        reply_ok(call->reply);
    } else {
        reply_syntax_error(call->reply);
    }
}

void command_client_tracking(struct call *call) {
    struct request request = {0};
    if (parse(call, &request))
        turn_on_or_off(call, &request);
    buffer_release(&request.options.prefixes);
}

void command_client_caching(struct call *call) {
    struct tracker *tracker = call->client->tracker;
    bool is_yes = bytes_is_word(call->argv[2], "yes");
    if (tracker == NULL) {
        reply_error(call->reply,
                    "ERR CLIENT CACHING can be called only when the client is in tracking mode with "
                    "OPTIN or OPTOUT mode enabled");
    } else if (!is_yes && !bytes_is_word(call->argv[2], "no")) {
        reply_syntax_error(call->reply);
    } else if (tracker->mode != (is_yes ? TRACK_OPT_IN : TRACK_OPT_OUT)) {
        reply_error(call->reply, "ERR CLIENT CACHING %s is only valid when tracking is enabled in %s mode.",
                    is_yes ? "YES" : "NO", is_yes ? "OPTIN" : "OPTOUT");
    } else {
        tracker->has_opted = true;
        reply_ok(call->reply);
    }
}

int64_t redirect_id_of(const struct client *client) {
    return client->tracker != NULL ? (int64_t)client->tracker->redirect_id : -1;
}

void command_client_getredir(struct call *call) {
    reply_integer(call->reply, redirect_id_of(call->client));
}

static void reply_flags(struct reply *reply, const struct tracker *tracker) {
    const char *flags[5] = {tracker != NULL ? "on" : "off"};
    size_t count = 1;
    if (tracker != NULL) {
        static const char *const modes[] = {
            [TRACK_OPT_IN] = "optin", [TRACK_OPT_OUT] = "optout", [TRACK_PREFIXES] = "bcast"};
        if (tracker->mode != TRACK_ALL_READS)
            flags[count++] = modes[tracker->mode];
        if (tracker->has_opted)
            flags[count++] = tracker->mode == TRACK_OPT_IN ? "caching-yes" : "caching-no";
        if (tracker->no_loop)
            flags[count++] = "noloop";
        if (tracker->is_redirect_broken)
            flags[count++] = "broken_redirect";
    }
    reply_set(reply, count);
    for (size_t i = 0; i < count; i++)
        reply_text(reply, flags[i]);
}

void command_client_trackinginfo(struct call *call) {
    const struct tracker *tracker = call->client->tracker;
    reply_map(call->reply, 3);
    reply_text(call->reply, "flags");
    reply_flags(call->reply, tracker);
    reply_integer_pair(call->reply, "redirect", redirect_id_of(call->client));
    reply_text(call->reply, "prefixes");
    size_t count = tracker != NULL ? tracker_prefix_count(tracker) : 0;
    reply_array(call->reply, count);
    for (size_t i = 0; i < count; i++)
        reply_bulk(call->reply, tracker_prefix(tracker, i));
}
