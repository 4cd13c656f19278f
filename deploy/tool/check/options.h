#pragma once

#include "deploy/tool/access.h"
#include "deploy/tool/check/history.h"

struct check_options {
    struct address addresses[MAX_NODES]; /* Of nodes, or of Sentinels. */
    size_t address_count;
    const char *sentinel_name; /* Of the group, or NULL for no Sentinel. */
    struct access access, sentinel_access;
    int seconds, writes_per_second, seed, tolerance_ms, patience_seconds;
    const char *prefix, *report_file;
    bool is_json, is_controlled;
};

/* Complains if it fails. Either way, the caller releases options->access, whose TLS the Sentinels share. */
bool check_options_parse(struct check_options *options, int argc, char **argv);
