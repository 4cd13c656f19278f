#include "node/commands/zset_draft.h"

#include <stdlib.h>

#include "node/store/values/zset_order.h"
#include "node/store/values/zset_packed.h"

struct drafted {
    double score; /* Copied for sorting, which then reads a member only to break a tie. */
    struct zset_member *member;
};

static struct drafted *items_of(const struct zset_draft *draft) {
    return BUFFER_ITEMS(&draft->members, struct drafted);
}

static size_t count_of(const struct zset_draft *draft) {
    return BUFFER_COUNT(&draft->members, struct drafted);
}

struct zset_member *zset_draft_add(struct zset_draft *draft, struct bytes member, double score) {
    struct zset_member *added = zset_member_create(member, score);
    BUFFER_PUSH(&draft->members, struct drafted)->member = added;
    return added;
}

static bool add_to_draft(void *draft, struct bytes member, double score) {
    zset_draft_add(draft, member, score);
    return true;
}

struct zset_draft zset_draft_of_span(const struct entry *entry, struct zset_span span) {
    struct zset_draft draft = {0};
    zset_visit(entry, span, add_to_draft, &draft);
    return draft;
}

const struct zset_member *zset_draft_at(const struct zset_draft *draft, size_t index) {
    return items_of(draft)[index].member;
}

void zset_draft_release(struct zset_draft *draft) {
    for (size_t i = 0; i < count_of(draft); i++)
        free(items_of(draft)[i].member);
    buffer_release(&draft->members);
}

static int compare_drafted(const void *first, const void *second) {
    const struct drafted *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return bytes_compare(zset_member_name(a->member), zset_member_name(b->member));
}

static void sort(struct zset_draft *draft) {
    for (size_t i = 0; i < count_of(draft); i++)
        items_of(draft)[i].score = items_of(draft)[i].member->score;
    if (count_of(draft) > 0)
        qsort(items_of(draft), count_of(draft), sizeof(struct drafted), compare_drafted);
}

void zset_draft_write(struct zset_draft *draft, struct member_writer writer) {
    sort(draft);
    write_member_count(&writer, count_of(draft));
    for (size_t i = 0; i < count_of(draft); i++)
        if (!write_member(&writer, zset_member_name(items_of(draft)[i].member), items_of(draft)[i].score))
            break;
    zset_draft_release(draft);
}

/* Members that arrive in order make the fullest tree, and the fewest cache misses on every node. A packed set
 * is searched from its start, so it takes them fastest the other way round. */
void zset_draft_store(struct zset_draft *draft, struct call *call, enum cause cause) {
    sort(draft);
    struct key target = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    keyspace_clear_target(call->keyspace, &target, count_of(draft) == 0);
    size_t count = count_of(draft);
    for (size_t i = 0; i < count; i++) {
        const struct drafted *item = &items_of(draft)[count <= ZSET_MAX_PACKED_MEMBERS ? count - 1 - i : i];
        put_member(call->keyspace, &target, zset_member_name(item->member), item->score, cause_take(&cause));
    }
    reply_integer(call->reply, (int64_t)count);
    zset_draft_release(draft);
}
