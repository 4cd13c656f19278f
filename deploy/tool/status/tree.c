#include "deploy/tool/status/tree.h"

#include <sys/param.h>

#include "deploy/tool/for_each.h"

/* Numbers are places in the survey. */
struct builder {
    struct survey *survey;
    struct tree *tree;
    size_t stand_ins[SURVEY_MAX_PROBES]; /* The probe that is shown for this one's node, often itself. */
    size_t parents[SURVEY_MAX_PROBES];
    bool is_in_group[SURVEY_MAX_PROBES], is_placed[SURVEY_MAX_PROBES];
};

static const struct reading *reading_at(const struct builder *builder, size_t index) {
    return &builder->survey->probes[index]->reading;
}

/* The probe that is shown for the node of an address, or NO_PROBE. */
static size_t locate(const struct builder *builder, const struct address *address) {
    size_t index = survey_find(builder->survey, address);
    return index != NO_PROBE ? builder->stand_ins[index] : NO_PROBE;
}

/* The first such mention of a node, or NULL. */
static const struct mention *mention_of(const struct builder *builder, size_t by, enum relation relation,
                                        size_t of) {
    FOR_EACH (const struct mention, mention, &reading_at(builder, by)->mentions)
        if (mention->relation == relation && locate(builder, &mention->address) == of)
            return mention;
    return NULL;
}

static bool is_same_node(const struct reading *a, const struct reading *b) {
    if (reading_has_answered(a) || reading_has_answered(b))
        return a->run_id[0] != '\0' && strcmp(a->run_id, b->run_id) == 0;
    return a->peer.text[0] != '\0' && address_equal(&a->peer, &b->peer);
}

static void merge_aliases(struct builder *builder) {
    for (size_t i = 0; i < builder->survey->count; i++) {
        size_t first = 0;
        while (first < i && !is_same_node(reading_at(builder, first), reading_at(builder, i)))
            first++;
        builder->stand_ins[i] = first;
    }
}

/* The node that says that it feeds a linked replica, or NO_PROBE. */
static size_t find_feeder(const struct builder *builder, size_t replica) {
    const struct reading *reading = reading_at(builder, replica);
    for (size_t i = 0; i < builder->survey->count && reading->state == NODE_REPLICA; i++)
        if (builder->stand_ins[i] == i && strcmp(reading_at(builder, i)->epoch_id, reading->epoch_id) == 0 &&
            mention_of(builder, i, RELATION_REPLICA, replica) != NULL)
            return i;
    return NO_PROBE;
}

/* A replica may follow an address that does not work from here, though its node answers at another. */
static size_t find_parent(struct builder *builder, size_t index) {
    size_t parent = NO_PROBE;
    FOR_EACH (const struct mention, mention, &reading_at(builder, index)->mentions)
        if (mention->relation == RELATION_UPSTREAM)
            parent = locate(builder, &mention->address);
    if (parent != NO_PROBE && reading_has_answered(reading_at(builder, parent)))
        return parent;
    size_t feeder = find_feeder(builder, index);
    if (feeder == NO_PROBE)
        return parent;
    for (size_t i = 0; i < builder->survey->count; i++)
        if (builder->stand_ins[i] == parent)
            builder->stand_ins[i] = feeder;
    return feeder;
}

/* Whether it added any. Two nodes are in one group if either names the other. */
static bool widen_group(struct builder *builder) {
    bool has_grown = false;
    for (size_t i = 0; i < builder->survey->count; i++) {
        FOR_EACH (const struct mention, mention, &reading_at(builder, i)->mentions) {
            size_t own = builder->stand_ins[i], other = locate(builder, &mention->address);
            if (other != NO_PROBE && builder->is_in_group[own] != builder->is_in_group[other])
                has_grown = builder->is_in_group[own] = builder->is_in_group[other] = true;
        }
    }
    return has_grown;
}

/* The group is that of the first node that answers. While none does, all are kept, as any may come back. */
static void find_group(struct builder *builder) {
    const struct survey *survey = builder->survey;
    size_t first = 0;
    while (first < survey->count && !reading_has_answered(reading_at(builder, first)))
        first++;
    for (size_t i = 0; i < survey->count; i++)
        builder->is_in_group[i] = i == first || first == survey->count || !survey->discovers;
    while (widen_group(builder))
        continue;
    for (size_t i = 0; i < survey->count; i++)
        survey->probes[i]->is_wanted = builder->is_in_group[builder->stand_ins[i]];
}

static int64_t sum_if_known(int64_t a, int64_t b) {
    return a != UNKNOWN && b != UNKNOWN ? a + b : UNKNOWN;
}

/* A replica's own bound on its lag swings with its pings. Its parent's is 0 while nothing is outstanding. */
static void measure_from_top(struct tree_node *node, const struct mention *mention) {
    const struct tree_node *parent = node->parent;
    bool is_first_link = reading_leads(parent->reading);
    int64_t told_ms =
        sum_if_known(is_first_link ? 0 : parent->lag_ms, mention != NULL ? mention->lag_ms : UNKNOWN);
    if (told_ms != UNKNOWN && node->lag_ms != UNKNOWN)
        node->lag_ms = MIN(node->lag_ms, told_ms);
    node->clock_offset_ms = sum_if_known(is_first_link ? 0 : parent->clock_offset_ms, node->clock_offset_ms);
}

static bool is_waiting(const struct builder *builder, size_t index) {
    return builder->stand_ins[index] == index && builder->is_in_group[index] && !builder->is_placed[index];
}

/* Leaders come first, the latest at the top. The rest go by address, so that they keep their places. */
static bool comes_before(const struct probe *a, const struct probe *b) {
    int64_t a_rank = reading_leads(&a->reading) ? a->reading.epoch : -1;
    int64_t b_rank = reading_leads(&b->reading) ? b->reading.epoch : -1;
    return a_rank != b_rank ? a_rank > b_rank : strverscmp(a->address.text, b->address.text) < 0;
}

static size_t next_under(const struct builder *builder, size_t parent) {
    size_t next = NO_PROBE;
    for (size_t i = 0; i < builder->survey->count; i++)
        if (is_waiting(builder, i) && builder->parents[i] == parent &&
            (next == NO_PROBE || comes_before(builder->survey->probes[i], builder->survey->probes[next])))
            next = i;
    return next;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than there are nodes.
static void place(struct builder *builder, size_t index, const struct tree_node *parent) {
    struct tree *tree = builder->tree;
    struct probe *probe = builder->survey->probes[index];
    const struct reading *reading = &probe->reading;
    bool has_answered = reading_has_answered(reading);
    struct tree_node *node = &tree->nodes[tree->count++];
    *node = (struct tree_node){.probe = probe,
                               .name = probe->address.text,
                               .reading = reading,
                               .parent = parent,
                               .depth = parent != NULL ? parent->depth + 1 : 0,
                               .lag_ms = has_answered ? reading->lag_ms : UNKNOWN,
                               .clock_offset_ms = has_answered ? reading->clock_offset_ms : UNKNOWN};
    if (parent != NULL && reading->state == NODE_REPLICA && reading_has_answered(parent->reading))
        measure_from_top(node, mention_of(builder, builder->parents[index], RELATION_REPLICA, index));
    tree->answered_count += has_answered;
    if (reading_leads(reading) && tree->leader_count++ == 0)
        tree->primary = node;
    builder->is_placed[index] = true;
    for (size_t child; (child = next_under(builder, index)) != NO_PROBE;)
        place(builder, child, node);
}

void tree_build(struct tree *tree, struct survey *survey) {
    *tree = (struct tree){.is_partial = survey->has_overflowed};
    struct builder builder = {.survey = survey, .tree = tree};
    merge_aliases(&builder);
    for (size_t i = 0; i < survey->count; i++)
        builder.parents[i] = builder.stand_ins[i] == i ? find_parent(&builder, i) : NO_PROBE;
    find_group(&builder);
    for (size_t root; (root = next_under(&builder, NO_PROBE)) != NO_PROBE;)
        place(&builder, root, NULL);
    /* What is left follows in a ring. */
    for (size_t i = 0; i < survey->count; i++)
        if (is_waiting(&builder, i))
            place(&builder, i, NULL);
}
