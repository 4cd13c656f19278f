#include "node/scripting/sha1.h"

#include <openssl/sha.h>

struct sha1 sha1_of(struct bytes bytes) {
    static const char digits[] = "0123456789abcdef";
    unsigned char sum[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)bytes.data, bytes.size, sum);
    struct sha1 digest = {0};
    for (size_t i = 0; i < sizeof sum; i++) {
        digest.text[2 * i] = digits[sum[i] >> 4];
        digest.text[2 * i + 1] = digits[sum[i] & 0xf];
    }
    return digest;
}
