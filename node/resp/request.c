#include "node/resp/request.h"

#include <assert.h>
#include <stdio.h>

#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/base/words.h"

enum {
    MAX_LINE_BYTES = 64 * 1024,
    MAX_LENGTH_DIGITS = 10,
    MAX_ARGUMENTS = INT32_MAX,
    UNAUTHENTICATED_MAX_ARGUMENTS = 10,
    UNAUTHENTICATED_MAX_BULK_BYTES = 16 * 1024,
};

/* A line such as "*3" or "$5". */
struct header_kind {
    const char *too_long, *invalid, *unauthenticated;
    size_t unauthenticated_max;
};

static const struct header_kind count_header = {"too big mbulk count string", "invalid multibulk length",
                                                "unauthenticated multibulk length",
                                                UNAUTHENTICATED_MAX_ARGUMENTS};
static const struct header_kind bulk_header = {"too big bulk count string", "invalid bulk length",
                                               "unauthenticated bulk length", UNAUTHENTICATED_MAX_BULK_BYTES};

/* The functions that read return the address after what they read, or NULL, with the reason in result. */

static const char *incomplete(struct request_result *result) {
    result->status = REQUEST_INCOMPLETE;
    return NULL;
}

__attribute__((cold)) static const char *malformed(struct request_result *result, const char *problem) {
    result->status = REQUEST_MALFORMED;
    snprintf(result->problem, sizeof result->problem, "%s", problem);
    return NULL;
}

/* For a header that is not digits and a line end. Only a negative count is valid, and means no arguments. */
static const char *read_odd_header(const char *text, const char *end, const struct header_kind *kind,
                                   struct request_result *result) {
    assert(text <= end);
    size_t size = (size_t)(end - text);
    const char *line_end = memchr(text, '\r', size < MAX_LINE_BYTES ? size : MAX_LINE_BYTES);
    if (line_end == NULL && size >= MAX_LINE_BYTES)
        return malformed(result, kind->too_long);
    if (line_end == NULL || line_end + 1 == end)
        return incomplete(result);
    int64_t number;
    if (kind == &count_header && line_end[1] == '\n' &&
        integer_parse((struct bytes){text, (size_t)(line_end - text)}, &number) && number < 0)
        return line_end + 2;
    return malformed(result, kind->invalid);
}

static inline const char *read_header(const char *at, const char *end, const struct header_kind *kind,
                                      size_t max, bool is_unauthenticated, size_t *length,
                                      struct request_result *result) {
    const char *digits = at + 1;
    size_t number = 0;
    for (at = digits; at < end && (unsigned char)(*at - '0') <= 9; at++)
        number = number * 10 + (size_t)(*at - '0');
    size_t digit_count = (size_t)(at - digits);
    *length = 0;
    if (UNLIKELY(end - at < 2 || memcmp(at, "\r\n", 2) != 0 || digit_count - 1 >= MAX_LENGTH_DIGITS ||
                 (digits[0] == '0' && digit_count > 1)))
        return read_odd_header(digits, end, kind, result);
    if (UNLIKELY(number > max))
        return malformed(result, kind->invalid);
    if (UNLIKELY(is_unauthenticated && number > kind->unauthenticated_max))
        return malformed(result, kind->unauthenticated);
    *length = number;
    return at + 2;
}

__attribute__((cold)) static const char *not_a_bulk(char found, struct request_result *result) {
    char problem[] = "expected '$', got ' '";
    if (found != '\0')
        problem[sizeof problem - 3] = found;
    return malformed(result, problem);
}

static inline const char *read_bulk(const char *at, const char *end, struct request_limits limits,
                                    struct bytes *bulk, struct request_result *result) {
    if (UNLIKELY(at == end))
        return incomplete(result);
    if (UNLIKELY(*at != '$'))
        return not_a_bulk(*at, result);
    size_t size;
    at = read_header(at, end, &bulk_header, limits.max_bulk_bytes, limits.is_unauthenticated, &size, result);
    if (UNLIKELY(at == NULL))
        return NULL;
    if (UNLIKELY((size_t)(end - at) < size + 2))
        return incomplete(result);
    if (UNLIKELY(memcmp(at + size, "\r\n", 2) != 0))
        return malformed(result, "invalid CRLF in request");
    *bulk = (struct bytes){at, size};
    return at + size + 2;
}

/* Reads on from progress, and adds the arguments to list unless that is NULL. */
static inline const char *read_bulks(struct bytes input, struct request_limits limits,
                                     struct request_progress *progress, struct buffer *list,
                                     struct request_result *result) {
    const char *at = input.data + progress->checked_bytes;
    for (size_t left = progress->arguments_left; left > 0; left--) {
        struct bytes bulk;
        const char *next = read_bulk(at, input.data + input.size, limits, &bulk, result);
        if (UNLIKELY(next == NULL)) {
            *progress = (struct request_progress){(size_t)(at - input.data), left};
            return NULL;
        }
        if (list != NULL)
            *BUFFER_PUSH(list, struct bytes) = bulk;
        at = next;
    }
    *progress = (struct request_progress){0};
    return at;
}

static const char *read_array(struct bytes input, struct request_limits limits,
                              struct request_progress *progress, struct buffer *list,
                              struct request_result *result) {
    if (UNLIKELY(progress->arguments_left > 0) && read_bulks(input, limits, progress, NULL, result) == NULL)
        return NULL;
    size_t count;
    const char *at = read_header(input.data, input.data + input.size, &count_header, MAX_ARGUMENTS,
                                 limits.is_unauthenticated, &count, result);
    if (at == NULL)
        return NULL;
    *progress = (struct request_progress){(size_t)(at - input.data), count};
    return read_bulks(input, limits, progress, list, result);
}

static const char *read_inline(struct bytes input, struct request_arguments *arguments,
                               struct request_result *result) {
    const char *line_end =
        memchr(input.data, '\n', input.size <= MAX_LINE_BYTES ? input.size : MAX_LINE_BYTES + 1);
    if (line_end == NULL)
        return input.size > MAX_LINE_BYTES ? malformed(result, "too big inline request") : incomplete(result);
    struct bytes line = {input.data, (size_t)(line_end - input.data)};
    char *room = memory_allocate(line.size);
    *BUFFER_PUSH(&arguments->unquoted, char *) = room;
    struct bytes word;
    enum word_status status;
    while ((status = words_next(&line, room, &word)) == WORD_FOUND) {
        *BUFFER_PUSH(&arguments->list, struct bytes) = word;
        room += word.size;
    }
    return status == WORD_NONE_LEFT ? line_end + 1 : malformed(result, "unbalanced quotes in request");
}

void request_parse(struct bytes input, const struct request_limits *limits, struct request_progress *progress,
                   struct request_arguments *arguments, struct request_result *result) {
    size_t list_size = arguments->list.size;
    const char *end = input.data[0] == '*' ? read_array(input, *limits, progress, &arguments->list, result)
                                           : read_inline(input, arguments, result);
    if (end == NULL) {
        arguments->list.size = list_size;
        return;
    }
    result->status = REQUEST_COMPLETE;
    result->size = (size_t)(end - input.data);
}

size_t request_stated_end(struct bytes input, const struct request_progress *progress) {
    if (progress->arguments_left == 0 || progress->checked_bytes == input.size)
        return 0;
    size_t size;
    const char *body = read_header(input.data + progress->checked_bytes, input.data + input.size,
                                   &bulk_header, SIZE_MAX, false, &size, &(struct request_result){0});
    return body != NULL ? (size_t)(body - input.data) + size + 2 : 0;
}

void request_arguments_clear(struct request_arguments *arguments) {
    for (size_t i = 0; i < BUFFER_COUNT(&arguments->unquoted, char *); i++)
        free(BUFFER_ITEMS(&arguments->unquoted, char *)[i]);
    arguments->unquoted.size = 0;
    buffer_reset(&arguments->list, MEGABYTE);
}

void request_arguments_release(struct request_arguments *arguments) {
    request_arguments_clear(arguments);
    buffer_release(&arguments->list);
    buffer_release(&arguments->unquoted);
}
