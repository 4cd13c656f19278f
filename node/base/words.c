#include "node/base/words.h"

#include <ctype.h>

/* Each letter after a backslash, and the byte that it stands for. */
static const char escape_letters[] = "nrtba";
static const char escaped_bytes[] = "\n\r\t\b\a";

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Redis skips a vertical tab or form feed before a word, but keeps one inside it. */
static bool ends_bare_word(char byte) {
    return is_space(byte) && byte != '\v' && byte != '\f';
}

static char take(struct bytes *line) {
    line->size--;
    return *line->data++;
}

static int hex_value(char digit) {
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

/* Takes what follows a backslash in double quotes. */
static char take_escape(struct bytes *line) {
    char letter = take(line);
    if (letter == 'x' && line->size >= 2 && isxdigit((unsigned char)line->data[0]) &&
        isxdigit((unsigned char)line->data[1])) {
        int high = hex_value(take(line));
        return (char)(high << 4 | hex_value(take(line)));
    }
    const char *known = memchr(escape_letters, letter, sizeof escape_letters - 1);
    if (known != NULL)
        return escaped_bytes[known - escape_letters];
    return letter;
}

/* Takes all up to the closing quote, which must end the word. */
static bool take_quoted(struct bytes *line, char quote, char *room, size_t *size) {
    while (line->size > 0) {
        char byte = take(line);
        if (byte == quote)
            return line->size == 0 || is_space(line->data[0]);
        if (byte == '\\' && line->size > 0 && (quote == '"' || line->data[0] == '\''))
            byte = take_escape(line);
        room[(*size)++] = byte;
    }
    return false;
}

enum word_status words_next(struct bytes *line, char *room, struct bytes *word) {
    while (line->size > 0 && is_space(line->data[0]))
        take(line);
    if (line->size == 0)
        return WORD_NONE_LEFT;

    *word = (struct bytes){room, 0};
    while (line->size > 0 && !ends_bare_word(line->data[0])) {
        char byte = take(line);
        if (byte == '"' || byte == '\'')
            return take_quoted(line, byte, room, &word->size) ? WORD_FOUND : WORD_UNBALANCED_QUOTES;
        room[word->size++] = byte;
    }
    return WORD_FOUND;
}

static bool is_printable(char byte) {
    return byte >= ' ' && byte <= '~';
}

static bool needs_quotes(struct bytes word) {
    for (size_t i = 0; i < word.size; i++)
        if (!is_printable(word.data[i]) || strchr(" \"'\\#", word.data[i]) != NULL)
            return true;
    return word.size == 0;
}

void words_quote(struct buffer *out, struct bytes word) {
    if (needs_quotes(word))
        words_quote_always(out, word);
    else
        buffer_append(out, word);
}

void words_quote_always(struct buffer *out, struct bytes word) {
    buffer_append(out, BYTES("\""));
    for (size_t i = 0; i < word.size; i++) {
        char byte = word.data[i];
        const char *known = memchr(escaped_bytes, byte, sizeof escaped_bytes - 1);
        if (known != NULL)
            buffer_printf(out, "\\%c", escape_letters[known - escaped_bytes]);
        else if (!is_printable(byte))
            buffer_printf(out, "\\x%02x", (unsigned char)byte);
        else
            buffer_printf(out, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
    }
    buffer_append(out, BYTES("\""));
}
