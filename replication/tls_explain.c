#include "replication/tls_explain.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>

#define SAME_AUTHORITY_HINT                                                                                  \
    "(hint: both ends need certificates from an authority in the other's tls-ca-cert-file)"
#define BOTH_USES_HINT                                                                                       \
    "(hint: a node's certificate needs the extended key usages serverAuth and clientAuth, a client's "       \
    "clientAuth)"

static const char *first_reason(void) {
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return reason != NULL ? reason : "unknown error";
}

const char *tls_explain_file(void) {
    return ERR_SYSTEM_ERROR(ERR_peek_error()) || ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL
               ? first_reason()
               : "it is damaged, or not the right kind of PEM file";
}

static const char *certificate_hint(long verdict) {
    switch (verdict) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "(hint: renew it, or correct this machine's date)";
    case X509_V_ERR_INVALID_PURPOSE:
        return BOTH_USES_HINT;
    default:
        return SAME_AUTHORITY_HINT;
    }
}

static const char *certificate_fault(long verdict) {
    switch (verdict) {
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
        return "it comes from an unknown authority";
    case X509_V_ERR_INVALID_PURPOSE:
        return "it is not valid for this use";
    default:
        return X509_verify_cert_error_string(verdict);
    }
}

static const char *protocol_fault(int reason) {
    switch (reason) {
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
        return "the other end rejected our certificate: it comes from an unknown "
               "authority " SAME_AUTHORITY_HINT;
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        return "the other end rejected our certificate: it has expired (hint: renew tls-cert-file, "
               "or correct the other machine's date)";
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
        return "the other end rejected our certificate: it is not valid for this use " BOTH_USES_HINT;
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
        return "the other end rejected our certificate (hint: it must be valid now and name the host that "
               "was dialled; the other end's log says more)";
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
        return "the other end showed no certificate (hint: give it one; only clients can be excused, with "
               "tls-auth-clients no)";
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
    case SSL_R_HTTP_REQUEST:
    case SSL_R_UNKNOWN_PROTOCOL:
        return "the other end does not speak TLS (hint: check the port, that it has certificates, and that "
               "it is below its maxclients)";
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
        return "the other end's TLS is too old (hint: nodes need TLS 1.3, and clients 1.2)";
    default:
        return NULL;
    }
}

void tls_explain_connection(const SSL *ssl, const char *peer_name, char *text, size_t text_size) {
    long verdict = SSL_get_verify_result(ssl);
    unsigned long error = ERR_peek_error();
    /* Each of OpenSSL's libraries numbers its reasons by itself. */
    const char *fault = ERR_GET_LIB(error) == ERR_LIB_SSL ? protocol_fault(ERR_GET_REASON(error)) : NULL;
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
        snprintf(text, text_size,
                 "the other end's certificate does not name \"%s\" (hint: issue one that does, or set "
                 "tls-peer-name to a name that it has)",
                 peer_name);
    else if (verdict != X509_V_OK)
        snprintf(text, text_size, "the other end's certificate was rejected: %s %s",
                 certificate_fault(verdict), certificate_hint(verdict));
    else if (fault != NULL)
        snprintf(text, text_size, "%s", fault);
    else
        snprintf(text, text_size, "TLS failed: %s", first_reason());
}
