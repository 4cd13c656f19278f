/* The input is parts that make a data folder. Records get their sizes and checksums here.
 *
 *   S, N, L  start the state, the snapshot or a segment, with this label
 *   c, m, l  add a record of changes, members or a label
 *   r        add a record whose kind and time are in its first nine bytes
 *   +        add these bytes
 *   x        flip the lowest bit of the byte at this position, which takes two bytes
 *   t        cut the file at this position
 *   n        name the file as the segment of this volume and offset, which take two bytes each
 */
#include <assert.h>
#include <endian.h>

#include "replication/disk/recovery.h"
#include "replication/wire.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/scratch.h"
#include "tests/fuzz/stores.h"
#include "tests/fuzz/targets.h"

struct file {
    struct file_name name;
    struct buffer content; /* Has no room until a file is started. */
};

static void check_label(const struct label *label) {
    assert(strpbrk(label->role.primary.host, " \r\n") == NULL); /* It goes into INFO. */
    struct spool first = {0}, second = {0};
    label_encode(label, &first);
    struct record record = record_read(first.data);
    struct label again;
    bool is_sound = label_decode(&record, true, &again);
    assert(is_sound);
    label_encode(&again, &second);
    assert(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    spool_release(&first);
    spool_release(&second);
}

static void add_record(struct file *file, enum record_kind kind, uint64_t time_us, struct bytes payload) {
    record_write_header(&(struct record){kind, time_us, payload.data, payload.size},
                        buffer_extend(&file->content, RECORD_HEADER_BYTES));
    buffer_append(&file->content, payload);
}

static void end_file(struct file *file) {
    if (file->content.data != NULL)
        scratch_write(file->name.text, buffer_bytes(&file->content));
    buffer_release(&file->content);
}

static void start_file(struct file *file, struct part part) {
    end_file(file);
    struct label label = {0};
    if (label_decode(&(struct record){RECORD_LABEL, 0, part.body.data, part.body.size}, true, &label))
        check_label(&label);
    if (part.letter == 'L')
        file->name = segment_name((struct segment_id){label.volume, label.offset});
    else
        file->name = part.letter == 'S' ? (struct file_name){STATE_NAME} : (struct file_name){SNAPSHOT_NAME};
    struct spool preamble = {0};
    label_encode_preamble(&preamble);
    buffer_append(&file->content, (struct bytes){(const char *)preamble.data, preamble.size});
    spool_release(&preamble);
    add_record(file, RECORD_LABEL, 0, part.body);
}

static uint64_t take_number(struct bytes *body, size_t size) {
    uint64_t number = 0;
    input_take(body, &number, size);
    return le64toh(number);
}

static void edit_file(struct file *file, char letter, struct bytes body) {
    if (letter == 'c' || letter == 'm' || letter == 'l') {
        add_record(file,
                   letter == 'c'   ? RECORD_CHANGES
                   : letter == 'm' ? RECORD_MEMBERS
                                   : RECORD_LABEL,
                   0, body);
    } else if (letter == 'r') {
        enum record_kind kind = (enum record_kind)take_number(&body, 1);
        uint64_t time_us = take_number(&body, sizeof time_us);
        add_record(file, kind, time_us, body);
    } else if (letter == '+') {
        buffer_append(&file->content, body);
    } else if (letter == 'x' && file->content.size > 0) {
        file->content.data[take_number(&body, 2) % file->content.size] ^= 1;
    } else if (letter == 't') {
        file->content.size = take_number(&body, 2) % (file->content.size + 1);
    } else if (letter == 'n') {
        uint64_t volume = take_number(&body, 2);
        file->name = segment_name((struct segment_id){volume, take_number(&body, 2)});
    }
}

static void make_files(struct bytes input) {
    struct file file = {0};
    for (struct part part; input_take_part(&input, &part);) {
        if (part.letter == 'S' || part.letter == 'N' || part.letter == 'L')
            start_file(&file, part);
        else if (file.content.data != NULL)
            edit_file(&file, part.letter, part.body);
    }
    end_file(&file);
}

/* What a start has found. */
struct start {
    struct store *store; /* NULL to load nothing. */
    uint64_t record_sum, end_offset;
    bool has_repaired;
};

static const char *load_record(void *context, const struct record *record) {
    struct start *start = context;
    struct bytes payload = {record->payload, record->payload_size};
    start->record_sum = start->record_sum * 31 + record->kind + payload.size;
    if (record->kind == RECORD_MEMBERS) {
        struct members members;
        wire_unpack_members(payload.data, payload.size, &members);
        return NULL;
    }
    return start->store != NULL ? fuzz_replay(start->store, payload) : NULL;
}

static bool start_node(struct start *start) {
    static const struct folder folder = {"."};
    struct recovery recovery;
    struct problem problem = {0};
    bool is_loaded = recovery_open(&recovery, &folder, &problem) &&
                     recovery_read(&recovery, (struct recovery_visitor){start, load_record}, &problem);
    assert(is_loaded != problem_exists(&problem));
    if (is_loaded) {
        /* Group time goes on from there, and must still fit a frame and a label. */
        uint64_t number;
        assert(wire_take_number(recovery.last_time_us, &number));
        assert(!recovery.listing.has_snapshot || recovery.lineage.history.epoch_count > 0);
        bool is_repaired = recovery_repair(&recovery, &problem);
        assert(is_repaired);
    }
    start->end_offset = recovery.end_offset;
    start->has_repaired = recovery.torn_bytes > 0 || recovery.end_segment < recovery.listing.segment_count;
    recovery_close(&recovery);
    return is_loaded;
}

int fuzz_files(const char *data, size_t size) {
    struct scratch scratch = scratch_enter();
    make_files((struct bytes){data, size});
    struct hasher hasher;
    struct start first = {.store = fuzz_store_create(&hasher, 1)}, second = {0};
    if (start_node(&first)) {
        bool starts_again = start_node(&second);
        assert(starts_again && !second.has_repaired);
        assert(second.record_sum == first.record_sum && second.end_offset == first.end_offset);
        check_store(first.store);
    }
    store_destroy(first.store);
    scratch_leave(&scratch);
    return 0;
}
