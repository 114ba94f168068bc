// How many blocks of a kernel fit on one SM.
#pragma once

#include "engine/arch/arch.h"

typedef struct {
  int threads, registers, barriers;
  size_t static_shared_bytes, dynamic_shared_bytes;
} BlockNeeds;

typedef enum {
  LIMIT_WARPS,
  LIMIT_BLOCKS,
  LIMIT_REGISTERS,
  LIMIT_SHARED_MEMORY,
  LIMIT_BARRIERS
} OccupancyLimit;

typedef struct {
  int blocks;      // 0 if the block cannot launch; -1 if the architecture is not known.
  double fraction; // Of the SM's warps.
  OccupancyLimit limit;
} Occupancy;

Occupancy occupancy_of(int capability, BlockNeeds needs);
const char *occupancy_limit_name(OccupancyLimit limit);
