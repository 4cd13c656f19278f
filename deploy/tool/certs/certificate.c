#include "deploy/tool/certs/certificate.h"

#include <arpa/inet.h>
#include <assert.h>

#include <openssl/x509v3.h>

#include "node/base/buffer.h"

enum {
    BACKDATED_DAYS = 30, /* So that a machine whose clock is behind accepts a new certificate. */
    VALID_DAYS = 3650,
    SERIAL_BITS = 127,
    HOST_MAX_BYTES = 253,
    LABEL_MAX_BYTES = 63,
};

static const struct profile {
    const char *common_name, *constraints, *key_usage, *purposes;
} profiles[ROLE_COUNT] = {
    [ROLE_AUTHORITY] = {"lapse authority", "critical,CA:TRUE,pathlen:0", "critical,keyCertSign,cRLSign",
                        NULL},
    [ROLE_NODE] = {"lapse node", "critical,CA:FALSE", "critical,digitalSignature", "serverAuth,clientAuth"},
    [ROLE_CLIENT] = {"lapse client", "critical,CA:FALSE", "critical,digitalSignature", "clientAuth"},
};

static bool is_address(const char *host) {
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

static bool is_host_name(const char *host) {
    if (strlen(host) > HOST_MAX_BYTES)
        return false;
    const char *label = strncmp(host, "*.", 2) == 0 ? host + 2 : host;
    for (;;) {
        size_t size = strspn(label, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
        if (size == 0 || size > LABEL_MAX_BYTES || label[0] == '-')
            return false;
        if (label[size] != '.') /* A name that ends in a number is a mistyped address. */
            return label[size] == '\0' && strspn(label, "0123456789") < size;
        label += size + 1;
    }
}

bool certificate_can_name(const char *host) {
    return is_address(host) || is_host_name(host);
}

const char *certificate_missing_host(X509 *certificate, char *const *hosts) {
    for (; *hosts != NULL; hosts++) {
        int match = is_address(*hosts) ? X509_check_ip_asc(certificate, *hosts, 0)
                                       : X509_check_host(certificate, *hosts, 0, 0, NULL);
        if (match != 1)
            return *hosts;
    }
    return NULL;
}

const char *certificate_fault(X509 *certificate, X509 *authority) {
    X509_STORE *trusted = X509_STORE_new();
    X509_STORE_CTX *check = X509_STORE_CTX_new();
    int fault = X509_V_ERR_OUT_OF_MEM;
    if (trusted != NULL && check != NULL && X509_STORE_add_cert(trusted, authority) &&
        X509_STORE_CTX_init(check, trusted, certificate, NULL))
        fault = X509_verify_cert(check) == 1 ? X509_V_OK : X509_STORE_CTX_get_error(check);
    X509_STORE_CTX_free(check);
    X509_STORE_free(trusted);
    return fault == X509_V_OK ? NULL : X509_verify_cert_error_string(fault);
}

static bool set_random_serial(X509 *certificate) {
    BIGNUM *serial = BN_new();
    bool is_set = serial != NULL && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                  BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) != NULL;
    BN_free(serial);
    return is_set;
}

static bool set_fields(X509 *certificate, const struct profile *profile, EVP_PKEY *key, X509 *issuer) {
    return X509_set_version(certificate, X509_VERSION_3) && set_random_serial(certificate) &&
           X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_ASC,
                                      (const unsigned char *)profile->common_name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), -BACKDATED_DAYS, 0, NULL) != NULL &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) != NULL &&
           X509_set_pubkey(certificate, key);
}

/* The value is in the syntax of x509v3_config(5). NULL adds nothing. */
static bool extend(X509 *certificate, X509 *issuer, int kind, const char *value) {
    if (value == NULL)
        return true;
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, &context, kind, value);
    bool is_added = extension != NULL && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return is_added;
}

static bool add_profile(X509 *certificate, X509 *issuer, const struct profile *profile) {
    return extend(certificate, issuer, NID_basic_constraints, profile->constraints) &&
           extend(certificate, issuer, NID_key_usage, profile->key_usage) &&
           extend(certificate, issuer, NID_ext_key_usage, profile->purposes) &&
           extend(certificate, issuer, NID_subject_key_identifier, "hash") &&
           extend(certificate, issuer, NID_authority_key_identifier, "keyid:always");
}

static bool add_hosts(X509 *certificate, X509 *issuer, char *const *hosts) {
    struct buffer names = {0};
    buffer_printf(&names, "DNS:localhost,IP:127.0.0.1,IP:::1");
    for (; *hosts != NULL; hosts++) {
        assert(certificate_can_name(*hosts));
        buffer_printf(&names, ",%s:%s", is_address(*hosts) ? "IP" : "DNS", *hosts);
    }
    bool is_added = extend(certificate, issuer, NID_subject_alt_name, names.data);
    buffer_release(&names);
    return is_added;
}

bool certificate_issue(struct identity *subject, enum certificate_role role, const struct identity *issuer,
                       char *const *hosts) {
    assert(subject->certificate == NULL);
    if (subject->key == NULL)
        subject->key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *certificate = subject->certificate = X509_new();
    return subject->key != NULL && certificate != NULL &&
           set_fields(certificate, &profiles[role], subject->key, issuer->certificate) &&
           add_profile(certificate, issuer->certificate, &profiles[role]) &&
           (role != ROLE_NODE || add_hosts(certificate, issuer->certificate, hosts)) &&
           X509_sign(certificate, issuer->key, EVP_sha256()) > 0;
}
