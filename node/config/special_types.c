/* The types that serve one setting each. */
#include <inttypes.h>
#include <sched.h>
#include <sys/param.h>

#include "node/base/integer.h"
#include "node/base/memory_cap.h"
#include "node/config/types.h"
#include "node/config/word_list.h"

enum { MAX_AUTOMATIC_THREADS = 8, MIN_HZ = 1, MAX_HZ = 500, MAX_HOST_BYTES = 255, MAX_USER_BYTES = 255 };

static bool parse_threads(const struct setting *setting, struct settings *settings, struct bytes text,
                          struct buffer *why) {
    if (!bytes_is_word(text, "auto"))
        return integer_type.parse(setting, settings, text, why);
    /* The call fails only where there are more cores than a cpu_set_t holds. */
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    settings->io_threads = MIN(count, MAX_AUTOMATIC_THREADS);
    return true;
}

static bool parse_hz(const struct setting *setting, struct settings *settings, struct bytes text,
                     struct buffer *why) {
    if (!integer_type.parse(setting, settings, text, why))
        return false;
    settings->hz = MIN(MAX(settings->hz, MIN_HZ), MAX_HZ);
    return true;
}

static bool parse_mode(const struct setting *setting, struct settings *settings, struct bytes text,
                       struct buffer *why) {
    int64_t mode = 0;
    size_t size = 0;
    while (size < text.size && text.data[size] >= '0' && text.data[size] <= '7' && mode <= 0777)
        mode = mode * 8 + (text.data[size++] - '0');
    if (size == 0 || size < text.size || mode > 0777)
        return refuse(why, "argument must be an octal number between 0 and 777");
    *(int64_t *)setting_field(setting, settings) = mode;
    return true;
}

static void format_mode(const struct setting *setting, const struct settings *settings, struct buffer *out) {
    buffer_printf(out, "%o", (unsigned)*(int64_t *)setting_field(setting, settings));
}

static bool parse_acks(const struct setting *setting, struct settings *settings, struct bytes text,
                       struct buffer *why) {
    if (!bytes_is_word(text, "all"))
        return integer_type.parse(setting, settings, text, why) || refuse(why, ", or be 'all'");
    settings->replica_acks = INT64_MAX;
    return true;
}

static void format_acks(const struct setting *setting, const struct settings *settings, struct buffer *out) {
    if (settings->replica_acks == INT64_MAX)
        buffer_printf(out, "all");
    else
        format_integer(setting, settings, out);
}

bool settings_is_host(struct bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ' ' || text.data[i] > '~' || text.data[i] == ',' || text.data[i] == '=')
            return false;
    return text.size > 0 && text.size <= MAX_HOST_BYTES;
}

static bool parse_host(const struct setting *setting, struct settings *settings, struct bytes text,
                       struct buffer *why) {
    if (text.size > 0 && !settings_is_host(text))
        return refuse(why, "argument must be a host name or an address, of at most %d bytes", MAX_HOST_BYTES);
    return text_type.parse(setting, settings, text, why);
}

static bool parse_user_name(const struct setting *setting, struct settings *settings, struct bytes text,
                            struct buffer *why) {
    if (text.size > MAX_USER_BYTES)
        return refuse(why, "argument must be a name of at most %d bytes", MAX_USER_BYTES);
    return text_type.parse(setting, settings, text, why);
}

static bool parse_client_memory(const struct setting *setting, struct settings *settings, struct bytes text,
                                struct buffer *why) {
    (void)setting;
    int64_t bytes, percent = 0;
    if (text.size > 0 && text.data[text.size - 1] == '%' &&
        integer_parse((struct bytes){text.data, text.size - 1}, &percent) && percent >= 0) {
        if (percent > 100)
            return refuse(why, "percentage argument must be less or equal to 100");
        bytes = (int64_t)memory_cap_bytes("") * percent / 100;
    } else if (!parse_byte_count(text, &bytes)) {
        return refuse(why, "argument must be a memory or percent value");
    }
    settings->maxmemory_clients = bytes;
    settings->maxmemory_clients_percent = percent;
    return true;
}

static void format_client_memory(const struct setting *setting, const struct settings *settings,
                                 struct buffer *out) {
    if (settings->maxmemory_clients_percent > 0)
        buffer_printf(out, "%" PRId64 "%%", settings->maxmemory_clients_percent);
    else
        format_integer(setting, settings, out);
}

/* In the order in which Redis prints them. */
static const struct event_letter {
    char letter;
    unsigned classes;
} event_letters[] = {
    {'A', EVENTS_GENERIC | EVENTS_STRING | EVENTS_LIST | EVENTS_SET | EVENTS_HASH | EVENTS_ZSET |
              EVENTS_EXPIRED | EVENTS_EVICTED | EVENTS_STREAM | EVENTS_MODULE},
    {'g', EVENTS_GENERIC},
    {'$', EVENTS_STRING},
    {'l', EVENTS_LIST},
    {'s', EVENTS_SET},
    {'h', EVENTS_HASH},
    {'z', EVENTS_ZSET},
    {'x', EVENTS_EXPIRED},
    {'e', EVENTS_EVICTED},
    {'t', EVENTS_STREAM},
    {'d', EVENTS_MODULE},
    {'n', EVENTS_NEW_KEY},
    {'K', EVENTS_KEYSPACE},
    {'E', EVENTS_KEYEVENT},
    {'m', EVENTS_KEY_MISS},
};

static unsigned classes_of_letter(char letter) {
    for (size_t i = 0; i < COUNT_OF(event_letters); i++)
        if (event_letters[i].letter == letter)
            return event_letters[i].classes;
    return 0;
}

static bool parse_events(const struct setting *setting, struct settings *settings, struct bytes text,
                         struct buffer *why) {
    unsigned all = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned classes = classes_of_letter(text.data[i]);
        if (classes == 0)
            return refuse(why, "Invalid event class character. Use 'Ag$lshzxeKEtmdn'.");
        all |= classes;
    }
    *(unsigned *)setting_field(setting, settings) = all;
    return true;
}

static void format_events(const struct setting *setting, const struct settings *settings,
                          struct buffer *out) {
    unsigned left = *(unsigned *)setting_field(setting, settings);
    for (size_t i = 0; i < COUNT_OF(event_letters); i++) {
        if ((left & event_letters[i].classes) == event_letters[i].classes) {
            buffer_printf(out, "%c", event_letters[i].letter);
            left &= ~event_letters[i].classes;
        }
    }
}

static const char *const class_names[] = {
    [CLIENT_NORMAL] = "normal", [CLIENT_REPLICA] = "slave", [CLIENT_PUBSUB] = "pubsub"};

/* Reads four words: class, hard limit, soft limit and seconds. */
static bool parse_output_limit(struct output_limit *limits, const struct bytes *words, struct buffer *why) {
    struct bytes name = bytes_is_word(words[0], "replica") ? BYTES("slave") : words[0];
    size_t index = 0;
    while (index < CLIENT_CLASS_COUNT && !bytes_is_word(name, class_names[index]))
        index++;
    if (index == CLIENT_CLASS_COUNT)
        return refuse(why, "Invalid client class specified in buffer limit configuration.");

    struct output_limit *limit = &limits[index];
    if (!parse_byte_count(words[1], &limit->hard_bytes) || !parse_byte_count(words[2], &limit->soft_bytes) ||
        !integer_parse(words[3], &limit->soft_seconds) || limit->soft_seconds < 0 ||
        limit->soft_seconds > INT32_MAX)
        return refuse(why, "Error in hard, soft or soft_seconds setting in buffer limit configuration.");
    return true;
}

/* The classes that the text does not name keep their limits. */
static bool parse_output_limits(const struct setting *setting, struct settings *settings, struct bytes text,
                                struct buffer *why) {
    struct output_limit limits[CLIENT_CLASS_COUNT];
    memcpy(limits, setting_field(setting, settings), sizeof limits);
    struct word_list list;
    bool parsed = (word_list_split(&list, text) && list.count % 4 == 0) ||
                  refuse(why, "Wrong number of arguments in buffer limit configuration.");
    for (size_t i = 0; parsed && i < list.count; i += 4)
        parsed = parse_output_limit(limits, &list.words[i], why);
    if (parsed)
        memcpy(setting_field(setting, settings), limits, sizeof limits);
    word_list_release(&list);
    return parsed;
}

static void format_output_limits(const struct setting *setting, const struct settings *settings,
                                 struct buffer *out) {
    const struct output_limit *limits = setting_field(setting, settings);
    for (size_t i = 0; i < CLIENT_CLASS_COUNT; i++)
        buffer_printf(out, "%s%s %" PRId64 " %" PRId64 " %" PRId64, i > 0 ? " " : "", class_names[i],
                      limits[i].hard_bytes, limits[i].soft_bytes, limits[i].soft_seconds);
}

static bool parse_primary(const struct setting *setting, struct settings *settings, struct bytes text,
                          struct buffer *why) {
    (void)setting;
    struct word_list list;
    bool is_pair = word_list_split(&list, text) && list.count == 2;
    bool is_no_one = is_pair && bytes_is_word(list.words[0], "no") && bytes_is_word(list.words[1], "one");
    bool parsed = true;
    int64_t port;
    if (text.size == 0 || is_no_one)
        settings_set_primary(settings, BYTES(""), 0);
    else if (is_pair && settings_is_host(list.words[0]) && integer_parse(list.words[1], &port) && port >= 0 &&
             port <= UINT16_MAX)
        settings_set_primary(settings, list.words[0], port);
    else
        parsed = refuse(why, "argument must be a host, a space and a port up to 65535, or 'no one'");
    if (is_no_one)
        settings->replicaof.is_no_one = true;
    word_list_release(&list);
    return parsed;
}

static void format_primary(const struct setting *setting, const struct settings *settings,
                           struct buffer *out) {
    const struct primary_address *primary = setting_field(setting, settings);
    if (primary->host[0] == '\0')
        return;
    struct bytes host = bytes_from_text(primary->host);
    word_list_join(out, &host, 1);
    buffer_printf(out, " %" PRId64, primary->port);
}

static bool parse_save_point(struct save_point *point, const struct bytes *words) {
    return integer_parse(words[0], &point->seconds) && point->seconds >= 1 &&
           integer_parse(words[1], &point->changes) && point->changes >= 0;
}

static bool parse_save_points(const struct setting *setting, struct settings *settings, struct bytes text,
                              struct buffer *why) {
    (void)setting;
    struct word_list list;
    bool parsed = word_list_split(&list, text) && list.count % 2 == 0;
    struct save_points save = {.count = list.count / 2};
    for (size_t i = 0; parsed && i < MIN(save.count, MAX_SAVE_POINTS); i++)
        parsed = parse_save_point(&save.points[i], &list.words[2 * i]);
    word_list_release(&list);
    if (!parsed)
        return refuse(why, "Invalid save parameters");
    if (save.count > MAX_SAVE_POINTS)
        return refuse(why, "there may be at most %d save points, not %zu", MAX_SAVE_POINTS, save.count);
    settings->save = save;
    return true;
}

static void format_save_points(const struct setting *setting, const struct settings *settings,
                               struct buffer *out) {
    (void)setting;
    for (size_t i = 0; i < settings->save.count; i++)
        buffer_printf(out, "%s%" PRId64 " %" PRId64, i > 0 ? " " : "", settings->save.points[i].seconds,
                      settings->save.points[i].changes);
}

const struct setting_type acks_type = {.parse = parse_acks, .format = format_acks};
const struct setting_type client_memory_type = {.parse = parse_client_memory, .format = format_client_memory};
const struct setting_type events_type = {.parse = parse_events, .format = format_events};
const struct setting_type host_type = {.parse = parse_host, .format = format_text, .owns_text = true};
const struct setting_type hz_type = {.parse = parse_hz, .format = format_integer};
const struct setting_type mode_type = {.parse = parse_mode, .format = format_mode};
const struct setting_type output_limits_type = {
    .parse = parse_output_limits, .format = format_output_limits, .is_list = true};
const struct setting_type primary_type = {
    .parse = parse_primary, .format = format_primary, .is_list = true, .owns_text = true};
const struct setting_type save_points_type = {
    .parse = parse_save_points, .format = format_save_points, .is_list = true, .adds_up = true};
const struct setting_type threads_type = {.parse = parse_threads, .format = format_integer};
const struct setting_type user_name_type = {
    .parse = parse_user_name, .format = format_text, .owns_text = true};
