#include "engine/emulator/spread.h"

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

static bool is_left(const Spread *spread, uint64_t block) {
  for (size_t i = 0; i < spread->landmark_count; i++)
    if (spread->landmarks[i] == block) return false;
  return block >= spread->skipped;
}

Spread spread_begin(const uint64_t grid[3], uint64_t skipped) {
  static const double GOLDEN_SECTION = 0.6180339887498949;
  Spread spread = {grid[0] * grid[1] * grid[2], skipped};
  // Each digit says where along an axis: its end, its start, or its middle. Corners come first.
  for (uint64_t places = 2; places <= 3; places++) {
    for (uint64_t digits = 0; digits < places * places * places; digits++) {
      uint64_t block = 0;
      for (uint64_t axis = 3, rest = digits; axis-- > 0; rest /= places)
        block = block * grid[axis] + (uint64_t[]){grid[axis] - 1, 0, grid[axis] / 2}[rest % places];
      if (is_left(&spread, block)) spread.landmarks[spread.landmark_count++] = block;
    }
  }
  spread.stride = (uint64_t)((double)spread.count * GOLDEN_SECTION);
  while (common_divisor(spread.count, spread.stride) != 1) spread.stride++;
  return spread;
}

bool spread_next(Spread *spread, uint64_t *block) {
  if (spread->landmarks_given < spread->landmark_count)
    return *block = spread->landmarks[spread->landmarks_given++], true;
  while (spread->steps < spread->count) {
    spread->steps++;
    *block = spread->at = (spread->at + spread->stride) % spread->count;
    if (is_left(spread, *block)) return true;
  }
  return false;
}
