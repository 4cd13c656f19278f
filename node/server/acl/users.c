#include "node/server/acl/users.h"

#include <ctype.h>

#include "node/config/text_file.h"
#include "node/config/types.h"

void users_release(struct users *users) {
    for (size_t i = 0; i < users_count(users); i++)
        user_destroy(users_at(users, i));
    buffer_release(&users->sorted);
}

/* Where the name is, or would go. */
static size_t place_of(const struct users *users, struct bytes name) {
    size_t low = 0, high = users_count(users);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (bytes_compare(bytes_from_text(users_at(users, middle)->name), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct user *users_find(const struct users *users, struct bytes name) {
    size_t place = place_of(users, name);
    struct user *user = place < users_count(users) ? users_at(users, place) : NULL;
    return user != NULL && bytes_equal(name, bytes_from_text(user->name)) ? user : NULL;
}

struct user *users_take(struct users *users, struct bytes name) {
    struct user *user = users_find(users, name);
    if (user == NULL)
        return NULL;
    size_t offset = place_of(users, name) * sizeof(struct user *);
    users->sorted.size -= sizeof(struct user *);
    memmove(users->sorted.data + offset, users->sorted.data + offset + sizeof(struct user *),
            users->sorted.size - offset);
    return user;
}

struct user *users_put(struct users *users, struct user *user) {
    struct user *replaced = users_take(users, bytes_from_text(user->name));
    size_t place = place_of(users, bytes_from_text(user->name));
    buffer_extend(&users->sorted, sizeof(struct user *));
    struct user **sorted = BUFFER_ITEMS(&users->sorted, struct user *);
    for (size_t i = users_count(users) - 1; i > place; i--)
        sorted[i] = sorted[i - 1];
    sorted[place] = user;
    return replaced;
}

static bool is_name(struct bytes name) {
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] == '\0' || isspace((unsigned char)name.data[i]))
            return false;
    return name.size > 0;
}

struct user *users_draft(const struct users *users, const struct rule_context *context,
                         const struct bytes *words, size_t count, struct buffer *why) {
    if (!is_name(words[0])) {
        refuse(why, "Usernames can't contain spaces or null characters, or be empty");
        return NULL;
    }
    const struct user *old = users_find(users, words[0]);
    struct user *user = old != NULL ? user_copy(old) : user_create(words[0], context);
    if (user_apply(user, context, words + 1, count - 1, why))
        return user;
    user_destroy(user);
    return NULL;
}

void users_split_line(struct bytes line, struct buffer *words) {
    for (size_t start = 0, end = 0; start < line.size; start = ++end) {
        while (end < line.size && !isspace((unsigned char)line.data[end]))
            end++;
        if (end > start)
            *BUFFER_PUSH(words, struct bytes) = (struct bytes){line.data + start, end - start};
    }
}

static bool read_line(struct users *users, const struct rule_context *context, const struct bytes *words,
                      size_t count, struct buffer *why) {
    if (count == 0 || words[0].data[0] == '#')
        return true;
    if (count < 2 || !bytes_is_word(words[0], "user"))
        return refuse(why, "the line should start with user keyword, followed by a name");
    if (users_find(users, words[1]) != NULL)
        return refuse(why, "Duplicate user '%.*s' found", BYTES_SHOWN(words[1]));
    struct user *user = users_draft(users, context, words + 1, count - 1, why);
    if (user != NULL)
        users_put(users, user);
    return user != NULL;
}

bool users_read(struct users *users, const struct rule_context *context, const char *path,
                struct buffer *why) {
    struct buffer text = {0}, words = {0}, cause = {0};
    bool is_read =
        text_file_read(path, &text) ||
        refuse(why, "Error loading ACLs, opening file '%s': %m (hint: an empty file will do)", path);
    struct bytes rest = buffer_bytes(&text);
    for (size_t number = 1; is_read && rest.size > 0; number++) {
        words.size = 0;
        users_split_line(text_take_line(&rest).content, &words);
        is_read = read_line(users, context, BUFFER_ITEMS(&words, struct bytes),
                            BUFFER_COUNT(&words, struct bytes), &cause) ||
                  refuse(why, "%s:%zu: %s", path, number, cause.data);
    }
    buffer_release(&text);
    buffer_release(&words);
    buffer_release(&cause);
    return is_read;
}

void users_describe(const struct users *users, struct buffer *out) {
    for (size_t i = 0; i < users_count(users); i++) {
        user_describe(users_at(users, i), out);
        buffer_printf(out, "\n");
    }
}
