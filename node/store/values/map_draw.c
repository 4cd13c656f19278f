/* Random fields. A few of many are drawn straight from the table, and drawn again if they will not do. Where
 * too many would not do, being due or taken, the live fields are first listed in a pool. */
#include "node/base/memory.h"
#include "node/store/values/stored_map.h"

/* At worst, one draw in so many finds a live field. */
enum { MAX_TRIES_PER_FIELD = 4 };

struct drawing {
    const struct entry *entry;
    uint64_t now_ms;
    struct map_draw draw;
    field_visitor *visit;
    void *context;
    const char **pool;
    size_t pool_count;
};

static void pool_item(void *context, void *item) {
    struct drawing *drawing = context;
    struct field field;
    stored_map_read(drawing->entry, item, &field);
    if (!deadline_is_due(field.deadline_ms, drawing->now_ms))
        drawing->pool[drawing->pool_count++] = item;
}

static void pool_packed(struct drawing *drawing) {
    const char *next = packed_map_first(drawing->entry);
    for (size_t left = packed_map_count(drawing->entry); left > 0; left--) {
        uint64_t deadline_ms;
        drawing->pool[drawing->pool_count] = next;
        next = packed_map_skip(drawing->entry, next, &deadline_ms);
        drawing->pool_count += !deadline_is_due(deadline_ms, drawing->now_ms);
    }
}

static void draw_from_pool(struct drawing *drawing) {
    for (size_t left = drawing->draw.count; left > 0 && drawing->pool_count > 0; left--) {
        const char **chosen = &drawing->pool[random_below(drawing->draw.random, drawing->pool_count)];
        struct field field;
        stored_map_read(drawing->entry, *chosen, &field);
        if (!drawing->visit(drawing->context, &field))
            return;
        if (drawing->draw.is_distinct)
            *chosen = drawing->pool[--drawing->pool_count];
    }
}

/* Adds the item to those taken, and returns whether it is new there. */
static bool take(struct table *taken, void *item, struct bytes name) {
    uint64_t hash = table_hash(taken, name);
    bool is_new = table_find(taken, name, hash) == NULL;
    if (is_new)
        table_insert(taken, item, hash);
    return is_new;
}

static void draw_from_table(const struct drawing *drawing, const struct large_map *map) {
    struct map_draw draw = drawing->draw;
    struct table *taken = draw.is_distinct && draw.count > 1 ? table_create_like(map->table) : NULL;
    for (size_t left = draw.count; left > 0;) {
        void *item = table_random(map->table, draw.random);
        struct field field;
        large_map_read(map, item, &field);
        if (deadline_is_due(field.deadline_ms, drawing->now_ms) ||
            (taken != NULL && !take(taken, item, field.name.text)))
            continue;
        if (!drawing->visit(drawing->context, &field))
            break;
        left--;
    }
    if (taken != NULL)
        table_destroy(taken, NULL);
}

static void draw_large(struct drawing *drawing, const struct large_map *map) {
    size_t live_count = map_count(drawing->entry, drawing->now_ms);
    if (live_count == 0)
        return;
    bool takes_many = drawing->draw.is_distinct && drawing->draw.count > live_count / MAX_TRIES_PER_FIELD;
    if (!takes_many && live_count * MAX_TRIES_PER_FIELD >= table_count(map->table)) {
        draw_from_table(drawing, map);
        return;
    }
    drawing->pool = memory_allocate(live_count * sizeof *drawing->pool);
    table_each(map->table, pool_item, drawing, &(bool){false});
    draw_from_pool(drawing);
    free(drawing->pool);
}

void map_draw(const struct entry *entry, uint64_t now_ms, struct map_draw draw, field_visitor *visit,
              void *context) {
    if (entry == NULL)
        return;
    struct drawing drawing = {
        .entry = entry, .now_ms = now_ms, .draw = draw, .visit = visit, .context = context};
    if (entry->is_outside) {
        draw_large(&drawing, entry_outside(entry));
        return;
    }
    const char *pool[PACKED_MAP_MAX_FIELDS];
    drawing.pool = pool;
    pool_packed(&drawing);
    draw_from_pool(&drawing);
}
