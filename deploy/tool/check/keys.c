#include "deploy/tool/check/keys.h"

#include <assert.h>
#include <inttypes.h>

#include "node/base/integer.h"

struct key_name key_name(const struct history *history, uint32_t key) {
    struct key_name name;
    snprintf(name.text, sizeof name.text, "%s%" PRIu32, history->prefix, key);
    return name;
}

struct key_name marker_name(const struct history *history, uint32_t term) {
    struct key_name name;
    snprintf(name.text, sizeof name.text, "%smarker:%" PRIu32, history->prefix, term);
    return name;
}

static int64_t number_in(struct bytes text) {
    int64_t number;
    return integer_parse(text, &number) && number >= 0 && number <= UINT32_MAX ? number : -1;
}

bool key_parse(const struct history *history, struct bytes name, uint32_t *key) {
    size_t size = strlen(history->prefix);
    if (name.size < size || memcmp(name.data, history->prefix, size) != 0)
        return false;
    int64_t number = number_in((struct bytes){name.data + size, name.size - size});
    *key = (uint32_t)number;
    return number >= 0;
}

bool keys_read(const struct history *history, struct connection *connection, struct operation *reads,
               size_t count) {
    assert(count > 0 && count <= MAX_KEYS_AT_ONCE);
    struct key_name names[2 * MAX_KEYS_AT_ONCE];
    const char *words[1 + 2 * MAX_KEYS_AT_ONCE] = {"MGET"};
    for (size_t i = 0; i < 2 * count; i++) {
        names[i] =
            i % 2 == 0 ? marker_name(history, reads[i / 2].batch) : key_name(history, reads[i / 2].key);
        words[1 + i] = names[i].text;
    }
    connection_queue_words(connection, 1 + 2 * count, words);
    const redisReply *values = connection_expect(connection, REDIS_REPLY_ARRAY);
    if (values == NULL)
        return false;
    if (values->elements != 2 * count)
        return connection_fail(connection, "MGET gave %zu values for %zu keys", values->elements, 2 * count);
    for (size_t i = 0; i < count; i++) {
        int64_t marker = number_in(reply_bytes(values->element[2 * i]));
        const redisReply *value = values->element[2 * i + 1];
        reads[i].batch = marker > 0 ? (uint32_t)marker : 0;
        reads[i].outcome = value->type == REDIS_REPLY_NIL ? OUTCOME_NO : OUTCOME_YES;
        reads[i].number = number_in(reply_bytes(value));
    }
    return true;
}
