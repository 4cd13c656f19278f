/* How the tool gets into a server: its password and TLS options, the same for every subcommand. */
#pragma once

#include <getopt.h>
#include <stdbool.h>

#include <openssl/types.h>

struct access {
    const char *user, *password; /* NULL for none. */
    const char *authority_file, *certificate_file, *key_file, *tls_name;
    bool uses_tls;
    SSL_CTX *tls; /* Owned. Made by access_prepare(). */
};

enum {
    ACCESS_USER = 256,
    ACCESS_PASSWORD,
    ACCESS_TLS,
    ACCESS_CACERT,
    ACCESS_CERT,
    ACCESS_KEY,
    ACCESS_TLS_NAME
};

/* Rows for a table of getopt_long(), and lines for --help. */
// clang-format off
#define ACCESS_OPTIONS                                                                                      \
    {"user", required_argument, NULL, ACCESS_USER}, {"password", required_argument, NULL, ACCESS_PASSWORD}, \
    {"tls", no_argument, NULL, ACCESS_TLS}, {"cacert", required_argument, NULL, ACCESS_CACERT},             \
    {"cert", required_argument, NULL, ACCESS_CERT}, {"key", required_argument, NULL, ACCESS_KEY},           \
    {"tls-name", required_argument, NULL, ACCESS_TLS_NAME}
// clang-format on
#define ACCESS_HELP                                                                                          \
    "  --password TEXT           or set LAPSE_PASSWORD, which other users cannot see\n"                      \
    "  --user NAME               an ACL user\n"                                                              \
    "  --tls                     use TLS; each of the next options implies it\n"                             \
    "  --cacert FILE             the authority to trust, in place of the system's\n"                         \
    "  --cert FILE --key FILE    a client certificate\n"                                                     \
    "  --tls-name NAME           what certificates must name, in place of the host dialled\n"

/* Returns false if the letter is not one of ACCESS_OPTIONS. Borrows the value. */
bool access_take_option(struct access *access, int letter, const char *value);
/* After the last option: reads the environment and the TLS files, or complains. */
bool access_prepare(struct access *access);
void access_release(struct access *access);
/* Why the last call to OpenSSL on this thread failed. */
const char *access_tls_failure(void);
