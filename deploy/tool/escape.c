#include "deploy/tool/escape.h"

static bool is_printable(unsigned char byte) {
    return byte >= ' ' && byte <= '~';
}

void escape_terminal(struct buffer *out, struct bytes text) {
    buffer_printf(out, "%s", "");
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        buffer_printf(out, is_printable(byte) ? "%c" : "\\x%02x", byte);
    }
}

void escape_html(struct buffer *out, struct bytes text) {
    buffer_printf(out, "%s", "");
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        buffer_printf(out, !is_printable(byte) ? "\\x%02x" : strchr("<>&\"'", byte) ? "&#%d;" : "%c", byte);
    }
}

void escape_json(struct buffer *out, struct bytes text) {
    buffer_printf(out, "\"");
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        buffer_printf(out, !is_printable(byte) ? "\\\\x%02x" : strchr("\"\\", byte) ? "\\%c" : "%c", byte);
    }
    buffer_printf(out, "\"");
}
