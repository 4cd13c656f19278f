/* The settings of a running node, as CONFIG reads, changes and saves them. A function that returns false has
 * changed nothing, and has appended the text of an error reply, without its code, to why. */
#pragma once

#include "node/config/settings.h"

typedef void setting_visitor(void *context, struct bytes name, struct bytes value);

/* Visits each name or alias that any of the globs matches, once. Returns how many. */
size_t settings_match(const struct settings *settings, const struct bytes *patterns, size_t count,
                      setting_visitor *visit, void *context);
/* The words are names and values by turns. Texts of the settings that are not named stay where they are. */
bool settings_change(struct settings *settings, const struct bytes *words, size_t pair_count,
                     struct buffer *why);
/* Edits the file, as little as will make it give these settings. */
bool settings_rewrite(const struct settings *settings, struct buffer *why);
