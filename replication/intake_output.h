/* What an intake tells its primary: acknowledgements, and the pings whose answers set the clock. */
#pragma once

#include "replication/intake_state.h"

/* Sends whatever is owed. */
void intake_send(struct intake *intake);
void intake_on_pong(struct intake *intake, const struct frame *frame);

/* The callbacks of its two timers. */
void intake_on_extra_ping(int unused, short what, void *context);
void intake_on_late_acknowledgement(int unused, short what, void *intake);
