#include "replication/disk/reader.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_AHEAD_BYTES = 128 * 1024 };

#define NEWER_HINT "(hint: open it with the release of lapse that wrote it, or a later one)"

static enum read_result fail_to_read(struct reader *reader) {
    problem_set(&reader->problem, "could not read %s at byte %" PRIu64 ": %s", reader->path.text,
                reader->position, strerror(errno));
    return READ_FAILED;
}

static enum read_result find_fault(struct reader *reader, enum read_result result, const char *fault) {
    if (problem_exists(&reader->problem))
        return READ_FAILED;
    problem_set(&reader->problem, "%s, at byte %" PRIu64 ": %s", reader->path.text, reader->position, fault);
    return result;
}

/* Returns NULL if the file ends too soon, or after setting the problem. */
static const uint8_t *view(struct reader *reader, uint64_t position, uint64_t size) {
    struct spool *window = &reader->window;
    if (position > reader->size || size > reader->size - position || problem_exists(&reader->problem))
        return NULL;
    uint64_t window_end = reader->window_position + window->size;
    if (position >= reader->window_position && position + size <= window_end)
        return window->data + (position - reader->window_position);
    bool overlaps = position >= reader->window_position && position < window_end;
    spool_consume(window, overlaps ? position - reader->window_position : window->size);
    reader->window_position = position;
    while (window->size < size) {
        size_t wanted = MAX(size - window->size + RECORD_HEADER_BYTES, READ_AHEAD_BYTES);
        ssize_t count =
            pread(reader->file, spool_reserve(window, wanted), wanted, (off_t)(position + window->size));
        if (count < 0)
            fail_to_read(reader);
        if (count <= 0)
            return NULL;
        window->size += (size_t)count;
    }
    return window->data;
}

/* Returns a sound record, or NULL. Either way, the next one cannot begin before *next. */
static const uint8_t *view_record(struct reader *reader, uint64_t position, uint64_t *next) {
    *next = position + 1;
    const uint8_t *bytes = view(reader, position, RECORD_HEADER_BYTES);
    if (bytes == NULL || record_check(bytes, RECORD_HEADER_BYTES) == RECORD_DAMAGED)
        return NULL;
    /* A header that is sound is believed, so a value that holds a copy of a record is not taken for one. */
    size_t size = RECORD_HEADER_BYTES + MIN(record_read(bytes).payload_size, reader->size);
    *next = position + size;
    bytes = view(reader, position, size);
    return bytes != NULL && record_check(bytes, size) == RECORD_SOUND ? bytes : NULL;
}

static enum read_result judge_rest(struct reader *reader, uint64_t next) {
    while (next < reader->size && !problem_exists(&reader->problem))
        if (view_record(reader, next, &next) != NULL)
            return find_fault(reader, READ_DAMAGED, "it is damaged, and sound records follow");
    return find_fault(reader, READ_TORN, "it ends in a record that is cut short or damaged");
}

static enum read_result read_record(struct reader *reader, struct record *record, uint64_t *next) {
    const uint8_t *bytes = view_record(reader, reader->position, next);
    if (bytes == NULL)
        return judge_rest(reader, *next);
    *record = record_read(bytes);
    return READ_RECORD;
}

static enum read_result read_preamble(struct reader *reader) {
    const uint8_t *bytes = view(reader, 0, FILE_PREAMBLE_BYTES);
    uint32_t format = 0;
    if (bytes != NULL && memcmp(bytes, FILE_MAGIC, FILE_MAGIC_BYTES) == 0)
        memcpy(&format, bytes + FILE_MAGIC_BYTES, sizeof format);
    format = le32toh(format);
    if (format == 0) {
        enum read_result result = judge_rest(reader, 0);
        if (result != READ_FAILED)
            problem_set(&reader->problem, "%s, at byte 0: it does not begin as a file of lapse does",
                        reader->path.text);
        return result;
    }
    if (format > FILE_FORMAT) {
        problem_set(&reader->problem,
                    "%s, at byte %d: it is in format %" PRIu32 ", newer than this release's %d " NEWER_HINT,
                    reader->path.text, FILE_MAGIC_BYTES, format, FILE_FORMAT);
        return READ_FAILED;
    }
    reader->position = FILE_PREAMBLE_BYTES;
    return READ_RECORD;
}

enum read_result reader_open(struct reader *reader, const char *path) {
    *reader = (struct reader){.file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    snprintf(reader->path.text, sizeof reader->path.text, "%s", path);
    if (reader->file < 0 || fstat(reader->file, &status) != 0)
        return fail_to_read(reader);
    reader->size = (uint64_t)status.st_size;

    struct record record = {0};
    enum read_result result = read_preamble(reader);
    if (result == READ_RECORD)
        result = read_record(reader, &record, &reader->body_position);
    if (result != READ_RECORD)
        return result;
    if (!label_decode(&record, true, &reader->label))
        return find_fault(reader, READ_DAMAGED, "its label is malformed");
    reader->position = reader->body_position;
    return READ_RECORD;
}

enum read_result reader_open_segment(struct reader *reader, const struct folder *folder,
                                     struct segment_id id) {
    enum read_result result = reader_open(reader, folder_path_of(folder, segment_name(id).text).text);
    const struct label *label = &reader->label;
    if (result == READ_RECORD &&
        (label->kind != FILE_SEGMENT || label->volume != id.volume || label->offset != id.offset))
        return find_fault(reader, READ_FAILED,
                          "it is not the segment that its name says (hint: undo the renaming)");
    return result;
}

void reader_close(struct reader *reader) {
    if (reader->file >= 0)
        close(reader->file);
    spool_release(&reader->window);
}

enum read_result reader_next(struct reader *reader, struct record *record) {
    bool is_snapshot = reader->label.kind == FILE_SNAPSHOT;
    if (reader->position >= reader->size)
        return is_snapshot ? find_fault(reader, READ_TORN, "it is cut short") : READ_END;
    uint64_t next = 0;
    enum read_result result = read_record(reader, record, &next);
    if (result != READ_RECORD)
        return result;
    if (record->kind != RECORD_CHANGES && record->kind != RECORD_MEMBERS && record->kind != RECORD_LABEL)
        return find_fault(reader, READ_FAILED,
                          "a record is of a newer kind than this release knows " NEWER_HINT);
    if (record->kind == RECORD_LABEL &&
        !(is_snapshot && next == reader->size && label_decode(record, false, &reader->label)))
        return find_fault(reader, READ_DAMAGED, "a label is malformed or out of place");
    reader->position = next;
    return record->kind == RECORD_LABEL ? READ_END : READ_RECORD;
}

enum read_result reader_object(struct reader *reader, uint64_t position, const char *fault) {
    reader->position = position;
    return find_fault(reader, READ_FAILED, fault);
}

uint64_t reader_offset(const struct reader *reader) {
    return reader->label.offset + (reader->position - reader->body_position);
}

void reader_seek(struct reader *reader, uint64_t offset) {
    reader->position = reader->body_position + (offset - reader->label.offset);
}
