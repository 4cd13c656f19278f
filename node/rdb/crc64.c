#include "node/rdb/crc64.h"

/* A CRC is linear, so a byte's remainder is the sum of those of its bits. The last is the polynomial. */
#define TERM(byte, bit, remainder) (((byte) >> (bit)&1) * UINT64_C(remainder))
#define ROW(byte)                                                                                            \
    (TERM(byte, 0, 0x7ad870c830358979) ^ TERM(byte, 1, 0xf5b0e190606b12f2) ^                                 \
     TERM(byte, 2, 0xc038e5739841b68f) ^ TERM(byte, 3, 0xab28ecb46814fe75) ^                                 \
     TERM(byte, 4, 0x7d08ff3b88be6f81) ^ TERM(byte, 5, 0xfa11fe77117cdf02) ^                                 \
     TERM(byte, 6, 0xdf7adabd7a6e2d6f) ^ TERM(byte, 7, 0x95ac9329ac4bc9b5))
#define ROWS_4(byte) ROW(byte), ROW((byte) + 1), ROW((byte) + 2), ROW((byte) + 3)
#define ROWS_16(byte) ROWS_4(byte), ROWS_4((byte) + 4), ROWS_4((byte) + 8), ROWS_4((byte) + 12)
#define ROWS_64(byte) ROWS_16(byte), ROWS_16((byte) + 16), ROWS_16((byte) + 32), ROWS_16((byte) + 48)

static const uint64_t remainders[256] = {ROWS_64(0U), ROWS_64(64U), ROWS_64(128U), ROWS_64(192U)};

uint64_t crc64(struct bytes bytes) {
    uint64_t crc = 0;
    for (size_t i = 0; i < bytes.size; i++)
        crc = remainders[(crc ^ (unsigned char)bytes.data[i]) & 0xff] ^ crc >> 8;
    return crc;
}
