/* Standard output, if it is a terminal. Nothing here leaves it in a mode that would need undoing, so the tool
 * may be ended or suspended at any time. */
#pragma once

#include "deploy/tool/status/view.h"

/* Whether escape codes may be sent. */
bool terminal_is_capable(void);
/* As it is now. A pipe has 80 columns and no colours. The height is left at 0 unless it fills the screen. */
struct look terminal_look(bool fills_screen);
/* Appends what replaces the screen's contents with these lines, clipped to fit. */
void terminal_redraw(struct buffer *out, struct bytes lines, const struct look *look);

/* Call before any thread starts. */
void terminal_hold_signals(void);
/* Returns true early if the screen needs to be drawn again: it was resized, or the tool was resumed. */
bool terminal_wait(int64_t until_us);
