#include "node/config/word_list.h"

#include "node/base/memory.h"
#include "node/base/words.h"

bool word_list_split(struct word_list *list, struct bytes line) {
    char *room = memory_allocate(line.size + 1);
    struct buffer words = {0};
    struct bytes word;
    enum word_status status;
    for (size_t used = 0; (status = words_next(&line, room + used, &word)) == WORD_FOUND; used += word.size)
        *BUFFER_PUSH(&words, struct bytes) = word;
    *list = (struct word_list){BUFFER_ITEMS(&words, struct bytes), BUFFER_COUNT(&words, struct bytes), room};
    return status == WORD_NONE_LEFT;
}

void word_list_release(struct word_list *list) {
    free(list->words);
    free(list->room);
}

void word_list_join(struct buffer *out, const struct bytes *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append(out, BYTES(" "));
        words_quote(out, words[i]);
    }
}
