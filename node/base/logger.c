#include "node/base/logger.h"

#include <time.h>
#include <unistd.h>

#include "node/base/buffer.h"

static void append_prefix(struct buffer *line, enum log_level level) {
    static const char *const level_names[] = {"debug", "verbose", "notice", "warning"};
    struct timespec now;
    struct tm calendar;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%FT%T", gmtime_r(&now.tv_sec, &calendar));
    buffer_printf(line, "%s.%03ldZ [%d] %s: ", date, now.tv_nsec / 1000000, getpid(), level_names[level]);
}

void log_line(struct logger *logger, enum log_level level, const char *format, ...) {
    if (level < logger->threshold)
        return;
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);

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
    fwrite(line.data, 1, line.size, logger->stream);
    fflush(logger->stream);
    buffer_release(&line);
    buffer_release(&message);
}
