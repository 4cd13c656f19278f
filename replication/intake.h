/* A replica's end of one link: it says hello, takes a full copy if it must, then applies the log and keeps
 * the clock. On the home loop. */
#pragma once

#include "replication/state.h"

struct intake;

/* The link has ended. The problem is the intake's, which this is to destroy. */
typedef void intake_ended_fn(void *owner, const char *problem, bool was_up);

/* Takes over the socket and the stream. It changes nothing once the generation is past. */
struct intake *intake_open(struct replication *replication, uint64_t generation, int socket,
                           struct tls_stream *stream, intake_ended_fn *on_ended, void *owner);
/* Acknowledges what the disk now has, and reads on if it was waiting for the disk. */
void intake_attend(struct intake *intake);
void intake_destroy(struct intake *intake);
/* As best it can, before it is destroyed. */
void intake_say_goodbye(struct intake *intake);
