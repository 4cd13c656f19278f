#include "node/store/values/set_finder.h"

#include "node/base/memory.h"
#include "node/store/values/packed_map.h"

enum { MIN_INDEXED_MEMBERS = 16, MIN_INDEXED_LOOKUPS = 8, MIN_SLOTS_PER_MEMBER = 8 };

static size_t home_slot(const struct set_finder *finder, uint64_t hash) {
    return hash >> __builtin_clzll(finder->slot_mask);
}

struct set_finder set_finder_for(const struct entry *set, size_t lookup_count, const struct hasher *hasher) {
    struct set_finder finder = {.set = set, .hasher = hasher};
    size_t count = set_count(set);
    if (count < MIN_INDEXED_MEMBERS || lookup_count < MIN_INDEXED_LOOKUPS || set->is_outside)
        return finder;
    finder.slot_mask = UINT64_MAX >> __builtin_clzll(count * MIN_SLOTS_PER_MEMBER - 1);
    finder.offsets = memory_allocate_zeroed((finder.slot_mask + 1) * sizeof *finder.offsets);
    for (const char *at = packed_map_first(set); count > 0; count--, at = element_skip(at)) {
        size_t slot = home_slot(&finder, element_hash_at(at, hasher));
        while (finder.offsets[slot] != 0)
            slot = (slot + 1) & finder.slot_mask;
        finder.offsets[slot] = (uint16_t)(at - entry_inline(set).data);
    }
    return finder;
}

void set_finder_release(struct set_finder *finder) {
    free(finder->offsets);
}

bool set_finder_has(const struct set_finder *finder, struct bytes member) {
    if (finder->offsets == NULL)
        return set_contains(finder->set, member);
    struct encoded_element element = element_encode(member);
    size_t slot = home_slot(finder, element_hash(&element, finder->hasher));
    for (; finder->offsets[slot] != 0; slot = (slot + 1) & finder->slot_mask)
        if (element_is_at(entry_inline(finder->set).data + finder->offsets[slot], &element))
            return true;
    return false;
}
