/* A RESP load generator that is cheap enough for the server to stay the bottleneck. Loopback only.
 *
 * Each connection sends a pipeline of requests, and the next once all its replies have come. A latency is
 * that of a whole pipeline. It prints one line of JSON. script.h explains the templates. */
#include <err.h>
#include <inttypes.h>
#include <openssl/ssl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/server/clock.h"
#include "tests/bench/load/caller.h"
#include "tests/bench/load/script.h"

#define USAGE                                                                                                \
    "usage: bench-load -p PORT -s SERVER-PID -c CONNECTIONS -P PIPELINE -n OPERATIONS -k KEYS [-m "          \
    "MILLISECONDS] "                                                                                         \
    "[-o random|sequential|zipf] [-t] [-3] TEMPLATE..."

enum { STALL_MS = 30000 };

struct load {
    uint64_t port, server_pid, caller_count, pipeline, operations, key_count, limit_ms;
    enum key_order order;
    bool speaks_tls, speaks_resp3;

    struct script *script;
    struct caller *callers;
    struct buffer output;
    struct buffer latencies_us; /* of uint64_t */
    uint64_t sent_count, end_us;
};

static void read_options(struct load *load, int argc, char **argv) {
    uint64_t *numbers[] = {&load->port,       &load->server_pid, &load->caller_count, &load->pipeline,
                           &load->operations, &load->key_count,  &load->limit_ms};
    const char *letters = "pscPnkm";
    for (int option; (option = getopt(argc, argv, "+p:s:c:P:n:k:m:o:t3")) != -1;) {
        if (strchr(letters, option) != NULL)
            *numbers[strchr(letters, option) - letters] = strtoull(optarg, NULL, 10);
        else if (option == 'o')
            load->order = *optarg == 's' ? ORDER_SEQUENTIAL : *optarg == 'z' ? ORDER_ZIPF : ORDER_RANDOM;
        load->speaks_tls |= option == 't';
        load->speaks_resp3 |= option == '3';
        if (option == '?')
            errx(EXIT_FAILURE, USAGE);
    }
    if (optind == argc || load->caller_count * load->pipeline * load->operations * load->key_count == 0)
        errx(EXIT_FAILURE, USAGE);
}

/* Each has been answered once, so that the server has done all that a new connection costs it. */
static void open_callers(struct load *load, int poller) {
    SSL_CTX *tls = load->speaks_tls ? SSL_CTX_new(TLS_client_method()) : NULL;
    load->callers = memory_allocate(load->caller_count * sizeof *load->callers);
    for (struct caller *caller = load->callers; caller < load->callers + load->caller_count; caller++) {
        caller_open(caller, (uint16_t)load->port, tls);
        caller_send(caller, load->speaks_resp3 ? BYTES("HELLO 3\r\n") : BYTES("PING\r\n"), 1);
        while (!caller_receive(caller)) {
        }
        epoll_ctl(poller, EPOLL_CTL_ADD, caller->socket, &(struct epoll_event){EPOLLIN, {.ptr = caller}});
    }
    SSL_CTX_free(tls);
}

/* Returns false if there was nothing left to send. */
static bool send_pipeline(struct load *load, struct caller *caller) {
    load->output.size = 0;
    long count = 0;
    for (; count < (long)load->pipeline && load->sent_count < load->operations; count++, load->sent_count++)
        script_write(load->script, caller->sent_count++, &load->output);
    caller->sent_us = steady_us();
    if (caller->sent_us >= load->end_us)
        load->operations = load->sent_count;
    if (count > 0)
        caller_send(caller, buffer_bytes(&load->output), count);
    return count > 0;
}

static void run(struct load *load, int poller) {
    size_t busy_count = 0;
    for (size_t i = 0; i < load->caller_count; i++)
        busy_count += send_pipeline(load, &load->callers[i]);
    while (busy_count > 0) {
        struct epoll_event ready[64];
        int count = epoll_wait(poller, ready, COUNT_OF(ready), STALL_MS);
        if (count <= 0)
            errx(EXIT_FAILURE, "no reply came in %d ms", STALL_MS);
        for (int i = 0; i < count; i++) {
            struct caller *caller = ready[i].data.ptr;
            if (!caller_receive(caller))
                continue;
            *BUFFER_PUSH(&load->latencies_us, uint64_t) = steady_us() - caller->sent_us;
            busy_count -= !send_pipeline(load, caller);
        }
    }
}

static double server_cpu_seconds(const struct load *load) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid((pid_t)load->server_pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        errx(EXIT_FAILURE, "cannot read the server's CPU time");
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int compare_numbers(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

int main(int argc, char **argv) {
    struct load load = {.limit_ms = UINT32_MAX};
    read_options(&load, argc, argv);
    load.script = script_create(argv + optind, (size_t)(argc - optind), load.key_count, load.order);
    int poller = epoll_create1(0);
    open_callers(&load, poller);

    double cpu_s = server_cpu_seconds(&load);
    uint64_t start_us = steady_us();
    load.end_us = start_us + load.limit_ms * 1000;
    run(&load, poller);
    double seconds = (double)(steady_us() - start_us) / 1e6;
    cpu_s = server_cpu_seconds(&load) - cpu_s;

    uint64_t nil_count = 0;
    for (size_t i = 0; i < load.caller_count; i++) {
        nil_count += load.callers[i].nil_count;
        caller_close(&load.callers[i]);
    }
    uint64_t *latencies = BUFFER_ITEMS(&load.latencies_us, uint64_t);
    size_t count = BUFFER_COUNT(&load.latencies_us, uint64_t);
    qsort(latencies, count, sizeof *latencies, compare_numbers);
    printf("{\"seconds\": %.6f, \"cpu_seconds\": %.6f, \"operations\": %" PRIu64 ", \"nil\": %" PRIu64
           ", \"p99_us\": %" PRIu64 ", \"p999_us\": %" PRIu64 "}\n",
           seconds, cpu_s, load.sent_count, nil_count, latencies[count * 99 / 100],
           latencies[count * 999 / 1000]);
    script_destroy(load.script);
    buffer_release(&load.output);
    buffer_release(&load.latencies_us);
    free(load.callers);
}
