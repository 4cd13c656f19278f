/* A RESP2 connection to any server, plain or TLS, in which every wait has a time limit.
 * One thread uses it at a time. All zeroes is a closed one. The program must ignore SIGPIPE. */
#pragma once

#include <hiredis/hiredis.h>

#include "deploy/tool/access.h"
#include "deploy/tool/address.h"
#include "node/base/buffer.h"

enum { CONNECTION_FAILURE_BYTES = 256 };

struct connection {
    bool is_open;
    int socket, timeout_ms;
    SSL *tls;
    redisReader *reader;
    size_t unanswered_bytes; /* Read since the last whole reply. */
    struct buffer output;
    redisReply *reply;
    struct address peer;                    /* Numeric. */
    char failure[CONNECTION_FAILURE_BYTES]; /* Why it last closed, in printable ASCII. */
};

/* Connects and authenticates. timeout_ms is for each step of that, and for each later send and reply. */
bool connection_open(struct connection *connection, const struct address *address,
                     const struct access *access, int timeout_ms);
void connection_close(struct connection *connection);
/* Closes it and sets failure. Returns false. */
PRINTF_LIKE(2) bool connection_fail(struct connection *connection, const char *format, ...);

/* Adds a command to those that the next wait for a reply sends. The format is hiredis's: spaces part the
 * words, and whatever a %s gives stays within its word. */
PRINTF_LIKE(2) void connection_queue(struct connection *connection, const char *format, ...);
void connection_queue_words(struct connection *connection, size_t count, const char **words);
void connection_queue_bytes(struct connection *connection, size_t count, const struct bytes *words);

/* The connection owns the replies that these return. Each is valid until the next wait, or until it closes.
 */

/* The next reply, which may be an error. NULL if none came in time, or if the connection is now closed. */
const redisReply *connection_poll(struct connection *connection, int wait_ms);
/* The next reply. Silence or an error reply closes the connection and gives NULL. */
const redisReply *connection_receive(struct connection *connection);
/* Likewise, and so does a reply of another REDIS_REPLY_ type. */
const redisReply *connection_expect(struct connection *connection, int type);
/* Sends INFO, and expects its text. */
const redisReply *connection_ask_info(struct connection *connection);

/* Empty unless the reply is a string, a status or an error. */
struct bytes reply_bytes(const redisReply *reply);
/* Of an array. Gives a nil reply for an element that is not there. */
const redisReply *reply_element(const redisReply *reply, size_t index);
/* Of an array of names and values. Gives a nil reply for a name that is not there. */
const redisReply *reply_value(const redisReply *reply, const char *name);
