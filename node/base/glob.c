#include "node/base/glob.h"

struct matcher {
    const unsigned char *at, *end; /* What is left of the pattern. */
    bool any_case;
};

static unsigned fold(const struct matcher *matcher, unsigned byte) {
    return matcher->any_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

/* A backslash at the very end stands for itself. */
static unsigned take_literal(struct matcher *matcher) {
    if (*matcher->at == '\\' && matcher->end - matcher->at >= 2)
        matcher->at++;
    return fold(matcher, *matcher->at++);
}

/* The ends of a range may come in either order. */
static bool take_class_member(struct matcher *matcher, unsigned byte) {
    bool is_range = *matcher->at != '\\' && matcher->end - matcher->at >= 3 && matcher->at[1] == '-';
    if (!is_range)
        return take_literal(matcher) == byte;
    unsigned from = fold(matcher, matcher->at[0]), to = fold(matcher, matcher->at[2]);
    matcher->at += 3;
    return (from <= byte && byte <= to) || (to <= byte && byte <= from);
}

static bool take_if(struct matcher *matcher, unsigned char symbol) {
    bool is_next = matcher->at < matcher->end && *matcher->at == symbol;
    matcher->at += is_next;
    return is_next;
}

/* A class that is never closed runs to the end of the pattern. */
static bool take_class(struct matcher *matcher, unsigned byte) {
    bool negated = take_if(matcher, '^');
    bool found = false;
    while (matcher->at < matcher->end && !take_if(matcher, ']'))
        found |= take_class_member(matcher, byte);
    return found != negated;
}

/* Takes the part of the pattern that stands for one byte, and says whether this byte fits it. */
static bool take_one(struct matcher *matcher, unsigned byte) {
    if (matcher->at == matcher->end)
        return false;
    if (take_if(matcher, '?'))
        return true;
    return take_if(matcher, '[') ? take_class(matcher, byte) : take_literal(matcher) == byte;
}

static bool take_stars(struct matcher *matcher) {
    const unsigned char *start = matcher->at;
    while (take_if(matcher, '*')) {
    }
    return matcher->at != start;
}

/* Only the latest star is ever retried: whatever an earlier one could swallow, that one can too. */
static bool matches(struct bytes pattern, struct bytes text, bool any_case) {
    if (text.size == 0)
        return pattern.size == 0;
    const unsigned char *start = (const unsigned char *)pattern.data;
    struct matcher matcher = {start, start + pattern.size, any_case};
    const unsigned char *after_star = NULL;
    size_t swallowed_to = 0;
    for (size_t i = 0; i < text.size;) {
        if (take_stars(&matcher)) {
            if (matcher.at == matcher.end)
                return true;
            after_star = matcher.at;
            swallowed_to = i;
        }
        if (take_one(&matcher, fold(&matcher, (unsigned char)text.data[i]))) {
            i++;
        } else if (after_star != NULL) {
            matcher.at = after_star;
            i = ++swallowed_to;
        } else {
            return false;
        }
    }
    take_stars(&matcher);
    return matcher.at == matcher.end;
}

bool glob_matches(struct bytes pattern, struct bytes text) {
    return matches(pattern, text, false);
}

bool glob_matches_any_case(struct bytes pattern, struct bytes text) {
    return matches(pattern, text, true);
}
