#include "deploy/tool/status/chart.h"

#include <math.h>
#include <sys/param.h>

#include "deploy/tool/status/amount.h"

enum { ROWS = 5, STEPS_PER_ROW = 8, LABEL_WIDTH = 8, COLUMNS_PER_TICK = 10 };

static const struct glyphs {
    const char *steps[STEPS_PER_ROW + 1];
    const char *axis, *corner, *floor, *tick;
} ascii = {{" ", "_", "_", ".", ".", ":", ":", "#", "#"}, "|", "+", "-", "+"},
  unicode = {{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}, "│", "└", "─", "┬"};

static void end_line(struct buffer *out) {
    while (out->data[out->size - 1] == ' ')
        out->size--;
    buffer_printf(out, "\n");
}

static void draw_time_axis(struct buffer *out, const struct glyphs *glyphs, int column_s) {
    buffer_printf(out, "%*s %s", LABEL_WIDTH, "0", glyphs->corner);
    for (int column = 0; column <= OUTLOOK_COLUMNS; column++)
        buffer_printf(out, "%s", column % COLUMNS_PER_TICK == 0 ? glyphs->tick : glyphs->floor);
    buffer_printf(out, "\n%*s  ", LABEL_WIDTH, "");
    for (int column = 0; column <= OUTLOOK_COLUMNS; column += COLUMNS_PER_TICK)
        buffer_printf(out, "%-*s", COLUMNS_PER_TICK,
                      column > 0 ? amount_span((int64_t)column * column_s).text : "now");
    end_line(out);
}

void chart_draw(struct buffer *out, const struct outlook *outlook, bool has_unicode) {
    const struct glyphs *glyphs = has_unicode ? &unicode : &ascii;
    double keys[OUTLOOK_COLUMNS], most = 1;
    for (int column = 0; column < OUTLOOK_COLUMNS; column++) {
        keys[column] = outlook_column(outlook, column).keys;
        most = fmax(most, keys[column]);
    }
    struct phrase top = amount_count(most), span = amount_span(outlook_column_s(outlook));
    const char *labels[ROWS] = {top.text, "keys per", span.text};
    for (int row = 0; row < ROWS; row++) {
        buffer_printf(out, "%*s %s", LABEL_WIDTH, labels[row] != NULL ? labels[row] : "", glyphs->axis);
        for (int column = 0; column < OUTLOOK_COLUMNS; column++) {
            /* Rounded up, so that only an empty column is blank. */
            int steps =
                (int)ceil(keys[column] / most * ROWS * STEPS_PER_ROW) - (ROWS - 1 - row) * STEPS_PER_ROW;
            buffer_printf(out, "%s", glyphs->steps[MAX(0, MIN(steps, STEPS_PER_ROW))]);
        }
        end_line(out);
    }
    draw_time_axis(out, glyphs, outlook_column_s(outlook));
}
