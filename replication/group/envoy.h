/* Carries one fence to one member, and brings back its answer. On the home loop. */
#pragma once

#include "replication/state.h"

struct envoy;

/* Called once, unlocked, with either an answer or a problem. It is to destroy the envoy. */
typedef void envoy_returned_fn(void *owner, struct envoy *envoy, const struct fence_answer *answer,
                               const char *problem);

/* Locked. Fences with the ballot that this node has promised. The caller owns the result. */
struct envoy *envoy_send(struct replication *replication, const struct member *member,
                         envoy_returned_fn *on_returned, void *owner);
void envoy_destroy(struct envoy *envoy);

const struct member *envoy_member(const struct envoy *envoy);
