/* Conversions that the link's messages and the files' labels share. Those that read say whether the field is
 * well formed. */
#pragma once

#include "proto/link.pb-c.h"
#include "replication/history.h"

struct wire_epochs {
    Wire__Epoch items[HISTORY_MAX_EPOCHS], *list[HISTORY_MAX_EPOCHS];
};

ProtobufCBinaryData wire_lend(const uint8_t *bytes, size_t size);
/* Returns the list in room, which borrows from the history. */
Wire__Epoch **wire_lend_epochs(const struct history *history, struct wire_epochs *room);

bool wire_take_bytes(ProtobufCBinaryData field, uint8_t *room, size_t size);
bool wire_take_id(ProtobufCBinaryData field, struct id *id);
/* For an offset or a time. */
bool wire_take_number(uint64_t field, uint64_t *number);
bool wire_take_epochs(Wire__Epoch *const *list, size_t count, struct history *history);
