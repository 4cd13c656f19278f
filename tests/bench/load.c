/* A RESP load generator that is cheap enough for the server to stay the bottleneck. Loopback only.
 *
 *   load PORT CONNECTIONS PIPELINE OPERATIONS KEYS random|sequential 'COMMAND' ...
 *
 * The commands are sent in turn. In a word, {key} is a ten-digit number below KEYS, {vN} is N bytes of value,
 * and {A..B} is a random number in that range, whose ends have equal widths. It prints one line of JSON, and
 * fails on an error reply. */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "node/base/buffer.h"
#include "node/base/memory.h"
#include "node/base/random.h"
#include "node/server/clock.h"

enum { KEY_DIGITS = 10, FIRST_COMMAND = 7, READ_BYTES = 256 * 1024, STALL_MS = 30000 };

/* Digits in an encoded command that each request fills anew. */
struct hole {
    size_t at, width;
    uint64_t low, span; /* With no span, it is a key. */
};

struct command {
    struct buffer text, holes;
};

struct connection {
    int socket;
    long values_due; /* The members of arrays count too. */
    struct buffer input;
};

struct load {
    struct buffer commands, output;
    struct random random;
    bool is_sequential;
    uint64_t key_count, next_key, pipeline, operations, sent_count, nil_count;
};

static uint64_t number_in(const char *text) {
    return strtoull(text, NULL, 10);
}

static void encode_word(struct load *load, struct command *command, const char *word) {
    const char *brace = strchrnul(word, '{');
    const char *dots = strstr(brace, "..");
    bool is_value = strncmp(brace, "{v", 2) == 0;
    struct hole hole = {.width = *brace == '\0' ? 0 : is_value ? number_in(brace + 2) : KEY_DIGITS};
    if (dots != NULL) {
        hole.low = number_in(brace + 1);
        hole.span = number_in(dots + 2) - hole.low + 1;
        hole.width = (size_t)(dots - brace - 1);
    }
    buffer_printf(&command->text, "$%zu\r\n%.*s", (size_t)(brace - word) + hole.width, (int)(brace - word),
                  word);
    hole.at = command->text.size;
    for (size_t i = 0; i < hole.width; i++)
        *BUFFER_PUSH(&command->text, char) = (char)('a' + random_below(&load->random, 26));
    buffer_append(&command->text, BYTES("\r\n"));
    if (*brace != '\0' && !is_value)
        *BUFFER_PUSH(&command->holes, struct hole) = hole;
}

static void add_command(struct load *load, char *text) {
    struct command command = {0};
    size_t word_count = 1;
    for (const char *at = text; *at != '\0'; at++)
        word_count += *at == ' ';
    buffer_printf(&command.text, "*%zu\r\n", word_count);
    while (text != NULL)
        encode_word(load, &command, strsep(&text, " "));
    *BUFFER_PUSH(&load->commands, struct command) = command;
}

static void fill_hole(struct load *load, char *request, const struct hole *hole) {
    uint64_t number;
    if (hole->span > 0)
        number = hole->low + random_below(&load->random, hole->span);
    else
        number = load->is_sequential ? load->next_key++ % load->key_count
                                     : random_below(&load->random, load->key_count);
    for (size_t digit = hole->width; digit-- > 0; number /= 10)
        request[hole->at + digit] = (char)('0' + number % 10);
}

/* Returns false if there was nothing left to send. */
static bool send_requests(struct load *load, struct connection *connection) {
    load->output.size = 0;
    for (uint64_t i = 0; i < load->pipeline && load->sent_count < load->operations; i++) {
        size_t turn = load->sent_count++ % BUFFER_COUNT(&load->commands, struct command);
        const struct command *command = &BUFFER_ITEMS(&load->commands, struct command)[turn];
        char *request =
            memcpy(buffer_extend(&load->output, command->text.size), command->text.data, command->text.size);
        for (size_t hole = 0; hole < BUFFER_COUNT(&command->holes, struct hole); hole++)
            fill_hole(load, request, &BUFFER_ITEMS(&command->holes, struct hole)[hole]);
        connection->values_due++;
    }
    if (load->output.size > 0 &&
        write(connection->socket, load->output.data, load->output.size) != (ssize_t)load->output.size)
        err(EXIT_FAILURE, "cannot send");
    return load->output.size > 0;
}

/* Returns the end of the value at the front, or NULL if it has not all come. */
static const char *take_value(struct load *load, struct connection *connection, const char *at,
                              const char *end) {
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    if (line_end == NULL)
        return NULL;
    if (*at == '-')
        errx(EXIT_FAILURE, "%.*s", (int)(line_end - at), at);
    const char *next = line_end + 1;
    if ((*at == '$' || *at == '*') && at[1] == '-') {
        load->nil_count++;
    } else if (*at == '$' || *at == '*') {
        long length = 0;
        for (const char *digit = at + 1; *digit != '\r'; digit++)
            length = length * 10 + *digit - '0';
        if (*at == '*')
            connection->values_due += length;
        else if (end - next < length + 2)
            return NULL;
        else
            next += length + 2;
    }
    connection->values_due--;
    return next;
}

static void receive_replies(struct load *load, struct connection *connection) {
    struct buffer *input = &connection->input;
    ssize_t size = read(connection->socket, buffer_reserve(input, READ_BYTES), READ_BYTES);
    if (size <= 0)
        errx(EXIT_FAILURE, "the server closed a connection");
    input->size += (size_t)size;
    const char *at = input->data;
    for (const char *next; (next = take_value(load, connection, at, input->data + input->size)) != NULL;)
        at = next;
    buffer_drop_front(input, (size_t)(at - input->data));
}

static void open_connection(struct connection *connection, uint16_t port, int poller) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    connection->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection->socket, (struct sockaddr *)&address, sizeof address) != 0)
        err(EXIT_FAILURE, "cannot connect");
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    epoll_ctl(poller, EPOLL_CTL_ADD, connection->socket, &(struct epoll_event){EPOLLIN, {.ptr = connection}});
}

static void run(struct load *load, uint16_t port, size_t connection_count) {
    int poller = epoll_create1(0);
    struct connection *connections = memory_allocate_zeroed(connection_count * sizeof *connections);
    for (size_t i = 0; i < connection_count; i++)
        open_connection(&connections[i], port, poller);
    uint64_t start_us = steady_us();
    size_t busy_count = 0;
    for (size_t i = 0; i < connection_count; i++)
        busy_count += send_requests(load, &connections[i]);
    while (busy_count > 0) {
        struct epoll_event ready[64];
        int count = epoll_wait(poller, ready, COUNT_OF(ready), STALL_MS);
        if (count <= 0)
            errx(EXIT_FAILURE, "no reply came in %d ms", STALL_MS);
        for (int i = 0; i < count; i++) {
            struct connection *connection = ready[i].data.ptr;
            receive_replies(load, connection);
            busy_count -= connection->values_due == 0 && !send_requests(load, connection);
        }
    }
    printf("{\"seconds\": %.6f, \"nil\": %" PRIu64 "}\n", (double)(steady_us() - start_us) / 1e6,
           load->nil_count);
    free(connections);
}

int main(int argc, char **argv) {
    if (argc <= FIRST_COMMAND)
        errx(EXIT_FAILURE,
             "usage: load PORT CONNECTIONS PIPELINE OPERATIONS KEYS random|sequential COMMAND...");
    /* Each run draws other keys, or it would find the last one's in the processor's cache. */
    struct load load = {.random = {(uint64_t)getpid()},
                        .pipeline = number_in(argv[3]),
                        .operations = number_in(argv[4]),
                        .key_count = number_in(argv[5]),
                        .is_sequential = strcmp(argv[6], "sequential") == 0};
    for (int i = FIRST_COMMAND; i < argc; i++)
        add_command(&load, argv[i]);
    run(&load, (uint16_t)number_in(argv[1]), number_in(argv[2]));
}
