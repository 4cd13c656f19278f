/* Decodes what the recorder encodes. */
#pragma once

#include "node/store/change.h"
#include "proto/changes.pb-c.h"

#define MALFORMED_BATCH "a batch of changes is malformed"

/* What is left of a batch's columns. A copy reads the same changes again. */
struct change_reader {
    ChangeBatch rest;
    bool repeats_key;      /* The change just read has the key of the one before. */
    struct bytes last_key; /* NULL unless that change edits a value. */
    unsigned last_db;
    bool ran_out;
};

/* Returns why to stop, or NULL. The reader and its changes are valid during the call. */
typedef const char *batch_visitor(void *context, struct change_reader reader);

/* Returns why it stopped, or NULL. */
const char *payload_visit_batches(struct bytes payload, batch_visitor *visit, void *context);

/* Returns false at the end. The kind and the cause may be ones that this version does not know. */
bool change_reader_next(struct change_reader *reader, struct change *change);
/* At the end: whether the columns held just what the changes needed. */
bool change_reader_is_spent(const struct change_reader *reader);
