#include "node/server/insight/secrets.h"

static bool names_secret_setting(struct bytes word) {
    static const char *const names[] = {"requirepass",       "masterauth",
                                        "primaryauth",       "masteruser",
                                        "tls-key-file-pass", "tls-client-key-file-pass",
                                        "primaryuser",       "user"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_is_word(word, names[i]))
            return true;
    return false;
}

static bool is_secret(const struct call *call, size_t index) {
    const char *name = call->command->name;
    if (index == 0)
        return false;
    if (strcmp(name, "auth") == 0)
        return true;
    if (index == 1)
        return false;
    if (strcmp(name, "hello") == 0)
        return index > 2 || !bytes_is_word(call->argv[index], "auth");
    if (strcmp(name, "config|set") == 0)
        return names_secret_setting(call->argv[index - 1]);
    return strcmp(name, "acl|setuser") == 0 || strcmp(name, "acl|getuser") == 0 ||
           strcmp(name, "acl|deluser") == 0 || strcmp(name, "acl|dryrun") == 0;
}

struct bytes shown_argument(const struct call *call, size_t index) {
    return is_secret(call, index) ? BYTES("(redacted)") : call->argv[index];
}
