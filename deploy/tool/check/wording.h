/* The words that all the reports share. */
#pragma once

#include "deploy/tool/check/verdict.h"
#include "deploy/tool/phrase.h"

const char *anomaly_name(enum anomaly_kind kind); /* For programs. */
const char *anomaly_title(enum anomaly_kind kind);
const char *role_name(enum role role);
const char *mark_name(enum mark_kind kind);

/* An operation's command, which holds its key, so it must be escaped. */
struct phrase phrase_request(const struct history *history, const struct operation *operation);
struct phrase phrase_reply(const struct operation *operation);
struct phrase phrase_duration(int64_t duration_us);
struct phrase phrase_lag(const struct histogram *lag_us);
struct phrase phrase_verdict(const struct verdict *verdict);
/* The node's role when the run ended. */
enum role final_role(const struct history *history, size_t node);

static inline double in_seconds(int64_t time_us) {
    return (double)time_us / 1e6;
}

static inline double in_ms(int64_t time_us) {
    return (double)time_us / 1e3;
}
