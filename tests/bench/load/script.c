#include "tests/bench/load/script.h"

#include <math.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/base/random.h"

enum { KEY_DIGITS = 10 };

/* Digits in an encoded command that each request fills anew. */
struct hole {
    enum { HOLE_KEY, HOLE_SAME_KEY, HOLE_RANGE } kind;
    size_t at, width;
    uint64_t low, span;
};

struct command {
    struct buffer text, holes;
};

struct script {
    struct random random;
    enum key_order order;
    uint64_t key_count, drawn_count, last_key;
    size_t command_count;
    struct command commands[];
};

static uint64_t number_in(const char *text) {
    return strtoull(text, NULL, 10);
}

static void encode_word(struct script *script, struct command *command, const char *word) {
    const char *brace = strchrnul(word, '{');
    const char *dots = strstr(brace, "..");
    bool is_value = strncmp(brace, "{v", 2) == 0;
    struct hole hole = {.kind = strcmp(brace, "{same}") == 0 ? HOLE_SAME_KEY : HOLE_KEY};
    if (dots != NULL) {
        hole = (struct hole){HOLE_RANGE, .width = (size_t)(dots - brace - 1), .low = number_in(brace + 1)};
        hole.span = number_in(dots + 2) - hole.low + 1;
    } else if (*brace != '\0') {
        hole.width = is_value ? number_in(brace + 2) : KEY_DIGITS;
    }
    buffer_printf(&command->text, "$%zu\r\n%.*s", (size_t)(brace - word) + hole.width, (int)(brace - word),
                  word);
    hole.at = command->text.size;
    for (size_t i = 0; i < hole.width; i++)
        *BUFFER_PUSH(&command->text, char) = (char)('a' + random_below(&script->random, 26));
    buffer_append(&command->text, BYTES("\r\n"));
    if (*brace != '\0' && !is_value)
        *BUFFER_PUSH(&command->holes, struct hole) = hole;
}

static void encode_command(struct script *script, struct command *command, char *text) {
    size_t word_count = 1;
    for (const char *at = text; *at != '\0'; at++)
        word_count += *at == ' ';
    buffer_printf(&command->text, "*%zu\r\n", word_count);
    while (text != NULL)
        encode_word(script, command, strsep(&text, " "));
}

struct script *script_create(char **templates, size_t count, uint64_t key_count, enum key_order order) {
    struct script *script = memory_allocate_zeroed(sizeof *script + count * sizeof(struct command));
    /* Each run draws other keys, or it would find the last one's in the processor's cache. */
    *script = (struct script){{(uint64_t)getpid()}, order, key_count, .command_count = count};
    for (size_t i = 0; i < count; i++)
        encode_command(script, &script->commands[i], templates[i]);
    return script;
}

void script_destroy(struct script *script) {
    for (size_t i = 0; i < script->command_count; i++) {
        buffer_release(&script->commands[i].text);
        buffer_release(&script->commands[i].holes);
    }
    free(script);
}

static uint64_t draw_key(struct script *script) {
    if (script->order == ORDER_SEQUENTIAL)
        return script->drawn_count++ % script->key_count;
    if (script->order == ORDER_RANDOM)
        return random_below(&script->random, script->key_count);
    /* A rank whose logarithm is uniform has a chance in proportion to its inverse. */
    double share = ldexp((double)(random_next(&script->random) >> 11), -53);
    return (uint64_t)pow((double)script->key_count + 1, share) - 1;
}

static void fill_hole(struct script *script, char *request, const struct hole *hole) {
    if (hole->kind == HOLE_KEY)
        script->last_key = draw_key(script);
    uint64_t number =
        hole->kind == HOLE_RANGE ? hole->low + random_below(&script->random, hole->span) : script->last_key;
    for (size_t digit = hole->width; digit-- > 0; number /= 10)
        request[hole->at + digit] = (char)('0' + number % 10);
}

void script_write(struct script *script, uint64_t number, struct buffer *output) {
    const struct command *command = &script->commands[number % script->command_count];
    char *request = memcpy(buffer_extend(output, command->text.size), command->text.data, command->text.size);
    for (size_t i = 0; i < BUFFER_COUNT(&command->holes, struct hole); i++)
        fill_hole(script, request, &BUFFER_ITEMS(&command->holes, struct hole)[i]);
}
