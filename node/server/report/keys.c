/* The fields about keys and their expiry. */
#include <stdio.h>

#include "node/server/report/sections.h"
#include "node/server/server.h"
#include "node/store/overdue.h"

void report_expiry(struct report *report) {
    struct store *store = report->server->store;
    const struct store_statistics *statistics = store_statistics(store);
    report_count(report, "expired_keys", statistics->expired_keys,
                 COUNTER("expired_keys", "Keys that expired, here or by the primary's word."));
    report_count(report, "expired_lazy_keys", statistics->expired_here[EXPIRED_LAZILY],
                 COUNTER("expired_lazy_keys", "Keys that this node expired because a command met them."));
    report_count(report, "expired_active_keys", statistics->expired_here[EXPIRED_ACTIVELY],
                 COUNTER("expired_active_keys", "Keys that this node expired unasked."));
    report_count(report, "overdue_keys", overdue_count(store, report->now_ms),
                 GAUGE("overdue_keys", "Keys stored past their deadline. An estimate above a few hundred."));
    report_count(report, "expired_subkeys", statistics->expired_fields,
                 COUNTER("expired_fields", "Hash fields that expired."));
    const struct histogram *lag_ms = &statistics->expiry_lag_ms;
    report_histogram_ms(
        report, lag_ms,
        HISTOGRAM("expiry_lag_seconds", "From a key's deadline to its deletion on this node."));
    report_count(report, "expiry_lag_p50_ms", histogram_percentile(lag_ms, 50), NO_METRIC);
    report_count(report, "expiry_lag_p99_ms", histogram_percentile(lag_ms, 99), NO_METRIC);
    report_count(report, "expiry_lag_max_ms", lag_ms->max, NO_METRIC);
    report_count(report, "expiry_feed_entries", statistics->feed_entries,
                 COUNTER("expiry_feed_entries", "Expiries that this node appended to a feed."));
    report_count(report, "expiry_feed_oversize", statistics->feed_oversize,
                 COUNTER("expiry_feed_oversize", "Feed entries whose value was too large to include."));
    report_count(report, "expiry_feed_dropped", statistics->feed_dropped,
                 COUNTER("expiry_feed_dropped", "Expiries that a feed did not get, or lost unread."));
}

void report_keyspace(struct report *report) {
    const struct store *store = report->server->store;
    for (unsigned db = 0; db < store_database_count(store); db++) {
        struct database_summary summary = store_summarize(store, db, report->now_ms);
        if (summary.key_count == 0)
            continue;
        char number[16];
        snprintf(number, sizeof number, "%u", db);
        report_begin_row(report, (struct report_label){"db", number}, "db%u", db);
        report_count(report, "keys", summary.key_count, GAUGE("keys", "Stored keys."));
        report_count(report, "expires", summary.timed_count,
                     GAUGE("keys_with_ttl", "Stored keys that have a deadline."));
        report_value(report, "avg_ttl", (double)summary.average_ttl_ms / 1000,
                     GAUGE("average_ttl_seconds", "The mean remaining life of keys that have a deadline."),
                     "%ju", (uintmax_t)summary.average_ttl_ms);
        report_count(report, "subexpiry", summary.timed_hash_count,
                     GAUGE("hashes_with_field_ttl", "Hashes in which a field has a deadline."));
        report_end_row(report);
    }
}
