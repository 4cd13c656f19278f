/* Writes the log's records, and acts on those that are replication's own. All locked. */
#pragma once

#include "replication/state.h"

void journal_append(struct replication *replication, enum record_kind kind, struct payload payload);
/* Logs the member list as it now is, and has it saved. */
void journal_append_members(struct replication *replication);
/* Applies a record that is about to be added to a replica's log. Returns what went wrong, or NULL. */
const char *journal_apply(struct replication *replication, const struct record *record);
/* After an append; the home loop needs no lock. With a log on disk, it leaves that to the writer. */
void journal_wake_feeds(struct replication *replication);
