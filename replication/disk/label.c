#include "replication/disk/label.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "proto/files.pb-c.h"
#include "replication/wire.h"

void label_encode_preamble(struct spool *output) {
    uint32_t format = htole32(FILE_FORMAT);
    uint8_t *room = spool_reserve(output, FILE_PREAMBLE_BYTES);
    memcpy(mempcpy(room, FILE_MAGIC, FILE_MAGIC_BYTES), &format, sizeof format);
    output->size += FILE_PREAMBLE_BYTES;
}

static Wire__Lineage describe_lineage(const struct lineage *lineage, struct wire_epochs *epochs) {
    Wire__Lineage message = WIRE__LINEAGE__INIT;
    message.history_id = wire_lend(lineage->history.id.bytes, ID_BYTES);
    message.n_epochs = lineage->history.epoch_count;
    message.epochs = wire_lend_epochs(&lineage->history, epochs);
    message.has_unlogged_writes = lineage->has_unlogged_writes;
    message.group_time_us = lineage->clock.group_us;
    message.unix_time_us = lineage->clock.unix_us;
    message.boot_time_us = lineage->clock.local_us;
    message.boot_id = (char *)lineage->clock.boot.text;
    return message;
}

static Wire__Role describe_role(const struct role *role, Wire__Ballot *promise,
                                struct wire_members *members) {
    Wire__Role message = WIRE__ROLE__INIT;
    message.node_id = wire_lend(role->node_id.bytes, ID_BYTES);
    message.folder_inode = role->folder_inode;
    message.primary_host = (char *)role->primary.host;
    message.primary_port = role->primary.port;
    message.accepts_any_history = role->accepts_any_history;
    message.accepted_history_id = wire_lend(role->accepted_history_id.bytes, ID_BYTES);
    message.promise = wire_lend_ballot(&role->promise, promise);
    message.directive = (char *)role->directive.text;
    message.members = wire_lend_members(&role->members, members);
    return message;
}

void label_encode(const struct label *label, struct spool *output) {
    struct wire_epochs epochs;
    Wire__Lineage lineage = describe_lineage(&label->lineage, &epochs);
    Wire__Ballot promise;
    struct wire_members members;
    Wire__Role role = describe_role(&label->role, &promise, &members);
    Wire__Label message = WIRE__LABEL__INIT;
    message.kind = label->kind;
    message.volume = label->volume;
    message.offset = label->offset;
    message.lineage = lineage.n_epochs > 0 ? &lineage : NULL;
    message.role = label->kind == FILE_STATE ? &role : NULL;
    message.is_sealed = label->is_sealed;

    size_t size = wire__label__get_packed_size(&message);
    uint8_t *room = spool_reserve(output, RECORD_HEADER_BYTES + size);
    wire__label__pack(&message, room + RECORD_HEADER_BYTES);
    record_write_header(
        &(struct record){RECORD_LABEL, label->lineage.clock.group_us, room + RECORD_HEADER_BYTES, size},
        room);
    output->size += RECORD_HEADER_BYTES + size;
}

static bool take_text(const char *field, char *room, size_t size) {
    return (size_t)snprintf(room, size, "%s", field) < size;
}

static bool take_lineage(const Wire__Lineage *message, struct lineage *lineage) {
    struct clock_anchor *clock = &lineage->clock;
    lineage->has_unlogged_writes = message->has_unlogged_writes;
    return wire_take_id(message->history_id, &lineage->history.id) &&
           wire_take_epochs(message->epochs, message->n_epochs, &lineage->history) &&
           wire_take_number(message->group_time_us, &clock->group_us) &&
           wire_take_number(message->unix_time_us, &clock->unix_us) &&
           wire_take_number(message->boot_time_us, &clock->local_us) &&
           take_text(message->boot_id, clock->boot.text, sizeof clock->boot.text);
}

static bool take_role(const Wire__Role *message, struct role *role) {
    role->folder_inode = message->folder_inode;
    role->accepts_any_history = message->accepts_any_history;
    return wire_take_address(message->primary_host, message->primary_port, &role->primary) &&
           wire_take_id(message->node_id, &role->node_id) &&
           wire_take_id(message->accepted_history_id, &role->accepted_history_id) &&
           wire_take_ballot(message->promise, &role->promise) &&
           wire_take_members(message->members, &role->members) &&
           take_text(message->directive, role->directive.text, sizeof role->directive.text);
}

static bool take_label(const Wire__Label *message, bool is_first, struct label *label) {
    if (message->kind < FILE_STATE || message->kind > FILE_TAIL ||
        (!is_first && message->kind != FILE_SNAPSHOT))
        return false;
    *label = (struct label){.kind = message->kind, .is_sealed = message->is_sealed};
    if (label->kind == FILE_SNAPSHOT && is_first)
        return true;
    if (label->kind == FILE_STATE && (message->role == NULL || !take_role(message->role, &label->role)))
        return false;
    return wire_take_number(message->volume, &label->volume) &&
           wire_take_number(message->offset, &label->offset) && message->lineage != NULL &&
           take_lineage(message->lineage, &label->lineage);
}

bool label_decode(const struct record *record, bool is_first, struct label *label) {
    if (record->kind != RECORD_LABEL)
        return false;
    Wire__Label *message = wire__label__unpack(NULL, record->payload_size, record->payload);
    if (message == NULL)
        return false;
    bool is_sound = take_label(message, is_first, label);
    wire__label__free_unpacked(message, NULL);
    return is_sound;
}
