/* spreadsearch_family 1: logic levels, first chip in the top bit, zeros at the end. */
#ifndef SPREADSEARCH_PAIRS_H
#define SPREADSEARCH_PAIRS_H

#include <stdint.h>

#define PAIRS_SIZE 4
#define PAIRS_LENGTH 31
#define PAIRS_BYTES 4

/* spreadsearch_record {"prns": "201-202x2", "chip_rate": 2046000.0, "modulation": "boc(1,1)", "provenance": {"command": "spreadsearch generate gold --delays 2,5 --delays 2,3,4,5 --size 4", "seed": "7", "release": "0.3.0"}, "size": 4, "sha256": "7b5b1cbf0a7e69bfd0a0e73ff9420f73a9ebe2fe855e5df60a294bb747fb5107"} */

static const uint8_t pairs_bits[PAIRS_SIZE][PAIRS_BYTES] = {
    { /* PRN 201 */
        0x00, 0x94, 0x9E, 0xAC,
    },
    { /* PRN 201 */
        0x85, 0x3C, 0x71, 0x3E,
    },
    { /* PRN 202 */
        0x47, 0xE8, 0x06, 0xF6,
    },
    { /* PRN 202 */
        0x26, 0x82, 0x3D, 0x12,
    },
};

/* +1 for logic 0 and -1 for logic 1. `code` and `chip` count from 0. */
static inline int pairs_chip(uint32_t code, uint32_t chip)
{
    return 1 - 2 * ((pairs_bits[code][chip >> 3] >> (7 - (chip & 7))) & 1);
}

/* The PRN number of a code. */
static inline uint32_t pairs_prn(uint32_t code)
{
    static const uint32_t prns[PAIRS_SIZE] = {
        201, 201, 202, 202
    };
    return prns[code];
}

#endif
