/* How an intake comes to share its primary's history: the hello, its answer, and a full copy if need be. */
#pragma once

#include "replication/intake_state.h"

void intake_say_hello(struct intake *intake);
void intake_on_chain(struct intake *intake, const struct chain *chain);
void intake_on_welcome(struct intake *intake, const struct welcome *welcome);
void intake_on_referral(struct intake *intake, const struct fence_answer *answer);
void intake_on_snapshot_slice(struct intake *intake, const struct frame *slice);
void intake_on_snapshot_end(struct intake *intake, const struct frame *end);
