/* What a host asks before it answers a read. On any thread, with the host's lock held in either way.
 * host.progressed or host.service_changed is called when a token's verdict may have changed. */
#pragma once

#include "replication/token.h"

struct replication;

/* For both, has_unlogged says that the host has made changes which will be the log's next record. */
struct token reads_token(const struct replication *replication, bool has_unlogged);
enum token_verdict reads_judge(const struct replication *replication, const struct token *token,
                               bool has_unlogged);

/* Whether it is a primary, or every link between it and one is up. */
bool reads_are_linked(const struct replication *replication);
/* It holds every write that the primary made longer ago than this. UINT64_MAX if it cannot tell. */
uint64_t reads_lag_us(const struct replication *replication);
