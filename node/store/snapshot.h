/* A copy of a store that is being written to, made in small pieces and without fork().
 *
 * A snapshot scans each database in the order of its table, and records every key as changes. From then on
 * it also records each change to a key that it has passed. So it never holds a write up or saves an old
 * value, and its pieces add up to the store as it is at the moment of the last one.
 *
 * A large value goes in chunks, each read from the value as it then is. Changes to it are recorded from the
 * first chunk on: whatever they do to the part not yet sent, a later chunk puts right.
 *
 * All of it needs the right to change the store. */
#pragma once

#include <sys/queue.h>

#include "node/store/store.h"

struct snapshot;

enum snapshot_state { SNAPSHOT_UNFINISHED, SNAPSHOT_FINISHED, SNAPSHOT_ABANDONED };

/* The caller owns the result, and closes it before the store goes. It is abandoned if more changes than
 * max_waiting_bytes, beside the largest one, wait to be read. */
struct snapshot *snapshot_open(struct store *store, size_t max_waiting_bytes);
void snapshot_close(struct snapshot *snapshot);
/* The piece is a payload for replay(), valid until the next call. */
enum snapshot_state snapshot_read(struct snapshot *snapshot, struct bytes *piece);

/* The rest is for the store. */

LIST_HEAD(snapshot_list, snapshot);

struct snapshot_list *store_snapshots(struct store *store);
/* Before each change, with store_apply()'s arguments. */
void snapshots_follow(struct snapshot_list *snapshots, const struct change *change, const struct key *key);
void snapshots_abandon(struct snapshot_list *snapshots);
