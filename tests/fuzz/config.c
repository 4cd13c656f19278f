/* The input is parts:
 *
 *   f  the configuration file
 *   i  "other.conf", which that may include
 *   s  the arguments of a CONFIG SET, as the words of a line
 *
 * The files are loaded, the settings changed, and then CONFIG REWRITE must save them as they are. */
#include <assert.h>
#include <stdlib.h>

#include "node/config/checks.h"
#include "node/config/running.h"
#include "node/config/text_file.h"
#include "node/config/word_list.h"
#include "replication/wire.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/scratch.h"
#include "tests/fuzz/targets.h"

#define MAIN_NAME "lapse.conf"

/* Only the files that the input has made may be read. */
static bool includes_from_elsewhere(struct bytes text) {
    bool does = false;
    while (!does && text.size > 0) {
        struct word_list list;
        does = word_list_split(&list, text_take_line(&text).content) && list.count == 2 &&
               bytes_is_word(list.words[0], "include") &&
               memchr(list.words[1].data, '/', list.words[1].size) != NULL;
        word_list_release(&list);
    }
    return does;
}

/* Makes the settings whatever the result. */
static bool load(struct settings *settings) {
    settings_init(settings);
    free(settings->file);
    settings->file = absolute_path(BYTES(MAIN_NAME));
    struct loader loader;
    loader_init(&loader, settings);
    bool is_loaded = loader_read_file(&loader, MAIN_NAME) && check_loaded_settings(&loader);
    assert(is_loaded == (loader.error.size == 0));
    loader_release(&loader);
    return is_loaded;
}

/* The caller owns the result. */
static struct buffer describe(const struct settings *settings) {
    struct buffer all = {0}, room = {0};
    for (size_t i = 0; i < setting_count(); i++)
        if (setting_at(i)->kind != SETTING_REFUSED)
            buffer_append_sized(&all, setting_value(setting_at(i), settings, &room));
    buffer_release(&room);
    return all;
}

/* Releases the description. */
static void assert_described(const struct settings *settings, struct buffer description) {
    struct buffer now = describe(settings);
    assert(bytes_equal(buffer_bytes(&now), buffer_bytes(&description)));
    buffer_release(&now);
    buffer_release(&description);
}

/* A node takes these only once it has read all three files, and the input cannot make certificates. */
static bool names_certificates(const struct word_list *list) {
    for (size_t i = 0; i < list->count; i += 2)
        if (bytes_is_word(list->words[i], "tls-cert-file") || bytes_is_word(list->words[i], "tls-key-file") ||
            bytes_is_word(list->words[i], "tls-ca-cert-file"))
            return true;
    return false;
}

static void change(struct settings *settings, struct bytes line) {
    struct word_list list;
    if (word_list_split(&list, line) && list.count >= 2 && !names_certificates(&list)) {
        struct buffer before = describe(settings), why = {0};
        if (settings_change(settings, list.words, list.count / 2, &why))
            buffer_release(&before);
        else
            assert_described(settings, before);
        buffer_release(&why);
    }
    word_list_release(&list);
}

static void check_rewrite(const struct settings *settings) {
    struct buffer why = {0};
    bool is_rewritten = settings_rewrite(settings, &why);
    assert(is_rewritten);
    struct settings saved;
    bool is_loaded = load(&saved);
    assert(is_loaded);
    assert_described(&saved, describe(settings));
    settings_release(&saved);
}

/* Peers are told of these, and the state file keeps them. */
static void check_hosts(const struct settings *settings) {
    struct address address;
    assert(wire_take_address(settings->replicaof.host, 0, &address));
    assert(wire_take_address(settings->replica_announce_ip, 0, &address));
}

int fuzz_config(const char *data, size_t size) {
    struct scratch scratch = scratch_enter();
    struct part part;
    for (struct bytes input = {data, size}; input_take_part(&input, &part);)
        if ((part.letter == 'f' || part.letter == 'i') && !includes_from_elsewhere(part.body))
            scratch_write(part.letter == 'f' ? MAIN_NAME : "other.conf", part.body);
    struct settings settings;
    if (load(&settings)) {
        for (struct bytes input = {data, size}; input_take_part(&input, &part);)
            if (part.letter == 's')
                change(&settings, part.body);
        check_hosts(&settings);
        check_rewrite(&settings);
    }
    settings_release(&settings);
    scratch_leave(&scratch);
    return 0;
}
