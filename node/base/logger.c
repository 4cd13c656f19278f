#include "node/base/logger.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "node/base/buffer.h"

enum { RECURRING_SECONDS = 60 };

static void append_prefix(struct buffer *line, enum log_level level) {
    static const char *const level_names[] = {"debug", "verbose", "notice", "warning"};
    struct timespec now;
    struct tm calendar;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%FT%T", gmtime_r(&now.tv_sec, &calendar));
    buffer_printf(line, "%s.%03ldZ [%d] %s: ", date, now.tv_nsec / 1000000, getpid(), level_names[level]);
}

static void write_line(struct logger *logger, enum log_level level, struct bytes message) {
    if (level < logger->threshold)
        return;
    struct buffer line = {0};
    append_prefix(&line, level);
    for (size_t i = 0; i < message.size; i++) {
        unsigned char byte = (unsigned char)message.data[i];
        if (byte < ' ' || byte == 0x7f)
            buffer_printf(&line, "\\x%02x", byte);
        else
            *BUFFER_PUSH(&line, unsigned char) = byte;
    }
    buffer_append(&line, BYTES("\n"));
    FILE *file = logger->path != NULL ? fopen(logger->path, "ae") : NULL;
    fwrite(line.data, 1, line.size, file != NULL ? file : logger->stream);
    if (file != NULL)
        fclose(file);
    else
        fflush(logger->stream);
    buffer_release(&line);
}

void log_line(struct logger *logger, enum log_level level, const char *format, ...) {
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    write_line(logger, level, buffer_bytes(&message));
    buffer_release(&message);
}

/* Each slot holds a message's hash in its high half, and the second it was written in its low half. */
static bool was_said_lately(struct logger *logger, struct bytes message) {
    uint64_t hash = XXH3_64bits(message.data, message.size) >> 32;
    _Atomic uint64_t *slot = &logger->recent_warnings[hash % COUNT_OF(logger->recent_warnings)];
    uint64_t now = hash << 32 | (uint32_t)time(NULL);
    if (now - *slot < RECURRING_SECONDS)
        return true;
    *slot = now;
    return false;
}

void log_recurring(struct logger *logger, const char *format, ...) {
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    if (!was_said_lately(logger, buffer_bytes(&message)))
        write_line(logger, LOG_WARNING, buffer_bytes(&message));
    buffer_release(&message);
}
