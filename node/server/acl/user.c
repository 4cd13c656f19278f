#include "node/server/acl/user.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "node/base/memory.h"

static const char hex_digits[16] = "0123456789abcdef";

static struct selector *add_selector(struct user *user, const struct rule_context *context) {
    struct selector *selector = BUFFER_PUSH(&user->selectors, struct selector);
    *selector = (struct selector){.has_all_channels = context->grants_all_channels};
    return selector;
}

static void keep_selectors(struct user *user, size_t count) {
    for (size_t i = count; i < user_selector_count(user); i++)
        selector_release(user_selector(user, i));
    user->selectors.size = count * sizeof(struct selector);
}

struct user *user_create(struct bytes name, const struct rule_context *context) {
    struct user *user = memory_allocate(sizeof *user);
    *user = (struct user){.name = memory_copy_text(name)};
    add_selector(user, context);
    return user;
}

struct user *user_copy(const struct user *user) {
    struct user *copy = memory_allocate(sizeof *copy);
    *copy = *user;
    copy->name = memory_copy_text(bytes_from_text(user->name));
    copy->passwords = copy->selectors = (struct buffer){0};
    buffer_append(&copy->passwords, buffer_bytes(&user->passwords));
    for (size_t i = 0; i < user_selector_count(user); i++)
        *BUFFER_PUSH(&copy->selectors, struct selector) = selector_copy(user_selector(user, i));
    return copy;
}

void user_destroy(struct user *user) {
    keep_selectors(user, 0);
    buffer_release(&user->selectors);
    buffer_release(&user->passwords);
    free(user->name);
    free(user);
}

struct password_digest password_digest_of(struct bytes password) {
    struct password_digest digest;
    SHA256((const unsigned char *)password.data, password.size, digest.bytes);
    return digest;
}

void password_digest_describe(const struct password_digest *digest, struct buffer *out) {
    for (size_t i = 0; i < SHA256_BYTES; i++)
        buffer_printf(out, "%02x", digest->bytes[i]);
}

static bool parse_digest(struct bytes text, struct password_digest *digest) {
    *digest = (struct password_digest){0};
    if (text.size != 2 * sizeof digest->bytes)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(hex_digits, text.data[i], sizeof hex_digits);
        if (digit == NULL)
            return false;
        digest->bytes[i / 2] = (unsigned char)(digest->bytes[i / 2] << 4 | (digit - hex_digits));
    }
    return true;
}

/* The time taken tells nothing of how much of a guess is right. */
static struct password_digest *find_password(const struct user *user, const struct password_digest *digest) {
    struct password_digest *passwords = BUFFER_ITEMS(&user->passwords, struct password_digest);
    for (size_t i = 0; i < BUFFER_COUNT(&user->passwords, struct password_digest); i++)
        if (CRYPTO_memcmp(&passwords[i], digest, sizeof *digest) == 0)
            return &passwords[i];
    return NULL;
}

bool user_accepts(const struct user *user, const struct password_digest *digest) {
    return user->is_on &&
           (user->takes_any_password || (digest != NULL && find_password(user, digest) != NULL));
}

void user_set_password(struct user *user, struct bytes password) {
    user->passwords.size = 0;
    user->takes_any_password = password.size == 0;
    if (password.size > 0)
        *BUFFER_PUSH(&user->passwords, struct password_digest) = password_digest_of(password);
}

static bool starts_with_any(struct bytes rule, const char *marks) {
    return rule.size > 0 && rule.data[0] != '\0' && strchr(marks, rule.data[0]) != NULL;
}

static const char *apply_password_rule(struct user *user, struct bytes rule) {
    struct bytes text = {rule.data + 1, rule.size - 1};
    struct password_digest digest = password_digest_of(text);
    if (starts_with_any(rule, "#!") && !parse_digest(text, &digest))
        return "The password hash must be exactly 64 characters and contain only lowercase hexadecimal "
               "characters";
    struct password_digest *found = find_password(user, &digest);
    if (starts_with_any(rule, ">#")) {
        user->takes_any_password = false;
        if (found == NULL)
            *BUFFER_PUSH(&user->passwords, struct password_digest) = digest;
    } else if (found == NULL) {
        return "The password you are trying to remove from the user does not exist";
    } else {
        user->passwords.size -= sizeof digest;
        memmove(found, user->passwords.data + user->passwords.size, sizeof digest);
    }
    return NULL;
}

static const char *apply_selector_rule(struct user *user, const struct rule_context *context,
                                       struct bytes rule) {
    struct selector *selector = add_selector(user, context);
    const char *problem = NULL, *end = rule.data + rule.size - 1;
    for (const char *word = rule.data + 1; problem == NULL && word < end;) {
        const char *space = memchr(word, ' ', (size_t)(end - word));
        size_t size = (size_t)((space != NULL ? space : end) - word);
        if (size > 0 && word[size - 1] == ')')
            return "Syntax error"; /* Once saved, it would read back as the end of the selector. */
        if (size > 0)
            problem = selector_apply(selector, context->table, (struct bytes){word, size});
        word += size + 1;
    }
    return problem;
}

/* The two on payloads are in every file that Redis saves. lapse always checks a payload. */
static bool has_no_effect(struct bytes rule) {
    return rule.size == 0 || bytes_is_word(rule, "sanitize-payload") ||
           bytes_is_word(rule, "skip-sanitize-payload");
}

static const char *apply_rule(struct user *user, const struct rule_context *context, struct bytes rule) {
    if (bytes_is_word(rule, "on") || bytes_is_word(rule, "off")) {
        user->is_on = bytes_is_word(rule, "on");
    } else if (bytes_is_word(rule, "nopass") || bytes_is_word(rule, "resetpass")) {
        user->takes_any_password = bytes_is_word(rule, "nopass");
        user->passwords.size = 0;
    } else if (bytes_is_word(rule, "clearselectors")) {
        keep_selectors(user, 1);
    } else if (bytes_is_word(rule, "reset")) {
        user->is_on = user->takes_any_password = false;
        user->passwords.size = 0;
        keep_selectors(user, 0);
        add_selector(user, context);
    } else if (starts_with_any(rule, "><#!")) {
        return apply_password_rule(user, rule);
    } else if (starts_with_any(rule, "(")) {
        return apply_selector_rule(user, context, rule);
    } else if (!has_no_effect(rule)) {
        return selector_apply(user_selector(user, 0), context->table, rule);
    }
    return NULL;
}

static bool is_open_selector(const struct buffer *rule) {
    return rule->size > 0 && rule->data[0] == '(' && rule->data[rule->size - 1] != ')';
}

/* Only a rule that is plainly about permissions is repeated: any other may be a mistyped password. */
static struct bytes shown_rule(struct bytes rule) {
    bool is_plain = starts_with_any(rule, "+-~%&(") && memchr(rule.data, '>', rule.size) == NULL &&
                    memchr(rule.data, '<', rule.size) == NULL && memchr(rule.data, '#', rule.size) == NULL;
    return is_plain ? rule : BYTES("(redacted)");
}

bool user_apply(struct user *user, const struct rule_context *context, const struct bytes *rules,
                size_t count, struct buffer *why) {
    struct buffer rule = {0};
    bool is_applied = true;
    for (size_t i = 0; is_applied && i < count;) {
        size_t first = i;
        rule.size = 0;
        buffer_append(&rule, rules[i++]);
        while (is_open_selector(&rule) && i < count) {
            buffer_append(&rule, BYTES(" "));
            buffer_append(&rule, rules[i++]);
        }
        const char *problem = NULL;
        if (is_open_selector(&rule))
            buffer_printf(why, "Unmatched parenthesis in acl selector starting at '%.*s'.",
                          BYTES_SHOWN(shown_rule(rules[first])));
        else
            problem = apply_rule(user, context, buffer_bytes(&rule));
        if (problem != NULL)
            buffer_printf(why, "Error in ACL SETUSER modifier '%.*s': %s",
                          BYTES_SHOWN(shown_rule(buffer_bytes(&rule))), problem);
        is_applied = problem == NULL && !is_open_selector(&rule);
    }
    buffer_release(&rule);
    user->is_unrestricted = selector_is_unrestricted(user_selector(user, 0));
    return is_applied;
}

void user_describe(const struct user *user, struct buffer *out) {
    buffer_printf(out, "user %s %s %s", user->name, user->is_on ? "on" : "off",
                  user->takes_any_password ? "nopass " : "");
    for (size_t i = 0; i < BUFFER_COUNT(&user->passwords, struct password_digest); i++) {
        buffer_printf(out, "#");
        password_digest_describe(&BUFFER_ITEMS(&user->passwords, struct password_digest)[i], out);
        buffer_printf(out, " ");
    }
    selector_describe(user_selector(user, 0), out);
    for (size_t i = 1; i < user_selector_count(user); i++) {
        buffer_printf(out, " (");
        selector_describe(user_selector(user, i), out);
        buffer_printf(out, ")");
    }
}
