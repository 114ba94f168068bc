#include "agents/optimizer/space.h"

#include <math.h>
#include <sys/param.h>

static const uint64_t MOST_CONFIGURATIONS = 1ULL << 48;

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

bool space_open(Task *task, Dimensions dimensions, Space *space) {
  *space = (Space){task->arena, dimensions, 1};
  if (!dimensions.count)
    return FAIL(
        task,
        "send `space`, with the values to try for each name: {\"TILE\": [8, 16, 32], \"UNROLL\": [1, 4]}");
  FOR_EACH (dimension, dimensions) {
    if (!dimension->values.count) return FAIL(task, "`space` has no value for %s", dimension->name);
    if (dimension->values.count > MOST_CONFIGURATIONS / space->size)
      return FAIL(task, "`space` has over 2^48 configurations");
    space->size *= dimension->values.count;
  }
  // Steps of the golden ratio leave the most even gaps.
  space->stride = (uint64_t)((double)space->size * (sqrt(5) - 1) / 2) + 1;
  while (common_divisor(space->size, space->stride) != 1) space->stride++;
  return true;
}

Settings space_settings(const Space *space, uint64_t index) {
  Settings settings = {0};
  FOR_EACH (dimension, space->dimensions) {
    LIST_PUSH(space->arena, &settings,
              {dimension->name, dimension->values.items[index % dimension->values.count]});
    index /= dimension->values.count;
  }
  return settings;
}

static bool take(Space *space, uint64_t wanted, uint64_t *index) {
  FOR_EACH (taken, space->taken)
    if (*taken == wanted) return false;
  LIST_PUSH(space->arena, &space->taken, *index = wanted);
  return true;
}

bool space_take_spread(Space *space, uint64_t *index) {
  while (space->steps < space->size)
    if (take(space, (uint64_t)((unsigned __int128)space->steps++ * space->stride % space->size), index))
      return true;
  return false;
}

bool space_take_neighbour(Space *space, uint64_t centre, uint64_t *index) {
  size_t longest = 0;
  FOR_EACH (dimension, space->dimensions) longest = MAX(longest, dimension->values.count);
  for (uint64_t distance = 1; distance < longest; distance++) {
    uint64_t unit = 1;
    FOR_EACH (dimension, space->dimensions) {
      uint64_t count = dimension->values.count, place = centre / unit % count;
      if ((place + distance < count && take(space, centre + distance * unit, index)) ||
          (place >= distance && take(space, centre - distance * unit, index)))
        return true;
      unit *= count;
    }
  }
  return false;
}
