#include "deploy/tool/access.h"

#include <stdlib.h>
#include <string.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "deploy/tool/complain.h"
#include "replication/tls_sharing.h"

bool access_take_option(struct access *access, int letter, const char *value) {
    switch (letter) {
    case ACCESS_USER:
        access->user = value;
        return true;
    case ACCESS_PASSWORD:
        access->password = value;
        return true;
    case ACCESS_CACERT:
        access->authority_file = value;
        break;
    case ACCESS_CERT:
        access->certificate_file = value;
        break;
    case ACCESS_KEY:
        access->key_file = value;
        break;
    case ACCESS_TLS_NAME:
        access->tls_name = value;
        break;
    case ACCESS_TLS:
        break;
    default:
        return false;
    }
    access->uses_tls = true;
    return true;
}

const char *access_tls_failure(void) {
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return reason != NULL ? reason : "the connection was closed";
}

static bool refuse_file(const char *file) {
    return complain("could not use %s: %s", file, access_tls_failure());
}

static bool prepare_tls(struct access *access) {
    SSL_CTX *tls = access->tls = SSL_CTX_new(TLS_client_method());
    if (tls == NULL || (access->authority_file == NULL && !SSL_CTX_set_default_verify_paths(tls)))
        return complain("could not set up TLS: %s", access_tls_failure());
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    if (access->authority_file != NULL && !SSL_CTX_load_verify_file(tls, access->authority_file))
        return refuse_file(access->authority_file);
    if (access->certificate_file == NULL)
        return true;
    if (!SSL_CTX_use_certificate_chain_file(tls, access->certificate_file))
        return refuse_file(access->certificate_file);
    return SSL_CTX_use_PrivateKey_file(tls, access->key_file, SSL_FILETYPE_PEM) ||
           refuse_file(access->key_file);
}

bool access_prepare(struct access *access) {
    if (access->password == NULL)
        access->password = getenv("LAPSE_PASSWORD");
    if (access->user != NULL && access->password == NULL)
        return complain("--user needs --password, or LAPSE_PASSWORD");
    if ((access->certificate_file == NULL) != (access->key_file == NULL))
        return complain("--cert and --key go together");
    if (!access->uses_tls)
        return true;
    if (!prepare_tls(access))
        return false;
    tls_prepare_to_share(access->tls);
    return true;
}

void access_release(struct access *access) {
    SSL_CTX_free(access->tls);
    access->tls = NULL;
}
