#include "replication/link.h"

#include <assert.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/machine.h"

#define PROTOCOL_HINT "(hint: both ends must be lapse nodes of the same release)"

struct link {
    int socket;
    struct tls_stream *stream;
    struct traffic *traffic;
    link_ready_fn *on_ready;
    void *owner;
    struct event *readable, *writable, *tick, *next_turn;

    bool is_paused;
    bool may_read; /* The socket has shown an event since it was last read. */
    struct frame_sizes limits;
    uint8_t head[FRAME_PREFIX_BYTES + FRAME_MAX_MESSAGE_BYTES];
    size_t frame_read_bytes; /* Of the prefix, message and attachment that are arriving. */
    struct spool attachments;
    uint64_t silent_ticks;
    _Atomic uint64_t heard_us;

    struct spool output;
    size_t output_sent_bytes;
    bool is_blocked; /* The socket is full, or it is broken and a read will say why. */

    char problem[REASON_BYTES + 32];
};

static void on_socket(evutil_socket_t socket, short what, void *context) {
    (void)socket;
    struct link *link = context;
    link->may_read = true;
    if (what & EV_WRITE)
        link->is_blocked = false;
    link->on_ready(link->owner, false);
}

static void on_tick(evutil_socket_t unused, short what, void *context) {
    (void)unused, (void)what;
    struct link *link = context;
    link->silent_ticks += !link->is_paused;
    link->on_ready(link->owner, true);
}

static void on_next_turn(evutil_socket_t unused, short what, void *context) {
    (void)unused, (void)what;
    struct link *link = context;
    link->on_ready(link->owner, false);
}

struct link *link_create(struct event_base *home, int socket, struct tls_stream *stream,
                         struct traffic *traffic, link_ready_fn *on_ready, void *owner) {
    struct link *link = allocated(malloc(sizeof *link));
    *link = (struct link){
        .socket = socket,
        .stream = stream,
        .traffic = traffic,
        .on_ready = on_ready,
        .owner = owner,
        .readable = allocated(event_new(home, socket, EV_READ | EV_PERSIST, on_socket, link)),
        .writable = allocated(event_new(home, socket, EV_WRITE, on_socket, link)),
        .tick = allocated(event_new(home, -1, EV_PERSIST, on_tick, link)),
        .next_turn = allocated(evtimer_new(home, on_next_turn, link)),
        .limits = {.message = FRAME_MAX_HELLO_BYTES},
        .heard_us = machine_steady_us(),
    };
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct timeval period = timeval_of_ms(LINK_TICK_MS);
    event_add(link->tick, &period);
    event_add(link->readable, NULL);
    return link;
}

void link_destroy(struct link *link) {
    event_free(link->readable);
    event_free(link->writable);
    event_free(link->tick);
    event_free(link->next_turn);
    tls_close(link->stream);
    close(link->socket);
    spool_release(&link->attachments);
    spool_release(&link->output);
    free(link);
}

void link_set_limits(struct link *link, struct frame_sizes limits) {
    assert(limits.message <= FRAME_MAX_MESSAGE_BYTES);
    link->limits = limits;
}

/* Returns 0 if nothing has come. A socket that shows nothing is not asked, which halves the system calls. */
static size_t read_some(struct link *link, uint8_t *room, size_t capacity) {
    if (!link->may_read && !tls_has_buffered_input(link->stream))
        return 0;
    link->may_read = false;
    size_t size = 0;
    enum tls_status status = tls_read(link->stream, room, capacity, &size);
    if (status == TLS_WANTS_WRITE)
        event_add(link->writable, NULL);
    else if (status == TLS_CLOSED)
        link_fail(link, "the connection was closed");
    else if (status == TLS_FAILED)
        link_fail(link, "%s", tls_failure(link->stream));
    link->frame_read_bytes += size;
    return size;
}

static bool read_head(struct link *link, size_t size) {
    while (link->frame_read_bytes < size)
        if (read_some(link, link->head + link->frame_read_bytes, size - link->frame_read_bytes) == 0)
            return false;
    return true;
}

static bool read_attachment(struct link *link, size_t frame_size) {
    while (link->frame_read_bytes < frame_size) {
        size_t missing = frame_size - link->frame_read_bytes;
        size_t size = read_some(link, spool_reserve(&link->attachments, missing), missing);
        if (size == 0)
            return false;
        link->attachments.size += size;
    }
    return true;
}

static bool read_frame(struct link *link) {
    if (!read_head(link, FRAME_PREFIX_BYTES))
        return false;
    struct frame_sizes sizes = frame_read_prefix(link->head);
    if (sizes.message > link->limits.message || sizes.attachment > link->limits.attachment) {
        link_refuse(link, "a frame of %zu + %zu bytes is over the limit of %zu + %zu " PROTOCOL_HINT,
                    sizes.message, sizes.attachment, link->limits.message, link->limits.attachment);
        return false;
    }
    size_t head_size = FRAME_PREFIX_BYTES + sizes.message;
    return read_head(link, head_size) && read_attachment(link, head_size + sizes.attachment);
}

bool link_receive(struct link *link, struct frame *frame) {
    size_t before = link->frame_read_bytes;
    bool is_whole = link_problem(link) == NULL && read_frame(link);
    if (link->frame_read_bytes > before) {
        link->traffic->received_bytes += link->frame_read_bytes - before;
        link->silent_ticks = 0;
        atomic_store_explicit(&link->heard_us, machine_steady_us(), memory_order_relaxed);
    }
    if (!is_whole)
        return false;
    link->frame_read_bytes = 0;
    if (frame_decode(link->head + FRAME_PREFIX_BYTES, frame_read_prefix(link->head), frame))
        return true;
    link_refuse(link, "a frame is malformed " PROTOCOL_HINT);
    return false;
}

void link_set_paused(struct link *link, bool is_paused) {
    if (is_paused && !link->is_paused)
        event_del(link->readable);
    if (!is_paused && link->is_paused)
        event_add(link->readable, NULL);
    link->is_paused = is_paused;
}

bool link_is_paused(const struct link *link) {
    return link->is_paused;
}

struct spool *link_attachments(struct link *link) {
    return &link->attachments;
}

uint8_t *link_queue(struct link *link, const struct frame *frame) {
    return frame_encode(frame, &link->output);
}

size_t link_queued_bytes(const struct link *link) {
    return link->output.size;
}

void link_unqueue(struct link *link, size_t queued_bytes) {
    assert(link->output_sent_bytes <= queued_bytes && queued_bytes <= link->output.size);
    link->output.size = queued_bytes;
}

bool link_flush(struct link *link) {
    if (link->is_blocked || link_problem(link) != NULL)
        return false;
    while (link->output_sent_bytes < link->output.size) {
        size_t size = 0;
        enum tls_status status = tls_write(link->stream, link->output.data + link->output_sent_bytes,
                                           link->output.size - link->output_sent_bytes, &size);
        if (status != TLS_DONE) {
            link->is_blocked = true;
            if (status == TLS_FAILED)
                link_fail(link, "%s", tls_failure(link->stream));
            else if (status != TLS_CLOSED) /* The other end's last words are still to be read. */
                event_add(link->writable, NULL);
            return false;
        }
        link->output_sent_bytes += size;
        link->traffic->sent_bytes += size;
    }
    link->output.size = link->output_sent_bytes = 0;
    return true;
}

void link_yield(struct link *link) {
    evtimer_add(link->next_turn, &(struct timeval){0});
}

void link_fail(struct link *link, const char *format, ...) {
    if (link_problem(link) != NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(link->problem, sizeof link->problem, format, arguments);
    va_end(arguments);
}

void link_refuse(struct link *link, const char *format, ...) {
    struct frame refusal = {.kind = FRAME_REFUSAL};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal.reason, sizeof refusal.reason, format, arguments);
    va_end(arguments);
    link_queue(link, &refusal);
    link_flush(link);
    link_fail(link, "%s", refusal.reason);
}

void link_reject(struct link *link, const struct frame *frame) {
    if (frame->kind == FRAME_REFUSAL)
        link_fail(link, "it says: %s", frame->reason);
    else
        link_refuse(link, "a %s frame is out of place " PROTOCOL_HINT, frame_name(frame->kind));
}

void link_check_silence(struct link *link, unsigned timeout_s) {
    if (link->silent_ticks * LINK_TICK_MS > (uint64_t)timeout_s * 1000)
        link_fail(link, "it was silent for %u s (hint: check it and the network, or raise repl-timeout)",
                  timeout_s);
}

const char *link_problem(const struct link *link) {
    return link->problem[0] != '\0' ? link->problem : NULL;
}

uint64_t link_heard_us(const struct link *link) {
    return link->heard_us;
}
