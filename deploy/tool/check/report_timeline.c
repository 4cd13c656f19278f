/* Rows that share one time axis: marks, each node's role, and a bar chart for each figure. */
#include <math.h>
#include <stdio.h>

#include "deploy/tool/check/report.h"
#include "deploy/tool/check/wording.h"
#include "deploy/tool/escape.h"

enum {
    WIDTH = 1060,
    LEFT = 170,
    RIGHT = 1045,
    MARK_HEIGHT = 17,
    LANE_HEIGHT = 34,
    CHART_HEIGHT = 56,
    AXIS_HEIGHT = 22
};
enum { LETTER_WIDTH = 7, MAX_MARK_ROWS = 6 };

enum chart { CHART_WRITES, CHART_READS, CHART_REPLICATION_LAG, CHART_EXPIRY_LAG, CHART_ANOMALIES, CHARTS };

struct canvas {
    struct buffer *out;
    const struct history *history;
    const struct verdict *verdict;
    int charts_top, bottom; /* The first lane is at 0, and the labels of marks are above it. */
};

static double x_of(const struct canvas *canvas, int64_t at_us) {
    return LEFT + (RIGHT - LEFT) * fmin(1, (double)at_us / (double)(canvas->history->end_us + 1));
}

static void draw_span(const struct canvas *canvas, const char *style, int64_t from_us, int64_t until_us,
                      double top, double height, const char *tip) {
    double left = x_of(canvas, from_us);
    buffer_printf(
        canvas->out,
        "<rect class=%s x=%.1f y=%.1f width=%.1f height=%.1f><title>%s, %.2f to %.2f s</title></rect>\n",
        style, left, top, fmax(1, x_of(canvas, until_us) - left), height, tip, in_seconds(from_us),
        in_seconds(until_us));
}

static void draw_text(struct buffer *out, const char *style, double x, int y, const char *anchor,
                      const char *text) {
    buffer_printf(out, "<text class='%s' x=%.1f y=%d text-anchor=%s>", style, x, y, anchor);
    escape_html(out, bytes_from_text(text));
    buffer_printf(out, "</text>\n");
}

static void draw_line(struct buffer *out, const char *style, double x1, int y1, double x2, int y2) {
    buffer_printf(out, "<line class='%s' x1=%.1f y1=%d x2=%.1f y2=%d />\n", style, x1, y1, x2, y2);
}

static void draw_row_label(struct buffer *out, int middle, const char *title, const char *remark) {
    char cut[2][26];
    snprintf(cut[0], sizeof cut[0], "%.25s", title);
    snprintf(cut[1], sizeof cut[1], "%.25s", remark);
    draw_text(out, "label", 0, middle - 2, "start", cut[0]);
    draw_text(out, "soft", 0, middle + 11, "start", cut[1]);
}

/* The least of 1, 2 or 5 times a power of ten that is not below the value. */
static double round_up(double value) {
    double power = pow(10, floor(log10(value)));
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

static void draw_axis(const struct canvas *canvas) {
    int64_t step_us = (int64_t)round_up((double)canvas->history->end_us / 14 + 1);
    for (int64_t at_us = 0; at_us <= canvas->history->end_us; at_us += step_us) {
        char label[32];
        snprintf(label, sizeof label, "%g s", in_seconds(at_us));
        draw_line(canvas->out, "grid", x_of(canvas, at_us), 0, x_of(canvas, at_us), canvas->bottom + 4);
        draw_text(canvas->out, "soft", x_of(canvas, at_us), canvas->bottom + 17, "middle", label);
    }
}

static void draw_role(const struct canvas *canvas, const struct role_change *change, int64_t until_us,
                      int top) {
    const char *name = role_name(change->role);
    draw_span(canvas, name, change->at_us, until_us, top + 5, LANE_HEIGHT - 10, name);
    double left = x_of(canvas, change->at_us);
    if (x_of(canvas, until_us) - left > (double)(strlen(name) * LETTER_WIDTH + 10))
        draw_text(canvas->out, change->role == ROLE_PRIMARY ? "on-primary" : "label", left + 7, top + 21,
                  "start", name);
}

static void draw_lane(const struct canvas *canvas, size_t node) {
    const struct history *history = canvas->history;
    int top = (int)node * LANE_HEIGHT;
    draw_row_label(canvas->out, top + LANE_HEIGHT / 2, history->nodes[node].address.text,
                   history->nodes[node].software);
    struct role_change present = {.role = ROLE_UNREACHABLE};
    FOR_EACH (const struct role_change, change, &history->role_changes) {
        if (change->node != node)
            continue;
        if (present.at_us > 0)
            draw_role(canvas, &present, change->at_us, top);
        present = *change;
    }
    draw_role(canvas, &present, history->end_us, top);
}

/* Below zero for no bar. */
static double value_of(const struct verdict *verdict, enum chart chart, size_t index) {
    const struct slice *slice = &verdict->slices[index];
    if (chart == CHART_REPLICATION_LAG || chart == CHART_EXPIRY_LAG)
        return in_ms(chart == CHART_EXPIRY_LAG ? slice->expiry_lag_us : slice->replication_lag_us);
    uint64_t count = chart == CHART_WRITES  ? slice->writes
                     : chart == CHART_READS ? slice->reads
                                            : slice->anomalies;
    return count == 0 ? -1 : (double)count / (chart == CHART_ANOMALIES ? 1 : in_seconds(verdict->slice_us));
}

static void draw_chart(const struct canvas *canvas, enum chart chart) {
    static const struct {
        const char *title, *unit, *style;
    } charts[CHARTS] = {{"Writes", "a second", "bars"},
                        {"Reads", "a second", "bars"},
                        {"Replication lag", "ms", "lag"},
                        {"Expiry lag", "ms", "lag"},
                        {"Anomalies", "keys", "anomaly"}};
    int base = canvas->charts_top + ((int)chart + 1) * CHART_HEIGHT;
    int64_t slice_us = canvas->verdict->slice_us;
    double peak = -1;
    for (size_t i = 0; i < SLICES; i++)
        peak = fmax(peak, value_of(canvas->verdict, chart, i));
    char text[64] = "none";
    if (peak >= 0)
        snprintf(text, sizeof text, "up to %.*f %s", peak < 10 && chart != CHART_ANOMALIES, peak,
                 charts[chart].unit);
    draw_row_label(canvas->out, base - CHART_HEIGHT / 2 + 6, charts[chart].title, text);
    draw_line(canvas->out, "grid", 0, base, RIGHT, base);
    for (size_t i = 0; i < SLICES; i++) {
        double value = value_of(canvas->verdict, chart, i);
        if (value < 0)
            continue;
        double height = fmax(1, value / fmax(peak, 1) * (CHART_HEIGHT - 12));
        snprintf(text, sizeof text, "%.6g %s", value, charts[chart].unit);
        int64_t from_us = (int64_t)i * slice_us;
        draw_span(canvas, charts[chart].style, from_us, from_us + slice_us * 6 / 7, base - height, height,
                  text);
    }
}

/* From each fault to the next heal. */
static void draw_fault_bands(const struct canvas *canvas) {
    const struct mark *fault = NULL;
    int height = canvas->bottom;
    FOR_EACH (const struct mark, mark, &canvas->history->marks) {
        if (mark->kind == MARK_FAULT && fault == NULL) {
            fault = mark;
        } else if (mark->kind == MARK_HEAL && fault != NULL) {
            draw_span(canvas, "band", fault->at_us, mark->at_us, 0, height, "fault");
            fault = NULL;
        }
    }
    if (fault != NULL)
        draw_span(canvas, "band", fault->at_us, canvas->history->end_us, 0, height, "fault");
}

struct label {
    double x;
    bool goes_left;
    int row;
};

/* A label that would overlap an earlier one goes below it, so that its line does not cross that one. */
static struct label place_label(const struct canvas *canvas, const struct mark *mark, double *taken_until) {
    double x = x_of(canvas, mark->at_us), width = (double)(strlen(mark->text) * LETTER_WIDTH + 8);
    struct label label = {.x = x, .goes_left = x + width > WIDTH};
    for (int row = 0; row < MAX_MARK_ROWS; row++)
        if (taken_until[row] > (label.goes_left ? x - width : x))
            label.row = (row + 1) % MAX_MARK_ROWS;
    taken_until[label.row] = label.goes_left ? x : x + width;
    return label;
}

static int count_label_rows(const struct canvas *canvas) {
    double taken_until[MAX_MARK_ROWS] = {0};
    int rows = 0;
    FOR_EACH (const struct mark, mark, &canvas->history->marks) {
        int row = place_label(canvas, mark, taken_until).row;
        rows = row >= rows ? row + 1 : rows;
    }
    return rows;
}

static void draw_marks(const struct canvas *canvas, int top) {
    double taken_until[MAX_MARK_ROWS] = {0};
    FOR_EACH (const struct mark, mark, &canvas->history->marks) {
        struct label label = place_label(canvas, mark, taken_until);
        char style[32];
        snprintf(style, sizeof style, "mark %s", mark_name(mark->kind));
        int y = top + (label.row + 1) * MARK_HEIGHT - 4;
        draw_line(canvas->out, style, label.x, y - 11, label.x, canvas->bottom);
        draw_text(canvas->out, style, label.x + (label.goes_left ? -5 : 5), y,
                  label.goes_left ? "end" : "start", mark->text);
    }
}

void report_timeline(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    struct buffer drawing = {0};
    struct canvas canvas = {.out = &drawing, .history = history, .verdict = verdict};
    canvas.charts_top = (int)history->node_count * LANE_HEIGHT;
    canvas.bottom = canvas.charts_top + CHARTS * CHART_HEIGHT;
    draw_axis(&canvas);
    draw_fault_bands(&canvas);
    FOR_EACH (const struct outage, outage, &verdict->outages)
        draw_span(&canvas, "outage", outage->from_us, outage->until_us, canvas.charts_top + 12,
                  CHART_HEIGHT - 12, "no write was acknowledged");
    for (size_t node = 0; node < history->node_count; node++)
        draw_lane(&canvas, node);
    for (int chart = 0; chart < CHARTS; chart++)
        draw_chart(&canvas, chart);
    if (x_of(&canvas, history->workload_end_us) < RIGHT - 60)
        draw_text(&drawing, "soft", x_of(&canvas, history->workload_end_us) + 9, canvas.charts_top + 40,
                  "start", "settling");
    int marks_height = count_label_rows(&canvas) * MARK_HEIGHT;
    draw_marks(&canvas, -marks_height);
    buffer_printf(out,
                  "<svg viewBox='0 %d %d %d' role=img aria-label='Roles, faults, throughput, lag and "
                  "anomalies'>\n%s</svg>\n",
                  -marks_height, WIDTH, marks_height + canvas.bottom + AXIS_HEIGHT, drawing.data);
    buffer_release(&drawing);
}
