/* Applies directives from files and flags to settings, and remembers where each came from.
 *
 * A function that returns false has left one message in loader->error. No message repeats a value other than
 * a path, since a slip of the hand can put a password anywhere on a line. */
#pragma once

#include "node/config/setting.h"

struct origin {
    char *place;      /* Of the setting's last directive, such as "a.conf:3"; NULL if it had none. */
    size_t top_line;  /* That directive's line, unless it is a flag or in an included file: then 0. */
    bool is_included; /* Some directive for the setting is in an included file. */
};

struct loader {
    struct settings *settings; /* Borrowed. */
    struct origin *origins;    /* By table row. */
    unsigned include_depth;
    struct buffer error; /* A NUL follows its text. */
};

void loader_init(struct loader *loader, struct settings *settings);
void loader_release(struct loader *loader);

bool loader_read_file(struct loader *loader, const char *path);
/* The path is for messages. */
bool loader_read_text(struct loader *loader, const char *path, struct bytes text);
/* The words are the flag's name, without its dashes, and its values. */
bool loader_read_flag(struct loader *loader, const struct bytes *words, size_t count);
