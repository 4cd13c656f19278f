/* Conversions that the link's messages and the files' labels share. Those that read say whether the field is
 * well formed. */
#pragma once

#include "proto/link.pb-c.h"
#include "replication/group/members.h"
#include "replication/history.h"

struct wire_epochs {
    Wire__Epoch items[HISTORY_MAX_EPOCHS], *list[HISTORY_MAX_EPOCHS];
    Wire__Ballot ballots[HISTORY_MAX_EPOCHS];
};

struct wire_members {
    Wire__Members message;
    Wire__Member items[MAX_MEMBERS], *list[MAX_MEMBERS];
};

ProtobufCBinaryData wire_lend(const uint8_t *bytes, size_t size);
/* These return what they make in room, which borrows from the other arguments. */
Wire__Ballot *wire_lend_ballot(const struct ballot *ballot, Wire__Ballot *room);
Wire__Member *wire_lend_member(const struct id *id, const struct address *address, Wire__Member *room);
Wire__Members *wire_lend_members(const struct members *members, struct wire_members *room);
Wire__Epoch **wire_lend_epochs(const struct history *history, struct wire_epochs *room);

bool wire_take_bytes(ProtobufCBinaryData field, uint8_t *room, size_t size);
bool wire_take_id(ProtobufCBinaryData field, struct id *id);
/* For an offset or a time. */
bool wire_take_number(uint64_t field, uint64_t *number);
bool wire_take_epochs(Wire__Epoch *const *list, size_t count, struct history *history);
bool wire_take_address(const char *host, uint32_t port, struct address *address);
bool wire_take_member(const Wire__Member *message, struct id *id, struct address *address);
/* An absent message gives all zeroes. */
bool wire_take_ballot(const Wire__Ballot *message, struct ballot *ballot);
bool wire_take_members(const Wire__Members *message, struct members *members);
bool wire_unpack_members(const void *packed, size_t size, struct members *members);
