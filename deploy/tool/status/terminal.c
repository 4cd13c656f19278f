#include "deploy/tool/status/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "deploy/tool/clock.h"

#define HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"
#define STOP_WRAPPING "\033[?7l"
#define START_WRAPPING "\033[?7h"

enum { USUAL_WIDTH = 80, USUAL_HEIGHT = 24 };

bool terminal_is_capable(void) {
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && kind != NULL && strcmp(kind, "dumb") != 0;
}

static bool takes_unicode(void) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (locale == NULL)
        return false;
    bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return is_utf8;
}

struct look terminal_look(bool fills_screen) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row < 2)
        size = (struct winsize){.ws_col = USUAL_WIDTH, .ws_row = USUAL_HEIGHT};
    const char *no_colour = getenv("NO_COLOR");
    return (struct look){.width = size.ws_col,
                         .height = fills_screen ? size.ws_row - 1 : 0, /* The cursor rests on the last row. */
                         .has_colours = terminal_is_capable() && (no_colour == NULL || no_colour[0] == '\0'),
                         .has_unicode = takes_unicode()};
}

void terminal_redraw(struct buffer *out, struct bytes lines, const struct look *look) {
    buffer_append(out, BYTES(HOME STOP_WRAPPING));
    for (int row = 0; row < look->height && lines.size > 0; row++) {
        size_t size = (size_t)((const char *)rawmemchr(lines.data, '\n') - lines.data) + 1;
        buffer_append(out, BYTES(CLEAR_LINE));
        buffer_append(out, (struct bytes){lines.data, size});
        lines = (struct bytes){lines.data + size, lines.size - size};
    }
    buffer_append(out, BYTES(CLEAR_BELOW START_WRAPPING));
}

static sigset_t redraw_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGWINCH);
    sigaddset(&signals, SIGCONT);
    return signals;
}

void terminal_hold_signals(void) {
    sigset_t signals = redraw_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

bool terminal_wait(int64_t until_us) {
    int64_t left_us = until_us - monotonic_us();
    sigset_t signals = redraw_signals();
    struct timespec left = timespec_from_us(left_us);
    return left_us > 0 && sigtimedwait(&signals, NULL, &left) > 0;
}
