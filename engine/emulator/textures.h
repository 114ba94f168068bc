// Texture objects, and the arithmetic of the texture unit. Its details were measured on an H100.
#pragma once

#include "engine/device/machine.h"

bool texture_open(Task *task, Texture *texture);
void texture_close(const Texture *texture);
// NULL if the handle is of no open texture.
const Texture *texture_find(uint64_t handle);

enum { WEIGHT_BITS = 8, CORNERS = 4, MOST_CHANNELS = 4 };

// A coordinate as a texel's index, which may lie outside, and the weight of the texel after it.
typedef struct {
  int32_t index;
  uint32_t weight;
} TexelPosition;

// `is_between` for filtering and gathering, which use the texels on both sides.
TexelPosition texture_locate(const PlanTexture *texture, uint32_t extent, float coordinate, bool is_between);
// Wraps or clamps the index.
uint32_t texture_confine(const PlanTexture *texture, uint32_t extent, int32_t index);

// These give what a register gets. A stored channel alone, of which integer coordinates give more digits:
uint32_t texture_convert(const PlanTexture *texture, uint32_t stored, bool is_exact);
// And one channel of four texels, in row-major order, weighted.
uint32_t texture_filter(const PlanTexture *texture, const uint32_t stored[CORNERS], uint32_t right,
                        uint32_t below);
