/* A primary and its replicas, which give digests of their data at one place in the log. Whatever returns
 * false has complained. */
#pragma once

#include "deploy/tool/connection.h"
#include "node/store/digest_format.h"

enum { PANEL_MAX_NODES = 64 };

struct panelist {
    struct address address;
    struct connection connection;

    /* Of the last digest. They point into the connection's last reply. */
    size_t key_count;
    struct bytes sums;
    struct buffer rows; /* Of struct digest_row, in the order of compare_rows(). */
};

/* All zeroes is empty. */
struct panel {
    struct panelist nodes[PANEL_MAX_NODES]; /* The first is the primary. */
    size_t count;
    int patience_seconds;
    int64_t seed;
    unsigned digest_count;
};

bool panel_add(struct panel *panel, const struct address *address);
/* Given only the primary, it finds the replicas, and theirs. */
bool panel_open(struct panel *panel, const struct access *access);
void panel_close(struct panel *panel);

/* Has every node make a digest: the kind is a subcommand of LAPSE.DIGEST, and the rest follows its token. */
bool panel_digest(struct panel *panel, const char *kind, const struct bytes *rest, size_t rest_count);

/* By database and name. */
int compare_rows(const void *a, const void *b);
