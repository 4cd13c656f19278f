#include "replication/tls_sharing.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "replication/allocate.h"

/* OpenSSL decodes a certificate's extensions on first use, and publishes them in a way that ThreadSanitizer
 * cannot see. Done here, it comes before any other thread. */
void tls_prepare_to_share(SSL_CTX *context) {
    STACK_OF(X509) *authorities = allocated(X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(context)));
    for (int i = 0; i < sk_X509_num(authorities); i++)
        X509_check_purpose(sk_X509_value(authorities, i), -1, 0);
    sk_X509_pop_free(authorities, X509_free);
    if (SSL_CTX_get0_certificate(context) != NULL)
        X509_check_purpose(SSL_CTX_get0_certificate(context), -1, 0);
}
