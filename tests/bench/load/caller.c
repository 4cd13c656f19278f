#include "tests/bench/load/caller.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/param.h>
#include <unistd.h>

enum { READ_BYTES = 256 * 1024 };

void caller_open(struct caller *caller, uint16_t port, SSL_CTX *tls) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *caller = (struct caller){.socket = socket(AF_INET, SOCK_STREAM, 0)};
    if (connect(caller->socket, (struct sockaddr *)&address, sizeof address) != 0)
        err(EXIT_FAILURE, "cannot connect");
    setsockopt(caller->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (tls == NULL)
        return;
    caller->tls = SSL_new(tls);
    if (SSL_set_fd(caller->tls, caller->socket) != 1 || SSL_connect(caller->tls) != 1)
        errx(EXIT_FAILURE, "the TLS handshake failed");
}

void caller_close(struct caller *caller) {
    SSL_free(caller->tls);
    close(caller->socket);
    buffer_release(&caller->unfinished_line);
}

void caller_send(struct caller *caller, struct bytes requests, long count) {
    ssize_t size = caller->tls != NULL ? SSL_write(caller->tls, requests.data, (int)requests.size)
                                       : write(caller->socket, requests.data, requests.size);
    if (size != (ssize_t)requests.size)
        err(EXIT_FAILURE, "cannot send");
    caller->values_due += count;
}

static void take_line(struct caller *caller, const char *line, const char *end) {
    char type = *line;
    if (type == '-')
        errx(EXIT_FAILURE, "%.*s", (int)(end - line), line);
    caller->values_due--;
    bool is_string = type == '$' || type == '=';
    bool is_aggregate = type == '*' || type == '~' || type == '%';
    if (type == '_' || ((is_string || is_aggregate) && line[1] == '-')) {
        caller->nil_count++;
    } else if (is_string || is_aggregate) {
        long length = 0;
        for (const char *digit = line + 1; *digit != '\r'; digit++)
            length = length * 10 + *digit - '0';
        if (is_string)
            caller->skipped_bytes_due = (size_t)length + strlen("\r\n");
        else
            caller->values_due += type == '%' ? 2 * length : length;
    }
}

/* Returns where the line that is unfinished begins. */
static const char *take_lines(struct caller *caller, const char *at, const char *end) {
    for (;;) {
        size_t skipped = MIN(caller->skipped_bytes_due, (size_t)(end - at));
        caller->skipped_bytes_due -= skipped;
        at += skipped;
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        if (line_end == NULL)
            return at;
        take_line(caller, at, line_end);
        at = line_end + 1;
    }
}

bool caller_receive(struct caller *caller) {
    char input[READ_BYTES];
    struct bytes begun = buffer_bytes(&caller->unfinished_line);
    char *room = mempcpy(input, begun.data, begun.size);
    size_t capacity = sizeof input - begun.size;
    /* There is room for any TLS record, so none stays behind where epoll cannot see it. */
    ssize_t size = caller->tls != NULL ? SSL_read(caller->tls, room, (int)capacity)
                                       : read(caller->socket, room, capacity);
    if (size <= 0)
        errx(EXIT_FAILURE, "the server closed a connection");
    const char *rest = take_lines(caller, input, room + size);
    caller->unfinished_line.size = 0;
    buffer_append(&caller->unfinished_line, (struct bytes){rest, (size_t)(room + size - rest)});
    return caller->values_due == 0 && caller->skipped_bytes_due == 0;
}
