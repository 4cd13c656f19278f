#include "replication/group/ballot.h"

#include <string.h>

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

int ballot_compare(struct ballot a, struct ballot b) {
    int order = compare_numbers(a.term, b.term);
    return order != 0 ? order : memcmp(a.node_id.bytes, b.node_id.bytes, ID_BYTES);
}

int log_rank_compare(struct log_rank a, struct log_rank b) {
    int order = ballot_compare(a.ballot, b.ballot);
    order = order != 0 ? order : compare_numbers(a.epoch_number, b.epoch_number);
    return order != 0 ? order : compare_numbers(a.offset, b.offset);
}
