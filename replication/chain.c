#include "replication/chain.h"

bool chain_contains(const struct chain *chain, struct id id) {
    for (size_t i = 0; i < chain->count; i++)
        if (id_equals(chain->ids[i], id))
            return true;
    return false;
}

struct chain chain_below(const struct chain *above, struct id own_id) {
    struct chain chain = {.count = 1, .ids = {own_id}};
    for (size_t i = 0; i < above->count && chain.count < CHAIN_MAX_NODES && !id_equals(above->ids[i], own_id);
         i++)
        chain.ids[chain.count++] = above->ids[i];
    return chain;
}
