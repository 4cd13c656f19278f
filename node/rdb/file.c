#include "node/rdb/file.h"

#include <assert.h>
#include <inttypes.h>

#include "node/rdb/crc64.h"
#include "node/rdb/format.h"
#include "node/rdb/value_reader.h"
#include "node/store/lifetime.h"

enum { HEADER_BYTES = 9, FIRST_OPCODE = 240, MAX_SHOWN_KEY_BYTES = 64 };

/* What the records before a key have said of it. */
struct key_notes {
    uint64_t deadline_ms;
    struct past_usage usage;
};

static const struct key_notes no_notes = {.deadline_ms = DEADLINE_NONE};

struct reading {
    struct rdb_import *import;
    struct rdb_input input;
    struct keyspace keyspace;
    struct key_notes notes;
    struct buffer room;
    uint64_t db;
    unsigned code;    /* Of the record that is being read. */
    struct bytes key; /* Its key, once that is read; until then without data. */
};

static void read_header(struct rdb_input *input) {
    struct bytes header = rdb_read_bytes(input, HEADER_BYTES);
    struct bytes name = bytes_start_with(header, BYTES("VALKEY")) ? BYTES("VALKEY") : BYTES("REDIS");
    bool is_rdb = bytes_start_with(header, name);
    for (size_t i = name.size; is_rdb && i < header.size; i++) {
        is_rdb = header.data[i] >= '0' && header.data[i] <= '9';
        input->version = input->version * 10 + (unsigned)(header.data[i] - '0');
    }
    rdb_require(input, is_rdb, "it does not start as an RDB file does");
    rdb_require(input, rdb_version_is_known(input->version),
                "its version is newer than those of Redis 8.8 and Valkey 9");
}

static void read_key(struct reading *reading) {
    struct rdb_input *input = &reading->input;
    struct keyspace *keyspace = &reading->keyspace;
    struct bytes name = rdb_read_string(input, &reading->room);
    if (!rdb_require(input, name.size <= MAX_STRING_BYTES, "a key is longer than 512 MB"))
        return;
    reading->key = name;
    if (!rdb_require(input, reading->db < store_database_count(keyspace->store),
                     "this node has too few databases (hint: raise \"databases\")"))
        return;
    struct key key = store_look_up(keyspace->store, (unsigned)reading->db, name);
    if (rdb_require(input, key.entry == NULL, "the key occurs twice"))
        rdb_read_value(input, reading->code, keyspace, &key, CAUSE_NONE);
    if (!rdb_is_sound(input))
        return;
    assert(key.entry != NULL);
    if (reading->notes.deadline_ms != DEADLINE_NONE)
        keyspace_change(keyspace, &key,
                        &(struct change){.kind = CHANGE_SET_DEADLINE, .number = reading->notes.deadline_ms});
    if (entry_is_due(key.entry, keyspace->now_ms)) {
        keyspace_delete(keyspace, &key);
        reading->import->due_key_count++;
    } else {
        usage_restore(key.entry, store_usage_rules(keyspace->store), keyspace->now_ms, reading->notes.usage);
        reading->import->key_count++;
    }
    reading->notes = no_notes;
}

static void read_record(struct reading *reading) {
    struct rdb_input *input = &reading->input;
    struct key_notes *notes = &reading->notes;
    switch (reading->code) {
    case RDB_SELECT:
        reading->db = rdb_read_number(input);
        break;
    case RDB_DEADLINE_MS:
        notes->deadline_ms =
            keyspace_deadline_from_unix(&reading->keyspace, rdb_read_signed(input, RDB_TIME_BYTES));
        break;
    case RDB_DEADLINE_SECONDS:
        notes->deadline_ms =
            keyspace_deadline_from_unix(&reading->keyspace, rdb_read_signed(input, 4) * 1000);
        break;
    case RDB_IDLE_SECONDS:
        notes->usage.idle_s = rdb_read_number(input);
        break;
    case RDB_FREQUENCY:
        notes->usage.has_frequency = true;
        notes->usage.frequency = (uint8_t)rdb_read_byte(input);
        break;
    case RDB_LIBRARY:
        buffer_append_sized(&reading->import->libraries, rdb_read_string(input, &reading->room));
        break;
    case RDB_NOTE:
        rdb_read_string(input, &reading->room);
        rdb_read_string(input, &reading->room);
        break;
    case RDB_DATABASE_SIZES:
        rdb_skip_numbers(input, 2);
        break;
    case RDB_SLOT_SIZES:
        rdb_skip_numbers(input, 3);
        break;
    default:
        rdb_require(input, reading->code != RDB_MODULE_STATE, "it holds a module's data");
        if (rdb_require(input, reading->code < FIRST_OPCODE, "a record is of a kind that lapse lacks"))
            read_key(reading);
    }
}

static void read_records(struct reading *reading, size_t file_size) {
    const struct rdb_import *import = reading->import;
    struct rdb_input *input = &reading->input;
    while (rdb_is_sound(input)) {
        reading->key = (struct bytes){0};
        reading->code = rdb_read_byte(input);
        if (reading->code == RDB_END)
            return;
        bool goes_on =
            import->on_progress == NULL || import->on_progress(import->context, file_size - input->rest.size);
        if (rdb_require(input, goes_on, "the import was stopped"))
            read_record(reading);
    }
}

/* A server with "rdbchecksum no" writes 0. */
static void read_checksum(struct rdb_input *input, struct bytes file) {
    if (input->version >= RDB_VERSION_FIRST_CHECKSUM) {
        struct bytes covered = {file.data, file.size - input->rest.size};
        uint64_t checksum = rdb_read_unsigned(input, RDB_CHECKSUM_BYTES);
        rdb_require(input, checksum == 0 || checksum == crc64(covered),
                    "the checksum is wrong, so the file is damaged");
    }
    rdb_require(input, input->rest.size == 0, "more data follows the end");
}

static void describe_fault(const struct reading *reading, size_t file_size, struct buffer *problem) {
    buffer_printf(problem, "at byte %zu", file_size - reading->input.rest.size);
    if (reading->key.data != NULL) {
        buffer_printf(problem, ", in key \"");
        for (size_t i = 0; i < reading->key.size && i < MAX_SHOWN_KEY_BYTES; i++) {
            unsigned char byte = (unsigned char)reading->key.data[i];
            buffer_printf(problem,
                          byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' ? "%c" : "\\x%02x", byte);
        }
        buffer_printf(problem, "\"%s of database %" PRIu64 " and RDB type %u",
                      reading->key.size > MAX_SHOWN_KEY_BYTES ? "..." : "", reading->db, reading->code);
    }
    buffer_printf(problem, ": %s", reading->input.fault);
}

bool rdb_import(struct rdb_import *import, struct bytes file) {
    struct reading reading = {.import = import,
                              .input = {.rest = file},
                              .keyspace = {.store = import->store, .now_ms = import->now_ms},
                              .notes = no_notes};
    read_header(&reading.input);
    read_records(&reading, file.size);
    read_checksum(&reading.input, file);
    if (!rdb_is_sound(&reading.input))
        describe_fault(&reading, file.size, &import->problem);
    buffer_release(&reading.room);
    return rdb_is_sound(&reading.input);
}

void rdb_import_release(struct rdb_import *import) {
    buffer_release(&import->libraries);
    buffer_release(&import->problem);
}
