/* Reads and checks one file, record by record. It changes nothing. */
#pragma once

#include "replication/disk/folder.h"

enum read_result {
    READ_RECORD, /* Or, on opening, the label. */
    READ_END,
    READ_TORN,    /* What is left is no record, and no sound one follows. */
    READ_DAMAGED, /* The same, but one does. */
    READ_FAILED,  /* It cannot be read, or not by this release. */
};

struct reader {
    struct label label;     /* At the end of a snapshot, its last. */
    struct problem problem; /* After any of the last three results: the file, the byte and the fault. */
    uint64_t position;      /* Of the next record in the file. */
    uint64_t body_position; /* Of the first after the label. */
    uint64_t size;          /* Of the file when it was opened. */
    struct file_path path;

    int file;
    struct spool window;
    uint64_t window_position;
};

/* Whatever the result, the reader is to be closed. */
enum read_result reader_open(struct reader *reader, const char *path);
/* Also fails unless the label agrees with the name. */
enum read_result reader_open_segment(struct reader *reader, const struct folder *folder,
                                     struct segment_id id);
void reader_close(struct reader *reader);

/* Gives the next record of changes, which is valid until the next call. */
enum read_result reader_next(struct reader *reader, struct record *record);
/* Fails over what the record at that position holds. */
enum read_result reader_object(struct reader *reader, uint64_t position, const char *fault);
/* In a segment or a tail: the offset in the log of the next record, and a jump to one. */
uint64_t reader_offset(const struct reader *reader);
void reader_seek(struct reader *reader, uint64_t offset);
