#include "node/server/report/info_text.h"

#define LINE_END BYTES("\r\n")

/* It must not end the line, nor look like a list of "name=value,". */
static void append_value(struct buffer *text, const char *value) {
    for (const char *at = value; *at != '\0'; at++) {
        char *safe = buffer_extend(text, 1);
        *safe = *at;
        if (*at == ',')
            *safe = ';';
        else if (*at < ' ' || *at > '~' || *at == '=')
            *safe = '?';
    }
}

static void render(void *output, const struct report_field *field) {
    struct buffer *text = output;
    if (field->name == NULL)
        return;
    if (field->row == NULL) {
        buffer_printf(text, "%s:", field->name);
    } else if (field->row->field_count == 0) {
        buffer_printf(text, "%s:%s=", field->row->name, field->name);
    } else {
        text->size -= LINE_END.size;
        buffer_printf(text, ",%s=", field->name);
    }
    append_value(text, field->text);
    buffer_append(text, LINE_END);
}

void info_text_add(struct buffer *text, const struct report_section *section, struct server *server,
                   uint64_t now_ms) {
    buffer_printf(text, "%s# %s\r\n", text->size > 0 ? "\r\n" : "", section->title);
    section->write(&(struct report){.server = server, .now_ms = now_ms, .render = render, .output = text});
}
