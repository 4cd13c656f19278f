/* The input is what a client sends. In a tiny one, the first "<long>", and the two bytes after that, stand
 * for about as many of the first byte as a line may have: the second says how many more or fewer. */
#include <assert.h>
#include <sys/param.h>

#include "node/base/random.h"
#include "node/resp/request.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/targets.h"

#define LONG_MARK BYTES("<long>")

enum { LONGEST_LINE_BYTES = 64 * 1024, TINY_INPUT_BYTES = 24, SHORT_INPUT_BYTES = 256, USUAL_PIECES = 8 };

/* What a connection has made of its input. */
struct outcome {
    struct buffer resp; /* The requests that have arguments, written afresh. */
    size_t consumed;
    struct request_result last;
};

static void note_request(struct outcome *outcome, const struct request_arguments *arguments) {
    size_t count = BUFFER_COUNT(&arguments->list, struct bytes);
    if (count == 0)
        return;
    assert(outcome->last.status == REQUEST_COMPLETE);
    buffer_printf(&outcome->resp, "*%zu\r\n", count);
    for (size_t i = 0; i < count; i++) {
        struct bytes argument = BUFFER_ITEMS(&arguments->list, struct bytes)[i];
        buffer_printf(&outcome->resp, "$%zu\r\n", argument.size);
        buffer_append(&outcome->resp, argument);
        buffer_append(&outcome->resp, BYTES("\r\n"));
    }
}

/* Each piece is of 1 to max_step bytes, and moves what is waiting to a new place. 0 means one piece. */
static struct outcome receive(struct bytes input, size_t max_step, const struct request_limits *limits) {
    struct outcome outcome = {.last.status = REQUEST_COMPLETE};
    struct request_progress progress = {0};
    struct request_arguments arguments = {0};
    struct random random = {input.size};
    for (size_t arrived = 0; arrived < input.size && outcome.last.status != REQUEST_MALFORMED;) {
        size_t step = max_step > 0 ? 1 + random_below(&random, max_step) : input.size;
        arrived = MIN(arrived + step, input.size);
        struct bytes waiting =
            exact_copy((struct bytes){input.data + outcome.consumed, arrived - outcome.consumed});
        for (struct bytes rest = waiting; rest.size > 0;) {
            request_parse(rest, limits, &progress, &arguments, &outcome.last);
            note_request(&outcome, &arguments);
            request_arguments_clear(&arguments);
            if (outcome.last.status == REQUEST_INCOMPLETE) {
                size_t end = request_stated_end(rest, &progress);
                assert(end == 0 || end > rest.size);
            }
            if (outcome.last.status != REQUEST_COMPLETE)
                break;
            assert(outcome.last.size > 0 && outcome.last.size <= rest.size);
            rest = (struct bytes){rest.data + outcome.last.size, rest.size - outcome.last.size};
            outcome.consumed += outcome.last.size;
        }
        exact_release(waiting);
    }
    request_arguments_release(&arguments);
    return outcome;
}

static void check_pieces(struct bytes input, const struct request_limits *limits,
                         const struct outcome *whole) {
    struct outcome cut =
        receive(input, input.size <= SHORT_INPUT_BYTES ? 1 : input.size / USUAL_PIECES, limits);
    assert(bytes_equal(buffer_bytes(&cut.resp), buffer_bytes(&whole->resp)));
    assert(cut.consumed == whole->consumed && cut.last.status == whole->last.status);
    if (cut.last.status == REQUEST_MALFORMED)
        assert(strcmp(cut.last.problem, whole->last.problem) == 0);
    buffer_release(&cut.resp);
}

static void check_rewritten(const struct outcome *outcome) {
    struct bytes resp = buffer_bytes(&outcome->resp);
    struct outcome again = receive(resp, 0, &(struct request_limits){.max_bulk_bytes = GIGABYTE});
    assert(again.consumed == resp.size && bytes_equal(buffer_bytes(&again.resp), resp));
    buffer_release(&again.resp);
}

static struct buffer expand(struct bytes input) {
    struct buffer expanded = {0};
    if (input.size <= TINY_INPUT_BYTES &&
        memmem(input.data, input.size, LONG_MARK.data, LONG_MARK.size) != NULL) {
        buffer_append(&expanded, input_take_until(&input, LONG_MARK));
        struct {
            char byte;
            int8_t more;
        } run;
        input_take(&input, &run, sizeof run);
        int size = LONGEST_LINE_BYTES + run.more;
        memset(buffer_extend(&expanded, (size_t)size), run.byte, (size_t)size);
    }
    buffer_append(&expanded, input);
    return expanded;
}

int fuzz_requests(const char *data, size_t size) {
    static const struct request_limits limits[] = {{.max_bulk_bytes = MEGABYTE},
                                                   {.max_bulk_bytes = MEGABYTE, .is_unauthenticated = true}};
    struct buffer input = expand((struct bytes){data, size});
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct outcome whole = receive(buffer_bytes(&input), 0, &limits[i]);
        check_pieces(buffer_bytes(&input), &limits[i], &whole);
        if (!limits[i].is_unauthenticated)
            check_rewritten(&whole);
        buffer_release(&whole.resp);
    }
    buffer_release(&input);
    return 0;
}
