#include "replication/journal.h"

#include <stdlib.h>

#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/wire.h"

void journal_wake_feeds(struct replication *replication) {
    if (!TAILQ_EMPTY(&replication->feeds) && !disk_keeps_log(replication->disk))
        replication->host.wake(replication->host.context);
}

void journal_append(struct replication *replication, enum record_kind kind, struct payload payload) {
    struct record record = {kind, replication_now_us(replication), payload.data, payload.size};
    uint8_t header[RECORD_HEADER_BYTES];
    record_write_header(&record, header);
    backlog_append(replication->backlog, header, payload.data);
    roll_on_append(&replication->roll, payload.size, backlog_end(replication->backlog));
    disk_on_append(replication->disk);
    journal_wake_feeds(replication);
}

void journal_append_members(struct replication *replication) {
    replication->members.version = backlog_end(replication->backlog);
    struct wire_members room;
    const Wire__Members *message = wire_lend_members(&replication->members, &room);
    uint8_t *packed = allocated(malloc(wire__members__get_packed_size(message) + 1));
    disk_on_role_change(replication->disk);
    journal_append(replication, RECORD_MEMBERS,
                   (struct payload){packed, wire__members__pack(message, packed)});
    free(packed);
}

static const char *apply_members(struct replication *replication, const struct record *record) {
    struct members members;
    if (!wire_unpack_members(record->payload, record->payload_size, &members))
        return "its list of members is malformed";
    /* A link begins with the latest list, and the log may then bring older ones. */
    if (members.version >= replication->members.version) {
        replication->members = members;
        disk_on_role_change(replication->disk);
    }
    return NULL;
}

const char *journal_apply(struct replication *replication, const struct record *record) {
    if (record->kind == RECORD_CHANGES)
        return replication->host.apply(replication->host.context,
                                       (struct payload){record->payload, record->payload_size});
    if (record->kind == RECORD_MEMBERS)
        return apply_members(replication, record);
    return "it is of a kind that this version does not know (hint: upgrade this node)";
}
