#include "replication/wire.h"

#include <string.h>

/* Offsets and times stay below this, so that no sum of them overflows. */
#define MAX_NUMBER (UINT64_C(1) << 62)

ProtobufCBinaryData wire_lend(const uint8_t *bytes, size_t size) {
    return (ProtobufCBinaryData){.len = size, .data = (uint8_t *)bytes};
}

Wire__Ballot *wire_lend_ballot(const struct ballot *ballot, Wire__Ballot *room) {
    wire__ballot__init(room);
    room->term = ballot->term;
    room->node_id = wire_lend(ballot->node_id.bytes, ID_BYTES);
    return room;
}

Wire__Member *wire_lend_member(const struct id *id, const struct address *address, Wire__Member *room) {
    wire__member__init(room);
    room->node_id = wire_lend(id->bytes, ID_BYTES);
    room->host = (char *)address->host;
    room->port = address->port;
    return room;
}

Wire__Members *wire_lend_members(const struct members *members, struct wire_members *room) {
    wire__members__init(&room->message);
    room->message.version = members->version;
    room->message.n_list = members->count;
    room->message.list = room->list;
    for (size_t i = 0; i < members->count; i++)
        room->list[i] = wire_lend_member(&members->list[i].id, &members->list[i].address, &room->items[i]);
    return &room->message;
}

Wire__Epoch **wire_lend_epochs(const struct history *history, struct wire_epochs *room) {
    for (size_t i = 0; i < history->epoch_count; i++) {
        Wire__Epoch *epoch = room->list[i] = &room->items[i];
        wire__epoch__init(epoch);
        epoch->number = history->epochs[i].number;
        epoch->id = wire_lend(history->epochs[i].id.bytes, ID_BYTES);
        epoch->start_offset = history->epochs[i].start_offset;
        epoch->ballot = wire_lend_ballot(&history->epochs[i].ballot, &room->ballots[i]);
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
            !wire_take_number(list[i]->start_offset, &epoch->start_offset) ||
            !wire_take_ballot(list[i]->ballot, &epoch->ballot))
            return false;
        if (i > 0 && (epoch->number <= epoch[-1].number || epoch->start_offset < epoch[-1].start_offset))
            return false;
    }
    return true;
}

/* A host goes into INFO, the log and the configuration file, so it must be one word of printable ASCII. */
bool wire_take_address(const char *host, uint32_t port, struct address *address) {
    *address = address_of(host, (uint16_t)port);
    for (const char *at = host; *at != '\0'; at++)
        if (*at <= ' ' || *at > '~' || *at == ',' || *at == '=')
            return false;
    return strlen(host) < sizeof address->host && port <= UINT16_MAX;
}

bool wire_take_member(const Wire__Member *message, struct id *id, struct address *address) {
    return message != NULL && wire_take_id(message->node_id, id) &&
           wire_take_address(message->host, message->port, address);
}

bool wire_take_ballot(const Wire__Ballot *message, struct ballot *ballot) {
    *ballot = (struct ballot){0};
    return message == NULL || (wire_take_number(message->term, &ballot->term) &&
                               wire_take_id(message->node_id, &ballot->node_id));
}

bool wire_take_members(const Wire__Members *message, struct members *members) {
    members->version = members->count = 0;
    if (message == NULL)
        return true;
    for (size_t i = 0; i < message->n_list; i++) {
        struct member member;
        if (!wire_take_member(message->list[i], &member.id, &member.address) ||
            member.address.host[0] == '\0' || members_find(members, member.id) != NULL ||
            !members_put(members, &member))
            return false;
    }
    return wire_take_number(message->version, &members->version);
}

bool wire_unpack_members(const void *packed, size_t size, struct members *members) {
    Wire__Members *message = wire__members__unpack(NULL, size, packed);
    if (message == NULL)
        return false;
    bool is_sound = wire_take_members(message, members);
    wire__members__free_unpacked(message, NULL);
    return is_sound;
}
