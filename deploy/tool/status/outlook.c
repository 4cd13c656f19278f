#include "deploy/tool/status/outlook.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_TRIES = 2 };
enum { AVALANCHE_MIN_KEYS = 1000, AVALANCHE_MIN_RATIO = 5 };

/* Bounded so that the sum of all the slots is still an integer's size. */
static double amount_in(const redisReply *reply) {
    return fmin(fmax((double)reply->integer, 0), 0x1p50);
}

static int slot_count(const struct outlook *outlook) {
    return outlook->slots_per_column * OUTLOOK_COLUMNS;
}

static void ask(struct outlook *outlook, const struct tree_node *node) {
    struct connection *connection = &node->probe->connection;
    connection_queue(connection, "LAPSE.FORECAST ALL INTERVAL %d COUNT %d", outlook->slot_s,
                     slot_count(outlook));
    const redisReply *reply = connection_expect(connection, REDIS_REPLY_ARRAY);
    if (reply == NULL) {
        memcpy(outlook->problem, connection->failure, sizeof outlook->problem);
        return;
    }
    outlook->source = node;
    outlook->is_exact = reply_value(reply, "exact")->integer == 1;
    outlook->covered_share =
        amount_in(reply_value(reply, "covered")) / fmax(amount_in(reply_value(reply, "keys")), 1);
    const redisReply *rows = reply_value(reply, "due");
    for (int i = 0; i < slot_count(outlook); i++) {
        const redisReply *row = reply_element(rows, (size_t)i);
        outlook->slots[i] =
            (struct outlook_tally){amount_in(reply_element(row, 0)), amount_in(reply_element(row, 1)),
                                   amount_in(reply_element(row, 2))};
    }
}

/* A primary holds back a reply that may show a write which no replica has confirmed. */
static bool serves_reads(const struct reading *reading) {
    if (reading->state == NODE_PRIMARY)
        return strcmp(reading->confirmation, "failing") != 0;
    return reading->state == NODE_REPLICA || reading->state == NODE_UNLINKED;
}

void outlook_fetch(struct outlook *outlook, const struct tree *tree, int horizon_minutes) {
    *outlook = (struct outlook){.problem = "no node is ready to give one"};
    int column_s = horizon_minutes * 60 / OUTLOOK_COLUMNS;
    outlook->slot_s = howmany(column_s, OUTLOOK_MAX_SLOTS / OUTLOOK_COLUMNS);
    outlook->slots_per_column = howmany(column_s, outlook->slot_s);
    for (size_t i = 0, tries = 0; i < tree->count && tries < MAX_TRIES && outlook->source == NULL; i++) {
        if (serves_reads(tree->nodes[i].reading)) {
            ask(outlook, &tree->nodes[i]);
            tries++;
        }
    }
}

static struct outlook_tally sum(const struct outlook *outlook, int first, int end) {
    struct outlook_tally total = {0};
    for (int i = first; i < end; i++) {
        total.keys += outlook->slots[i].keys;
        total.bytes += outlook->slots[i].bytes;
        total.margin += outlook->slots[i].margin * outlook->slots[i].margin;
    }
    total.margin = sqrt(total.margin);
    return total;
}

struct outlook_tally outlook_total(const struct outlook *outlook) {
    return sum(outlook, 0, slot_count(outlook));
}

struct outlook_tally outlook_column(const struct outlook *outlook, int column) {
    return sum(outlook, column * outlook->slots_per_column, (column + 1) * outlook->slots_per_column);
}

/* Keys per slot. */
static double rate(const struct outlook *outlook, int first, int end) {
    first = MAX(first, 0);
    end = MIN(end, slot_count(outlook));
    return first < end ? sum(outlook, first, end).keys / (end - first) : 0;
}

/* How many keys a window has beyond what is usual around it, or 0 if it is no avalanche. Thousands of windows
 * are tried, so the margin is doubled, or chance would single one out. */
static double excess(const struct outlook *outlook, int first, int width) {
    int end = first + width;
    struct outlook_tally tally = sum(outlook, first, end);
    double least = tally.keys - 2 * tally.margin;
    if (least < AVALANCHE_MIN_KEYS)
        return 0;
    double usual = width * fmax(rate(outlook, first - 2 * width, first), rate(outlook, end, end + 2 * width));
    return least >= AVALANCHE_MIN_RATIO * usual ? tally.keys - usual : 0;
}

/* Steady writes give a forecast that only falls, however short their TTLs. So a window needs a slot before it
 * with which to be compared. A wider one wins only if it takes in much more. */
struct avalanche outlook_avalanche(const struct outlook *outlook) {
    static const int widths[] = {2, 10, 60};
    struct avalanche avalanche = {0};
    double largest = 0;
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        double to_beat = 1.25 * largest;
        for (int first = 1; first + widths[i] <= slot_count(outlook); first++) {
            double found = excess(outlook, first, widths[i]);
            if (found > 0 && found >= to_beat) {
                largest = to_beat = found;
                avalanche =
                    (struct avalanche){(int64_t)first * outlook->slot_s, (int64_t)widths[i] * outlook->slot_s,
                                       sum(outlook, first, first + widths[i])};
            }
        }
    }
    return avalanche;
}
