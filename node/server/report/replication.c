/* The section about the node's role, its links and its group. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "node/server/report/sections.h"
#include "node/server/server.h"
#include "replication/group.h"
#include "replication/status.h"

static void report_link_to_primary(struct report *report, const struct replication_status *status) {
    const struct primary_status *primary = &status->primary;
    bool is_up = primary->phase == LINK_UP;
    report_label(report, "master_host", (struct report_label){"host", primary->host},
                 GAUGE("upstream_info", "Always 1. The label has the host that this replica follows."));
    report_count(report, "master_port", primary->port, NO_METRIC);
    report_value(report, "master_link_status", is_up,
                 GAUGE("upstream_link_up", "1 while this replica follows the log."), "%s",
                 is_up ? "up" : "down");
    report_duration_s(report, "master_last_io_seconds_ago", primary->silent_ms,
                      GAUGE("upstream_silence_seconds", "Time since anything came over the link."));
    report_count(report, "master_sync_in_progress", primary->phase == LINK_SYNCING,
                 GAUGE("upstream_sync_in_progress", "1 while this replica receives a full copy."));
    report_count(report, "slave_repl_offset", status->offset, NO_METRIC);
    report_duration_ms(
        report, "master_lag_ms", primary->lag_ms,
        GAUGE("replication_lag_seconds", "The most that this replica can be behind the primary."));
    if (is_up) {
        report_offset_ms(report, "master_clock_offset_ms", primary->clock_offset_ms,
                         GAUGE("clock_offset_seconds", "This wall clock less that of the node it follows."));
        report_count(report, "master_chain_depth", primary->chain_depth,
                     GAUGE("chain_depth", "Links between this replica and the primary."));
    }
    if (primary->phase == LINK_SYNCING)
        report_count(report, "master_sync_read_bytes", primary->sync_read_bytes,
                     GAUGE("upstream_sync_read_bytes", "How much of the full copy has come."));
    if (!is_up)
        report_duration_s(report, "master_link_down_since_seconds", primary->down_ms,
                          GAUGE("upstream_link_down_seconds", "Time since the link was lost."));
    if (primary->problem[0] != '\0')
        report_string(report, "master_link_down_reason", primary->problem);
    report_signed(report, "slave_priority", report->server->settings.replica_priority, NO_METRIC);
    report_count(report, "slave_read_only", 1, NO_METRIC);
    report_count(report, "replica_announced", report->server->settings.replica_announced, NO_METRIC);
}

/* Replicas choose the addresses that they announce, and a page may not have one series twice. */
static bool repeats_address(const struct replica_status *replicas, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (replicas[i].port == replicas[index].port &&
            strcmp(replicas[i].address, replicas[index].address) == 0)
            return true;
    return false;
}

static void report_link_to_replica(struct report *report, const struct replica_status *replicas,
                                   size_t index) {
    const struct replica_status *replica = &replicas[index];
    char address[STATUS_HOST_BYTES + sizeof ":65535"];
    snprintf(address, sizeof address, "%s:%u", replica->address, replica->port);
    struct report_label label = {repeats_address(replicas, index) ? NULL : "replica", address};
    report_begin_row(report, label, "slave%zu", index);
    report_string(report, "ip", replica->address);
    report_count(report, "port", replica->port, NO_METRIC);
    report_value(report, "state", !replica->is_syncing,
                 GAUGE("replica_online", "1 once the replica has its copy and follows the log."), "%s",
                 replica->is_syncing ? "send_bulk" : "online");
    report_count(report, "offset", replica->acknowledged_offset,
                 GAUGE("replica_offset_bytes", "How much of the log the replica has acknowledged."));
    report_duration_s(report, "lag", (int64_t)replica->silent_ms,
                      GAUGE("replica_silence_seconds", "Time since anything came from the replica."));
    report_duration_ms(report, "lag_ms", replica->lag_ms,
                       GAUGE("replica_lag_seconds", "The most that a write has waited for the replica."));
    report_offset_ms(report, "clock_offset_ms", replica->clock_offset_ms,
                     GAUGE("replica_clock_offset_seconds", "The replica's wall clock less this one."));
    report_end_row(report);
}

static void report_members(struct report *report, const struct replication_status *status) {
    const struct group_status *group = &status->group;
    report_count(report, "members", group->member_count,
                 GAUGE("members", "Other nodes that belong to the group."));
    for (size_t i = 0; i < group->member_count; i++) {
        const struct member_status *member = &group->members[i];
        report_begin_row(report, (struct report_label){0}, "member%zu", i);
        report_string(report, "ip", member->host);
        report_count(report, "port", member->port, NO_METRIC);
        if (status->is_primary)
            report_string(report, "state", member->is_present ? "present" : "away");
        report_end_row(report);
    }
}

static void report_confirmation(struct report *report, const struct group_status *group) {
    static const char *const modes[] = {[CONFIRMATION_NOT_NEEDED] = "off",
                                        [CONFIRMATION_AWAITED] = "on",
                                        [CONFIRMATION_WAIVED] = "alone",
                                        [CONFIRMATION_FAILING] = "failing"};
    const struct settings *settings = &report->server->settings;
    size_t present_count = 0;
    for (size_t i = 0; i < group->member_count; i++)
        present_count += group->members[i].is_present;
    report_count(report, "present_members", present_count,
                 GAUGE("present_members", "Members that this primary hears from."));
    report_count(report, "needed_members", MIN((size_t)settings->replica_acks, group->member_count),
                 GAUGE("needed_members", "Members that must confirm each write."));
    if (settings->min_replicas_to_write > 0 && settings->min_replicas_max_lag > 0)
        report_count(report, "min_slaves_good_slaves", group->good_replica_count,
                     GAUGE("good_replicas", "Replicas within min-replicas-max-lag."));
    report_count(report, "takeover_in_progress", group->is_taking_over,
                 GAUGE("takeover_in_progress", "1 while this primary is asking its members."));
    report_count(report, "takeover_unheard_replicas", group->unheard_count,
                 GAUGE("takeover_unheard_replicas", "Replicas that the latest takeover did not hear from."));
    report_state(report, "confirmation", modes, COUNT_OF(modes), group->confirmation,
                 GAUGE("confirmation", "1 for the state that the confirming of writes is in."));
    if (group->confirmation != CONFIRMATION_NOT_NEEDED)
        report_count(report, "confirmed_offset", group->confirmed_offset,
                     GAUGE("confirmed_offset_bytes", "How much of the log is confirmed."));
}

static void report_group(struct report *report, const struct replication_status *status) {
    static const char *const phases[] = {[HANDOVER_NONE] = "no-failover",
                                         [HANDOVER_AWAITS_SYNC] = "waiting-for-sync",
                                         [HANDOVER_IN_PROGRESS] = "failover-in-progress"};
    report_state(report, "master_failover_state", phases, COUNT_OF(phases),
                 group_handover_phase(report->server->replication),
                 GAUGE("planned_failover", "1 for the state that FAILOVER is in."));
    report_count(report, "epoch", status->group.epoch, GAUGE("epoch", "Rises with each takeover."));
    report_members(report, status);
    if (status->is_primary)
        report_confirmation(report, &status->group);
}

static void report_log(struct report *report, const struct replication_status *status) {
    report_string(report, "master_replid", status->epoch_id);
    report_string(report, "master_replid2", status->previous_epoch_id);
    report_count(report, "master_repl_offset", status->offset,
                 GAUGE("log_offset_bytes", "The end of this node's log."));
    report_signed(report, "second_repl_offset", status->epoch_start_offset, NO_METRIC);
    report_count(report, "repl_backlog_active", status->is_logging, NO_METRIC);
    report_signed(report, "repl_backlog_size", report->server->settings.repl_backlog_size, NO_METRIC);
    report_count(report, "repl_backlog_first_byte_offset", status->backlog_start_offset, NO_METRIC);
    report_count(report, "repl_backlog_histlen", status->offset - status->backlog_start_offset,
                 GAUGE("log_history_bytes", "How far behind a replica can be without a full sync."));
}

void report_replication(struct report *report) {
    struct replication_status *status = replication_status(report->server->replication);
    /* Sentinel ignores a replica's fields unless the role comes before them. */
    report_value(report, "role", status->is_primary, GAUGE("primary", "1 on a primary, and 0 on a replica."),
                 "%s", status->is_primary ? "master" : "slave");
    if (!status->is_primary)
        report_link_to_primary(report, status);
    report_count(report, "connected_slaves", status->replica_count,
                 GAUGE("connected_replicas", "Replicas that follow this node."));
    for (size_t i = 0; i < status->replica_count; i++)
        report_link_to_replica(report, status->replicas, i);
    report_group(report, status);
    report_log(report, status);
    free(status);
}
