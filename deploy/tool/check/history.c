#include "deploy/tool/check/history.h"

#include <stdio.h>

void history_release(struct history *history) {
    buffer_release(&history->operations);
    buffer_release(&history->batches);
    buffer_release(&history->subscriptions);
    buffer_release(&history->role_changes);
    buffer_release(&history->marks);
    buffer_release(&history->omissions);
}

void history_omit(struct history *history, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(BUFFER_PUSH(&history->omissions, struct note)->text, MAX_NOTE_BYTES, format, arguments);
    va_end(arguments);
}
