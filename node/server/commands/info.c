/* INFO: which sections a client gets. */
#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/report/info_text.h"

static bool is_wanted(const struct call *call, const struct report_section *section) {
    bool is_default = strcmp(section->name, "commandstats") != 0;
    for (size_t i = 1; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        if (bytes_is_word(word, section->name) || (is_default && bytes_is_word(word, "default")) ||
            bytes_is_word(word, "all") || bytes_is_word(word, "everything"))
            return true;
    }
    return is_default && call->argc == 1;
}

static void command_info(struct call *call) {
    struct buffer text = {0};
    for (const struct report_section *section = report_sections; section->name != NULL; section++)
        if (is_wanted(call, section))
            info_text_add(&text, section, call->client->server, call->keyspace->now_ms);
    reply_verbatim(call->reply, buffer_bytes(&text));
    buffer_release(&text);
}

static const struct command commands[] = {
    {"info", command_info, -1, ANY_STATE_FLAGS | COMMAND_EXCLUSIVE, CLASS_DANGEROUS, NO_KEYS, "[section ...]",
     "Reports the node's state and counters."},
};

const struct command_family info_commands = COMMAND_FAMILY("server", commands);
