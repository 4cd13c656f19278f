/* Frames over one TLS connection, on the home loop. A link does nothing by itself: it tells its owner when
 * there may be work, and the owner receives, sends, and destroys it once it has a problem. */
#pragma once

#include <stdatomic.h>

#include "replication/frame.h"
#include "replication/tls.h"

struct event_base;
struct link;

enum {
    LINK_TICK_MS = 100,
    LINK_TURN_US = 1000, /* An owner that has worked this long lets the loop's other events run. */
};

/* Bytes of frames, before encryption. */
struct traffic {
    _Atomic uint64_t sent_bytes, received_bytes;
};

/* Also called at each tick. It may destroy the link. */
typedef void link_ready_fn(void *owner, bool is_tick);

/* Takes over the socket and the stream, and borrows traffic. The caller owns the result. */
struct link *link_create(struct event_base *home, int socket, struct tls_stream *stream,
                         struct traffic *traffic, link_ready_fn *on_ready, void *owner);
void link_destroy(struct link *link);

/* A larger frame is refused on sight of its prefix. At first only a hello fits. */
void link_set_limits(struct link *link, struct frame_sizes limits);
/* Gives the next whole frame, if there is one. Its attachment is then the end of link_attachments(). */
bool link_receive(struct link *link, struct frame *frame);
/* While paused it is not told of input, and silence does not count. */
void link_set_paused(struct link *link, bool is_paused);
bool link_is_paused(const struct link *link);
/* All that was attached to frames, until the owner consumes it. The start of the next may follow. */
struct spool *link_attachments(struct link *link);

/* Queues a frame, and returns where to put its attachment. Owners bound the queue by adding to it only
 * after link_flush() has returned true. */
uint8_t *link_queue(struct link *link, const struct frame *frame);
size_t link_queued_bytes(const struct link *link);
/* Takes back the frames that were queued since the queue had this size, and since the last flush. */
void link_unqueue(struct link *link, size_t queued_bytes);
/* Returns whether all has been sent. If not, the owner is told when to try again. */
bool link_flush(struct link *link);
/* Tells the owner again in the loop's next turn. */
void link_yield(struct link *link);

/* Both give the link a problem, unless it has one. A refusal also tries to tell the other end. */
__attribute__((format(printf, 2, 3))) void link_fail(struct link *link, const char *format, ...);
__attribute__((format(printf, 2, 3))) void link_refuse(struct link *link, const char *format, ...);
/* Ends the link over a frame that has no place now: the other end's refusal, or a breach of the protocol. */
void link_reject(struct link *link, const struct frame *frame);
/* Fails a link that has been silent for so long, not counting time for which this node itself stood still. */
void link_check_silence(struct link *link, unsigned timeout_s);
/* Why the link is finished, or NULL. It may hold the other end's text. */
const char *link_problem(const struct link *link);

/* When a byte last arrived, by machine_steady_us(). On any thread. */
uint64_t link_heard_us(const struct link *link);
