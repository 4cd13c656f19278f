#include "tests/sim/network.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/dialer.h"
#include "replication/machine.h"

enum { MAX_STREAMS = 512, RETRANSMIT_US = 100 * MS, POLL_US = 50 };

/* Sockets are negative, so that the link's own calls on them reach no real one. */
enum { FIRST_SOCKET = -2 };

struct packet {
    STAILQ_ENTRY(packet) entry;
    uint64_t due_us;
    size_t size, read_size; /* A size of 0 closes the stream. */
    uint8_t bytes[];
};

struct tls_stream {
    int socket;
    struct node *node, *far_node;
    struct tls_stream *far_end; /* NULL once either is closed. */
    bool is_silenced;
    STAILQ_HEAD(, packet) input;
    struct timer arrival;
    const struct timer *reader;
};

struct dialer {
    struct node *node, *far_node;
    uint64_t deadline_us;
    struct timer step;
    dialer_done_fn *on_done;
    void *owner;
};

static struct tls_stream *streams[MAX_STREAMS];

static struct tls_stream *stream_of(int socket) {
    return streams[FIRST_SOCKET - socket];
}

static uint64_t random_delay_us(void) {
    return random_between(20, one_in(4) ? world.longest_delay_us : world.longest_delay_us / 8);
}

static bool carries(const struct node *from, const struct node *to) {
    return from->has_power && to->has_power && !to->is_cut_from[from - world.nodes];
}

static struct packet *arrived_packet(const struct tls_stream *stream) {
    struct packet *packet = STAILQ_FIRST(&stream->input);
    return packet != NULL && packet->due_us <= world.now_us && carries(stream->far_node, stream->node)
               ? packet
               : NULL;
}

static void await_input(struct tls_stream *stream) {
    const struct packet *packet = STAILQ_FIRST(&stream->input);
    if (packet == NULL || stream->reader == NULL)
        timer_cancel(&stream->arrival);
    else if (!carries(stream->far_node, stream->node))
        timer_set(&stream->arrival, RETRANSMIT_US);
    else
        timer_set(&stream->arrival, MAX(packet->due_us, world.now_us + POLL_US) - world.now_us);
}

static void on_arrival(void *context) {
    struct tls_stream *stream = context;
    await_input(stream);
    if (arrived_packet(stream) != NULL)
        stream->reader->ring(stream->reader->context);
}

static void send_to(struct tls_stream *stream, const void *bytes, size_t size) {
    struct packet *packet = allocated(malloc(sizeof *packet + size));
    *packet = (struct packet){.due_us = world.now_us + random_delay_us(), .size = size};
    memcpy(packet->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&stream->input, packet, entry);
    if (!stream->arrival.is_set)
        await_input(stream);
}

static void drop_packet(struct tls_stream *stream) {
    struct packet *packet = STAILQ_FIRST(&stream->input);
    STAILQ_REMOVE_HEAD(&stream->input, entry);
    free(packet);
}

static struct tls_stream *open_stream(struct node *node, struct node *far_node) {
    int slot = 0;
    while (slot < MAX_STREAMS && streams[slot] != NULL)
        slot++;
    assert(slot < MAX_STREAMS);
    struct tls_stream *stream = streams[slot] = allocated(malloc(sizeof *stream));
    *stream = (struct tls_stream){.socket = FIRST_SOCKET - slot,
                                  .node = node,
                                  .far_node = far_node,
                                  .arrival = {.node = node, .ring = on_arrival, .context = stream}};
    STAILQ_INIT(&stream->input);
    return stream;
}

void network_watch(int socket, const struct timer *reader) {
    stream_of(socket)->reader = reader;
    await_input(stream_of(socket));
}

void network_silence(const struct node *node) {
    for (size_t i = 0; i < MAX_STREAMS; i++) {
        struct tls_stream *stream = streams[i];
        if (stream != NULL && stream->node == node)
            stream->is_silenced = true;
        /* What was held up is not sent again by a machine that has lost power. */
        while (stream != NULL && stream->far_node == node && !node->has_power &&
               !STAILQ_EMPTY(&stream->input) && STAILQ_FIRST(&stream->input)->size > 0)
            drop_packet(stream);
    }
}

void tls_close(struct tls_stream *stream) {
    if (stream->far_end != NULL) {
        stream->far_end->far_end = NULL;
        send_to(stream->far_end, "", 0);
    }
    while (!STAILQ_EMPTY(&stream->input))
        drop_packet(stream);
    timer_cancel(&stream->arrival);
    streams[FIRST_SOCKET - stream->socket] = NULL;
    free(stream);
}

enum tls_status tls_read(struct tls_stream *stream, void *room, size_t capacity, size_t *moved) {
    struct packet *packet = arrived_packet(stream);
    *moved = 0;
    if (packet == NULL || packet->size == 0)
        return packet == NULL ? TLS_WANTS_READ : TLS_CLOSED;
    *moved = MIN(capacity, packet->size - packet->read_size);
    memcpy(room, packet->bytes + packet->read_size, *moved);
    packet->read_size += *moved;
    if (packet->read_size == packet->size) {
        drop_packet(stream);
        await_input(stream);
    }
    return TLS_DONE;
}

enum tls_status tls_write(struct tls_stream *stream, const void *bytes, size_t size, size_t *moved) {
    *moved = one_in(8) ? random_between(1, size) : size;
    if (stream->far_end != NULL && !stream->is_silenced)
        send_to(stream->far_end, bytes, *moved);
    return TLS_DONE;
}

bool tls_has_buffered_input(const struct tls_stream *stream) {
    return arrived_packet(stream) != NULL;
}

const char *tls_failure(const struct tls_stream *stream) {
    (void)stream;
    abort(); /* No call returns TLS_FAILED. */
}

struct address machine_far_address(int socket) {
    return address_of(stream_of(socket)->far_node->name, 0);
}

struct address machine_near_address(int socket) {
    return address_of(stream_of(socket)->node->name, 0);
}

static void connect_ends(struct dialer *dialer) {
    struct tls_stream *near_end = open_stream(dialer->node, dialer->far_node);
    struct tls_stream *far_end = open_stream(dialer->far_node, dialer->node);
    near_end->far_end = far_end;
    far_end->far_end = near_end;
    world.running = dialer->far_node;
    replication_accept(dialer->far_node->replication, far_end->socket, far_end);
    world.running = dialer->node;
    dialer->on_done(dialer->owner, (struct dial_result){NULL, near_end->socket, near_end});
}

static void on_dial_step(void *context) {
    struct dialer *dialer = context;
    const struct node *far_node = dialer->far_node;
    bool answers = carries(dialer->node, far_node) && carries(far_node, dialer->node) &&
                   far_node->frozen_until_us <= world.now_us;
    if (answers && far_node->replication != NULL)
        connect_ends(dialer);
    else if (answers || world.now_us >= dialer->deadline_us)
        dialer->on_done(dialer->owner, (struct dial_result){.problem = answers ? "refused" : "timed out"});
    else
        timer_set(&dialer->step, RETRANSMIT_US);
}

struct dialer *dialer_start(struct event_base *home, const struct dial_target *target,
                            dialer_done_fn *on_done, void *owner) {
    (void)home;
    struct dialer *dialer = allocated(malloc(sizeof *dialer));
    *dialer = (struct dialer){.node = world.running,
                              .far_node = world_node_named(target->host),
                              .deadline_us = world.now_us + (uint64_t)target->timeout_ms * MS,
                              .step = {.node = world.running, .ring = on_dial_step, .context = dialer},
                              .on_done = on_done,
                              .owner = owner};
    timer_set(&dialer->step, 4 * random_delay_us());
    return dialer;
}

void dialer_destroy(struct dialer *dialer) {
    timer_cancel(&dialer->step);
    free(dialer);
}
