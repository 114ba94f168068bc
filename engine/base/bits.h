// Arrays of bits, as sys/param.h's isset reads them. Its setbit narrows an int, which -Wconversion refuses.
#pragma once

#include <stdint.h>
#include <sys/param.h>

static inline void bit_set(uint8_t *bits, uint64_t index) { bits[index / 8] |= (uint8_t)(1U << index % 8); }
