#include <inttypes.h>
#include <sys/param.h>

#include "deploy/tool/for_each.h"
#include "deploy/tool/status/amount.h"
#include "deploy/tool/status/chart.h"
#include "deploy/tool/status/view.h"

enum { ROLE_WIDTH = 11, LEAST_NAME_WIDTH = 20, MAX_INDENT = 8, MAX_PROSE_WIDTH = 100, LEAST_TABLE_LINES = 6 };

enum { EPOCH, LAG, CLOCK, MEMORY, KEYS, NO_TTL, FIGURES };

static const struct {
    const char *title;
    int width; /* With the space before it. */
} figures[FIGURES] = {[EPOCH] = {"EPOCH", 6},   [LAG] = {"LAG", 9},   [CLOCK] = {"CLOCK", 9},
                      [MEMORY] = {"MEMORY", 9}, [KEYS] = {"KEYS", 7}, [NO_TTL] = {"NO TTL", 8}};

/* A narrow screen has only the first few figures. */
struct columns {
    int name_width, figure_count;
};

enum colour { PLAIN = 0, BOLD = 1, RED = 31, GREEN = 32, YELLOW = 33 };

/* From the top of the screen down. */
enum { SUMMARY, TABLE, FORECAST, CHART, WARNINGS, SECTIONS };

static void paint(struct buffer *out, const struct look *look, enum colour colour) {
    if (look->has_colours)
        buffer_printf(out, "\033[%dm", (int)colour);
}

/* Breaks ASCII text at spaces. Later lines are indented as far as the bullet is long. */
static void add_prose(struct buffer *out, const struct look *look, enum colour colour, const char *bullet,
                      const char *text) {
    int indent = (int)strlen(bullet);
    size_t room = (size_t)MAX(MIN(look->width, MAX_PROSE_WIDTH) - indent, 1);
    for (; *text != '\0'; text += strspn(text, " "), bullet = "") {
        size_t size = strlen(text);
        if (size > room) {
            const char *space = memrchr(text, ' ', room + 1);
            size = space != NULL && space > text ? (size_t)(space - text) : room;
        }
        paint(out, look, colour);
        buffer_printf(out, "%*s%.*s", indent, bullet, (int)size, text);
        paint(out, look, PLAIN);
        buffer_printf(out, "\n");
        text += size;
    }
}

static void add_headline(struct buffer *out, const struct view *view, const struct look *look) {
    size_t count = BUFFER_COUNT(&view->warnings, struct warning);
    char clock[sizeof "00:00:00"];
    strftime(clock, sizeof clock, "%T", localtime_r(&view->time, &(struct tm){0}));
    buffer_printf(out, "%s  ", clock);
    paint(out, look, count == 0 ? GREEN : YELLOW);
    if (count == 0)
        buffer_printf(out, "Healthy.");
    else
        buffer_printf(out, "%zu warning%s.", count, count == 1 ? "" : "s");
    paint(out, look, PLAIN);
    buffer_printf(out, " Nodes that answer: %zu of %zu.\n", view->tree.answered_count, view->tree.count);
}

static const char *describe_writes(const struct reading *primary) {
    if (primary->state == NODE_TAKING_OVER)
        return "on hold";
    if (strcmp(primary->confirmation, "failing") == 0)
        return "refused";
    return strcmp(primary->confirmation, "on") == 0 ? "confirmed by replicas"
                                                    : "acknowledged by the primary alone";
}

static void add_summary(struct buffer *out, const struct view *view, const struct look *look) {
    add_headline(out, view, look);
    if (view->tree.primary == NULL)
        return;
    const struct reading *primary = view->tree.primary->reading;
    struct buffer text = {0};
    buffer_printf(&text, "%s", describe_writes(primary));
    if (primary->state == NODE_PRIMARY && primary->unheard_count > 0)
        buffer_printf(&text, "; replicas unheard in the last takeover: %" PRId64, primary->unheard_count);
    add_prose(out, look, PLAIN, "Writes    ", text.data);
    text.size = 0;
    buffer_printf(&text, "%s active, %s lazy, %s overdue",
                  amount_count((double)primary->expired_actively).text,
                  amount_count((double)primary->expired_lazily).text,
                  amount_count((double)primary->overdue_count).text);
    if (primary->expired_actively + primary->expired_lazily > 0)
        buffer_printf(&text, "; p99 lag %s", amount_ms(primary->expiry_lag_p99_ms).text);
    add_prose(out, look, PLAIN, "Expiries  ", text.data);
    buffer_release(&text);
}

static int indent_of(const struct tree_node *node) {
    return MIN(2 * node->depth, MAX_INDENT);
}

static void add_figures(struct buffer *out, const struct tree_node *node, int count) {
    const struct reading *reading = node->reading;
    struct phrase cells[FIGURES] = {[MEMORY] = amount_bytes((double)reading->memory_bytes),
                                    [KEYS] = amount_count((double)reading->key_count)};
    snprintf(cells[EPOCH].text, sizeof cells[EPOCH].text, "%" PRId64, reading->epoch);
    if (node->lag_ms != UNKNOWN)
        cells[LAG] = amount_ms(node->lag_ms);
    if (node->clock_offset_ms != UNKNOWN)
        snprintf(cells[CLOCK].text, sizeof cells[CLOCK].text, "%s%.20s", node->clock_offset_ms > 0 ? "+" : "",
                 amount_ms(node->clock_offset_ms).text);
    if (reading->key_count > 0)
        cells[NO_TTL] = amount_share((double)reading->untimed_count / (double)reading->key_count);
    for (int i = 0; i < count; i++)
        buffer_printf(out, " %*s", figures[i].width - 1, cells[i].text[0] != '\0' ? cells[i].text : "-");
}

/* A name that is too long for its column has a line to itself. */
static void add_row(struct buffer *out, const struct tree_node *node, const struct look *look,
                    struct columns columns) {
    enum node_state state = node->reading->state;
    int spare = columns.name_width - indent_of(node) - (int)strlen(node->name);
    buffer_printf(out, "%*s%s%s%*s ", indent_of(node), "", node->name, spare < 0 ? "\n" : "",
                  spare < 0 ? columns.name_width : spare, "");
    bool is_well = state == NODE_PRIMARY || state == NODE_REPLICA;
    paint(out, look, is_well ? PLAIN : state == NODE_UNREACHABLE ? RED : YELLOW);
    buffer_printf(out, "%-*s", ROLE_WIDTH, node_state_name(state));
    paint(out, look, PLAIN);
    if (reading_has_answered(node->reading))
        add_figures(out, node, columns.figure_count);
    buffer_printf(out, "\n");
}

static struct columns plan_columns(const struct tree *tree, int width) {
    int longest = 0;
    for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        longest = MAX(longest, indent_of(node) + (int)strlen(node->name) + 1);
    int room = width - 1 - ROLE_WIDTH, count = 0;
    while (count < FIGURES && room - figures[count].width >= MIN(longest, LEAST_NAME_WIDTH))
        room -= figures[count++].width;
    return (struct columns){MAX(MIN(longest, room), 0), count};
}

static void add_table(struct buffer *out, const struct tree *tree, const struct look *look) {
    struct columns columns = plan_columns(tree, look->width);
    buffer_printf(out, "\n");
    paint(out, look, BOLD);
    buffer_printf(out, "%-*s %-*s", columns.name_width, "NODE", ROLE_WIDTH, "ROLE");
    for (int i = 0; i < columns.figure_count; i++)
        buffer_printf(out, "%*s", figures[i].width, figures[i].title);
    paint(out, look, PLAIN);
    buffer_printf(out, "\n");
    for (size_t i = 0; i < tree->count; i++)
        add_row(out, &tree->nodes[i], look, columns);
}

static void add_forecast(struct buffer *out, const struct outlook *outlook, const struct look *look) {
    buffer_printf(out, "\n");
    if (outlook->source == NULL) {
        add_prose(out, look, PLAIN, "No forecast: ", outlook->problem);
        return;
    }
    struct outlook_tally total = outlook_total(outlook);
    struct phrase horizon = amount_span((int64_t)outlook_column_s(outlook) * OUTLOOK_COLUMNS);
    struct buffer text = {0};
    if (total.keys > 0)
        buffer_printf(&text, "Due in the next %s: %s%s keys (%s)", horizon.text,
                      outlook->is_exact ? "" : "about ", amount_count(total.keys).text,
                      amount_bytes(total.bytes).text);
    else
        buffer_printf(&text, "No key falls due in the next %s", horizon.text);
    if (!outlook->is_exact)
        buffer_printf(&text, ", by a sample of %s", amount_share(outlook->covered_share).text);
    add_prose(out, look, BOLD, "", text.data);
    buffer_release(&text);
}

static int count_lines(const struct buffer *text) {
    int count = 0;
    for (size_t i = 0; i < text->size; i++)
        count += text->data[i] == '\n';
    return count;
}

/* Returns how many lines that saved. The last one that is kept says so. */
static int shorten(struct buffer *text, int excess, int least) {
    int count = count_lines(text), kept = MAX(count - excess, least);
    if (kept >= count)
        return 0;
    text->size = 0;
    for (int lines = 1; lines < kept; text->size++)
        lines += text->data[text->size] == '\n';
    buffer_printf(text, "(%d more lines)\n", count - kept + 1);
    return count - kept;
}

/* The warnings matter most, and the chart least. */
static void fit(struct buffer sections[SECTIONS], int height) {
    int excess = -height;
    for (int i = 0; i < SECTIONS; i++)
        excess += count_lines(&sections[i]);
    for (int i = CHART; i >= FORECAST && excess > 0; i--) {
        excess -= count_lines(&sections[i]);
        sections[i].size = 0;
    }
    excess -= shorten(&sections[TABLE], excess, LEAST_TABLE_LINES);
    shorten(&sections[WARNINGS], excess, 2);
}

void view_text(struct buffer *out, const struct view *view, const struct look *look) {
    struct buffer sections[SECTIONS] = {0};
    add_summary(&sections[SUMMARY], view, look);
    add_table(&sections[TABLE], &view->tree, look);
    if (view->tree.answered_count > 0)
        add_forecast(&sections[FORECAST], &view->outlook, look);
    if (outlook_total(&view->outlook).keys > 0 && look->width >= CHART_WIDTH)
        chart_draw(&sections[CHART], &view->outlook, look->has_unicode);
    if (view->warnings.size > 0)
        buffer_printf(&sections[WARNINGS], "\n");
    FOR_EACH (const struct warning, warning, &view->warnings)
        add_prose(&sections[WARNINGS], look, YELLOW, "! ", warning->text);
    if (look->height > 0)
        fit(sections, look->height);
    for (int i = 0; i < SECTIONS; i++) {
        buffer_append(out, buffer_bytes(&sections[i]));
        buffer_release(&sections[i]);
    }
}
