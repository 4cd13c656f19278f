/* OpenSSL's errors in an operator's words. Both read the thread's error queue and leave it as it is. */
#pragma once

#include <openssl/types.h>
#include <stddef.h>

/* Why a certificate or key file did not load. The text is static. */
const char *tls_explain_file(void);
/* Why a connection failed. peer_name is the name that was dialled, or NULL. */
void tls_explain_connection(const SSL *ssl, const char *peer_name, char *text, size_t text_size);
