#include "deploy/tool/json.h"

#include <inttypes.h>

#include "deploy/tool/escape.h"

static void add_name(struct buffer *out, const char *name) {
    if (name != NULL)
        buffer_printf(out, "\"%s\":", name);
}

void json_open(struct buffer *out, const char *name, char bracket) {
    add_name(out, name);
    buffer_printf(out, "%c", bracket);
}

void json_close(struct buffer *out, char bracket) {
    out->size -= out->data[out->size - 1] == ',';
    buffer_printf(out, "%c,", bracket);
}

void json_finish(struct buffer *out) {
    out->data[out->size - 1] = '\n';
}

void json_text(struct buffer *out, const char *name, const char *text) {
    add_name(out, name);
    escape_json(out, bytes_from_text(text));
    buffer_printf(out, ",");
}

void json_count(struct buffer *out, const char *name, uint64_t count) {
    add_name(out, name);
    buffer_printf(out, "%" PRIu64 ",", count);
}

void json_integer(struct buffer *out, const char *name, int64_t value) {
    add_name(out, name);
    buffer_printf(out, "%" PRId64 ",", value);
}

void json_flag(struct buffer *out, const char *name, bool value) {
    add_name(out, name);
    buffer_printf(out, "%s,", value ? "true" : "false");
}

void json_null(struct buffer *out, const char *name) {
    add_name(out, name);
    buffer_printf(out, "null,");
}
