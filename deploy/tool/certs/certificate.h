/* X.509 certificates in memory. Knows nothing of files. */
#pragma once

#include <stdbool.h>

#include <openssl/x509.h>

enum certificate_role { ROLE_AUTHORITY, ROLE_NODE, ROLE_CLIENT, ROLE_COUNT };

/* Owns both parts. Either may be NULL. */
struct identity {
    X509 *certificate;
    EVP_PKEY *key;
};

/* In both functions, hosts is a list that ends with NULL. */

/* Gives the identity a certificate, and a key if it has none. An authority is its own issuer. A node's
 * certificate names the loopback addresses and the hosts. On failure the cause is in OpenSSL's error queue.
 */
bool certificate_issue(struct identity *subject, enum certificate_role role, const struct identity *issuer,
                       char *const *hosts);
/* The first of the hosts that the certificate does not name, or NULL. */
const char *certificate_missing_host(X509 *certificate, char *const *hosts);

/* Why somebody who trusts the authority would refuse the certificate today, or NULL. The text is static. */
const char *certificate_fault(X509 *certificate, X509 *authority);
/* Whether it is an IP address or a host name, which may start with "*.". */
bool certificate_can_name(const char *host);
