#include "replication/token.h"

#include <assert.h>
#include <ctype.h>
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

struct __attribute__((packed)) token_bytes {
    uint64_t term, epoch_number, offset;
    struct id epoch_id;
    uint8_t history_tag[8];
};

static_assert(2 * sizeof(struct token_bytes) == TOKEN_TEXT_BYTES, "two digits a byte");

struct token token_at(const struct history *history, uint64_t offset) {
    struct log_rank rank = history_rank(history, offset);
    struct token token = {.term = rank.ballot.term,
                          .epoch_number = rank.epoch_number,
                          .position = history_position(history, offset)};
    memcpy(token.history_tag, history->id.bytes, sizeof token.history_tag);
    return token;
}

static bool may_follow(const struct token *token, const struct history *history) {
    const struct epoch *latest = history_latest(history);
    if (memcmp(token->history_tag, history->id.bytes, sizeof token->history_tag) != 0)
        return false;
    return token->term != latest->ballot.term ? token->term > latest->ballot.term
                                              : token->epoch_number >= latest->number;
}

enum token_verdict token_judge(const struct token *token, const struct history *history, uint64_t end_offset,
                               bool is_current) {
    if (history_contains(history, token->position))
        return end_offset >= token->position.offset ? TOKEN_REACHED : TOKEN_PENDING;
    return !is_current || may_follow(token, history) ? TOKEN_PENDING : TOKEN_DROPPED;
}

void token_format(const struct token *token, char text[TOKEN_TEXT_BYTES + 1]) {
    struct token_bytes bytes = {.term = htobe64(token->term),
                                .epoch_number = htobe64(token->epoch_number),
                                .offset = htobe64(token->position.offset),
                                .epoch_id = token->position.epoch_id};
    memcpy(bytes.history_tag, token->history_tag, sizeof bytes.history_tag);
    uint8_t raw[sizeof bytes];
    memcpy(raw, &bytes, sizeof raw);
    for (size_t i = 0; i < sizeof raw; i++)
        snprintf(text + 2 * i, sizeof "FF", "%02X", raw[i]);
}

bool token_parse(const char *text, size_t size, struct token *token) {
    if (size != TOKEN_TEXT_BYTES)
        return false;
    struct token_bytes bytes;
    for (size_t i = 0; i < sizeof bytes; i++) {
        const char digits[] = {text[2 * i], text[2 * i + 1], '\0'};
        if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
            return false;
        ((uint8_t *)&bytes)[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    *token = (struct token){.term = be64toh(bytes.term),
                            .epoch_number = be64toh(bytes.epoch_number),
                            .position = {bytes.epoch_id, be64toh(bytes.offset)}};
    memcpy(token->history_tag, bytes.history_tag, sizeof token->history_tag);
    return true;
}
