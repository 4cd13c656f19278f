/* The labels of proto/files.proto as plain values, and the bytes that every file begins with. No I/O. */
#pragma once

#include "replication/disk.h"
#include "replication/disk/clock_anchor.h"
#include "replication/group/members.h"
#include "replication/history.h"
#include "replication/record.h"
#include "replication/spool.h"

#define FILE_MAGIC "\x89lapse\r\n"

enum { FILE_FORMAT = 1, FILE_MAGIC_BYTES = 8, FILE_PREAMBLE_BYTES = 12 };

enum file_kind { FILE_STATE = 1, FILE_SNAPSHOT, FILE_SEGMENT, FILE_TAIL };

struct lineage {
    struct history history; /* With no epochs, there is no lineage. */
    bool has_unlogged_writes;
    struct clock_anchor clock;
};

struct role {
    struct id node_id;
    uint64_t folder_inode;
    struct address primary; /* Its host is empty on a primary. */
    bool accepts_any_history;
    struct id accepted_history_id;
    struct ballot promise;
    struct members members;
    struct disk_directive directive;
};

struct label {
    enum file_kind kind;
    uint64_t volume, offset;
    struct lineage lineage;
    struct role role;
    bool is_sealed;
};

/* Append the magic and the format's number, and the label as a record. */
void label_encode_preamble(struct spool *output);
void label_encode(const struct label *label, struct spool *output);
/* Returns false unless the record is a well-formed label. Only a snapshot has a second, and only its first
 * may lack a lineage. */
bool label_decode(const struct record *record, bool is_first, struct label *label);
