// What is done to a function once its instructions are decoded, in this order.
#pragma once

#include "engine/emulator/decode/decoder.h"

// Replaces registers that only ever hold a constant or a copy, and drops results of atomics that nothing
// reads.
void simplify(Decoder *decoder);
// Adds to the image what the function's stores and atomics can reach.
void find_reach(Decoder *decoder);

typedef LIST(int) BlockOrder;

// The reachable blocks, each after all that lead to it, apart from the jump back that ends each loop.
BlockOrder order_blocks(Decoder *decoder);
// Gives registers and constants their rows, and fills in the function.
void lay_out(Decoder *decoder, BlockOrder order);

// An operation that has been dropped.
static inline bool is_dropped(const Op *op) { return !op->run && !op->control; }
