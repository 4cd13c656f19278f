#include "replication/disk/recovery.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESTORE_HINT "hint: restore a backup, or move the folder away and let the node copy a primary"

static bool refuse(const struct reader *reader, enum read_result result, const char *hint,
                   struct problem *problem) {
    if (result == READ_FAILED)
        return problem_set(problem, "%s", reader->problem.text);
    return problem_set(problem, "%s (%s)", reader->problem.text, hint);
}

static enum read_result open_named(const struct recovery *recovery, struct reader *reader, const char *name,
                                   enum file_kind kind) {
    enum read_result result = reader_open(reader, folder_path_of(recovery->folder, name).text);
    if (result != READ_RECORD || reader->label.kind == kind)
        return result;
    problem_set(&reader->problem, "%s, at byte 0: it is another kind of file", reader->path.text);
    return READ_DAMAGED;
}

static bool read_state(struct recovery *recovery, struct problem *problem) {
    struct reader reader;
    enum read_result result = open_named(recovery, &reader, STATE_NAME, FILE_STATE);
    recovery->state = reader.label;
    reader_close(&reader);
    return result == READ_RECORD ||
           refuse(&reader, result, "hint: remove it; the node keeps its data and forgets its role", problem);
}

static uint64_t size_of(const struct recovery *recovery, const char *name) {
    struct stat status;
    return stat(folder_path_of(recovery->folder, name).text, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool recovery_open(struct recovery *recovery, const struct folder *folder, struct problem *problem) {
    *recovery = (struct recovery){.folder = folder};
    if (!folder_list(folder, &recovery->listing, problem))
        return false;
    recovery->total_bytes = size_of(recovery, SNAPSHOT_NAME);
    for (size_t i = 0; i < recovery->listing.segment_count; i++)
        recovery->total_bytes += size_of(recovery, segment_name(recovery->listing.segments[i]).text);
    return !recovery->listing.has_state || read_state(recovery, problem);
}

void recovery_close(struct recovery *recovery) {
    listing_release(&recovery->listing);
}

static enum read_result visit_records(struct recovery *recovery, struct reader *reader,
                                      struct recovery_visitor visitor) {
    for (;;) {
        struct record record;
        uint64_t position = reader->position;
        enum read_result result = reader_next(reader, &record);
        if (result != READ_RECORD)
            return result;
        const char *objection = visitor.on_record(visitor.context, &record);
        if (objection != NULL)
            return reader_object(reader, position, objection);
        recovery->last_time_us = MAX(recovery->last_time_us, record.time_us);
    }
}

static bool read_snapshot(struct recovery *recovery, struct recovery_visitor visitor,
                          struct problem *problem) {
    struct reader reader;
    enum read_result result = open_named(recovery, &reader, SNAPSHOT_NAME, FILE_SNAPSHOT);
    if (result == READ_RECORD)
        result = visit_records(recovery, &reader, visitor);
    reader_close(&reader);
    recovery->lineage = reader.label.lineage;
    recovery->volume = reader.label.volume;
    recovery->snapshot_offset = recovery->end_offset = reader.label.offset;
    recovery->snapshot_bytes = reader.size;
    return result == READ_END || refuse(&reader, result, RESTORE_HINT, problem);
}

static bool has_seal(const struct recovery *recovery) {
    return recovery->state.is_sealed && recovery->state.volume == recovery->volume;
}

/* Without a state, only the last segment is open to a tear. */
static bool may_be_torn(const struct recovery *recovery, size_t index) {
    if (!recovery->listing.has_state)
        return index + 1 == recovery->listing.segment_count;
    return !has_seal(recovery) || recovery->listing.segments[index].offset >= recovery->state.offset;
}

static bool report_missing(const struct recovery *recovery, uint64_t offset, struct problem *problem) {
    bool is_first = offset == 0 && !recovery->listing.has_snapshot;
    return problem_set(
        problem, "the log from offset %" PRIu64 " is missing: %s/%s is gone, or %s (" RESTORE_HINT ")",
        offset, recovery->folder->path, segment_name((struct segment_id){recovery->volume, offset}).text,
        is_first ? "the snapshot is" : "an earlier segment is gone or cut short");
}

static bool read_segment(struct recovery *recovery, size_t index, struct recovery_visitor visitor,
                         struct problem *problem) {
    struct reader reader;
    enum read_result result =
        reader_open_segment(&reader, recovery->folder, recovery->listing.segments[index]);
    if (result == READ_RECORD) {
        reader_seek(&reader, recovery->end_offset);
        result = visit_records(recovery, &reader, visitor);
        if (reader_offset(&reader) > recovery->end_offset)
            recovery->lineage = reader.label.lineage;
        recovery->end_offset = reader_offset(&reader);
    } else {
        reader.position = 0;
    }
    reader_close(&reader);
    if (result == READ_END)
        return true;
    if (result != READ_TORN || !may_be_torn(recovery, index))
        return refuse(&reader, result,
                      RESTORE_HINT
                      "; to give up all later writes instead, truncate the file at that byte and "
                      "remove the later segments and the state",
                      problem);
    recovery->tear = reader.problem;
    recovery->sound_bytes = reader.position;
    recovery->torn_bytes = reader.size - reader.position;
    return true;
}

/* Finds the segments of the snapshot's volume. Those of an earlier one are leftovers. */
static bool find_log(struct recovery *recovery, struct problem *problem) {
    const struct listing *listing = &recovery->listing;
    size_t count = listing->segment_count;
    uint64_t latest = MAX(recovery->state.volume, count > 0 ? listing->segments[count - 1].volume : 0);
    if (latest > recovery->volume)
        return problem_set(problem,
                           "%s/" SNAPSHOT_NAME " is missing, or older than the log of volume %" PRIu64
                           " (" RESTORE_HINT ")",
                           recovery->folder->path, latest);
    while (recovery->first_segment < count &&
           listing->segments[recovery->first_segment].volume < recovery->volume)
        recovery->first_segment++;
    recovery->end_segment = recovery->first_segment;
    while (recovery->end_segment + 1 < count &&
           listing->segments[recovery->end_segment + 1].offset <= recovery->snapshot_offset)
        recovery->end_segment++;
    return true;
}

static bool read_log(struct recovery *recovery, struct recovery_visitor visitor, struct problem *problem) {
    const struct listing *listing = &recovery->listing;
    size_t first_read = recovery->end_segment;
    for (size_t i = first_read; i < listing->segment_count && !problem_exists(&recovery->tear); i++) {
        uint64_t start = listing->segments[i].offset;
        if (start > recovery->end_offset && i > first_read && may_be_torn(recovery, i - 1))
            break;
        if (start > recovery->end_offset)
            return report_missing(recovery, recovery->end_offset, problem);
        if (start < recovery->end_offset && i > first_read)
            return problem_set(problem, "%s/%s overlaps the segment before it (" RESTORE_HINT ")",
                               recovery->folder->path, segment_name(listing->segments[i]).text);
        if (!read_segment(recovery, i, visitor, problem))
            return false;
        recovery->end_segment = i + 1;
    }
    bool reaches_seal = recovery->end_segment > first_read &&
                        listing->segments[recovery->end_segment - 1].offset >= recovery->state.offset;
    return !has_seal(recovery) || reaches_seal || report_missing(recovery, recovery->state.offset, problem);
}

bool recovery_read(struct recovery *recovery, struct recovery_visitor visitor, struct problem *problem) {
    return (!recovery->listing.has_snapshot || read_snapshot(recovery, visitor, problem)) &&
           find_log(recovery, problem) && read_log(recovery, visitor, problem);
}

static bool settle_segment(const struct recovery *recovery, size_t index, struct problem *problem) {
    struct file_name name = segment_name(recovery->listing.segments[index]);
    int file = open(folder_path_of(recovery->folder, name.text).text, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return folder_fail(recovery->folder, "open", name.text, problem);
    bool is_torn = index + 1 == recovery->end_segment && recovery->torn_bytes > 0;
    bool is_settled =
        ((!is_torn || ftruncate(file, (off_t)recovery->sound_bytes) == 0) && fdatasync(file) == 0) ||
        folder_fail(recovery->folder, "sync", name.text, problem);
    close(file);
    return is_settled;
}

/* A segment beyond a tear goes on from nothing, but may hold writes that someone wants to see. */
static bool set_segment_aside(const struct recovery *recovery, size_t index, struct problem *problem) {
    struct file_name name = segment_name(recovery->listing.segments[index]);
    struct file_name new_name;
    snprintf(new_name.text, sizeof new_name.text, TAIL_PREFIX "%" PRIu64 "-%.64s", machine_unix_us() / 1000,
             name.text);
    return rename(folder_path_of(recovery->folder, name.text).text,
                  folder_path_of(recovery->folder, new_name.text).text) == 0 ||
           folder_fail(recovery->folder, "rename", name.text, problem);
}

bool recovery_repair(const struct recovery *recovery, struct problem *problem) {
    const struct listing *listing = &recovery->listing;
    for (size_t i = listing->segment_count; i-- > recovery->end_segment;)
        if (!set_segment_aside(recovery, i, problem))
            return false;
    for (size_t i = recovery->first_segment; i < recovery->end_segment; i++)
        if (may_be_torn(recovery, i) && !settle_segment(recovery, i, problem))
            return false;
    /* The snapshot's name must be safe before what it replaced is removed. */
    if (!folder_sync(recovery->folder, problem))
        return false;
    folder_remove_drafts(recovery->folder);
    for (size_t i = 0; i < recovery->first_segment; i++)
        folder_remove(recovery->folder, segment_name(listing->segments[i]).text);
    return true;
}
