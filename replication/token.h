/* A place in a group's log, as clients carry it from node to node. No I/O.
 *
 * Its text is hexadecimal, of a fixed length so that one cut short is noticed. The numbers come first and are
 * big-endian, so of two tokens of one log the later also sorts later. */
#pragma once

#include "replication/history.h"

enum { TOKEN_TEXT_BYTES = 104 };

struct token {
    uint64_t term, epoch_number; /* They tell an epoch that is yet to be heard of from one that is gone. */
    struct position position;
    uint8_t history_tag[8]; /* The start of its id. It only chooses between waiting and an error. */
};

enum token_verdict {
    TOKEN_REACHED,
    TOKEN_PENDING,
    TOKEN_DROPPED, /* The log will never hold it, or its epoch is too old to tell. */
};

struct token token_at(const struct history *history, uint64_t offset);
/* A history is current on a primary, and on a replica whose link is up. */
enum token_verdict token_judge(const struct token *token, const struct history *history, uint64_t end_offset,
                               bool is_current);

/* Ends the text with a NUL. */
void token_format(const struct token *token, char text[TOKEN_TEXT_BYTES + 1]);
bool token_parse(const char *text, size_t size, struct token *token);
