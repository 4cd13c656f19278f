#pragma once

#include <openssl/types.h>

/* Call once a context has its certificates, and before several threads make connections from it. */
void tls_prepare_to_share(SSL_CTX *context);
