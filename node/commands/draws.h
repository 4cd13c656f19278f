/* The count of a command that draws random elements: a positive one forbids repeats, a negative one allows
 * them. A function that returns false has replied with an error. */
#pragma once

#include "node/commands/command.h"

struct draw_request {
    size_t count;
    bool is_distinct;
    bool with_values;
};

/* Reads argv[2], and the word that may follow it to ask for values; NULL if none may. */
bool argument_draw(struct call *call, const char *values_word, struct draw_request *request);
/* Replies with the array's header, and makes count the number to draw from so many elements. */
bool draw_begin_reply(struct call *call, struct draw_request *request, size_t element_count);
