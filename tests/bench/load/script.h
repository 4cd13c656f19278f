/* The commands that the load sends, from templates. In a word,
 *
 *   {key}   is a ten-digit number below the count of keys, and {same} is the one drawn last;
 *   {vN}    is N bytes of value;
 *   {A..B}  is a random number in that range, whose ends have equal widths. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

enum key_order { ORDER_RANDOM, ORDER_SEQUENTIAL, ORDER_ZIPF };

struct script;

/* Cuts the templates up. The caller owns the result. */
struct script *script_create(char **templates, size_t count, uint64_t key_count, enum key_order order);
void script_destroy(struct script *script);
/* Appends a connection's request of that number. The templates take turns. */
void script_write(struct script *script, uint64_t number, struct buffer *output);
