#include "replication/wire.h"

#include <string.h>

/* Offsets and times stay below this, so that no sum of them overflows. */
#define MAX_NUMBER (UINT64_C(1) << 62)

ProtobufCBinaryData wire_lend(const uint8_t *bytes, size_t size) {
    return (ProtobufCBinaryData){.len = size, .data = (uint8_t *)bytes};
}

Wire__Epoch **wire_lend_epochs(const struct history *history, struct wire_epochs *room) {
    for (size_t i = 0; i < history->epoch_count; i++) {
        Wire__Epoch *epoch = room->list[i] = &room->items[i];
        wire__epoch__init(epoch);
        epoch->number = history->epochs[i].number;
        epoch->id = wire_lend(history->epochs[i].id.bytes, ID_BYTES);
        epoch->start_offset = history->epochs[i].start_offset;
    }
    return room->list;
}

bool wire_take_bytes(ProtobufCBinaryData field, uint8_t *room, size_t size) {
    if (field.len == size)
        memcpy(room, field.data, size);
    return field.len == size;
}

bool wire_take_id(ProtobufCBinaryData field, struct id *id) {
    return wire_take_bytes(field, id->bytes, ID_BYTES);
}

bool wire_take_number(uint64_t field, uint64_t *number) {
    *number = field;
    return field < MAX_NUMBER;
}

bool wire_take_epochs(Wire__Epoch *const *list, size_t count, struct history *history) {
    if (count == 0 || count > HISTORY_MAX_EPOCHS)
        return false;
    history->epoch_count = count;
    for (size_t i = 0; i < count; i++) {
        struct epoch *epoch = &history->epochs[i];
        if (!wire_take_number(list[i]->number, &epoch->number) || !wire_take_id(list[i]->id, &epoch->id) ||
            !wire_take_number(list[i]->start_offset, &epoch->start_offset))
            return false;
        if (i > 0 && (epoch->number <= epoch[-1].number || epoch->start_offset < epoch[-1].start_offset))
            return false;
    }
    return true;
}
