#include "engine/device/laps.h"

#include <math.h>

enum { FEWEST_SURE_ROUNDS = 8, FEWEST_ROUNDS = 3 };

static const double SLOW_PACE = 1.05;
// Where its code happens to lie can cost a kernel this much in every run, which no number of runs averages
// out.
static const double LEAST_SHARE = 0.01, LEAST_US = 0.1;
static const double PLAIN_GAP = 1.5, SETTLED_SHARE = 0.01;

static double pace_of(const Round *round) {
  return fmax(round->laps[ENTRANT_OWN].pace_us, round->laps[ENTRANT_RIVAL].pace_us);
}

static Rounds at_full_clock(Arena *arena, Rounds rounds) {
  double best = INFINITY;
  Rounds kept = {0};
  FOR_EACH (round, rounds) best = fmin(best, pace_of(round));
  FOR_EACH (round, rounds)
    if (pace_of(round) <= SLOW_PACE * best) LIST_PUSH(arena, &kept, *round);
  return kept;
}

static Standing standing_of(const Result *result, double margin) {
  if (result->kept < FEWEST_ROUNDS) return STANDING_INCONCLUSIVE;
  bool is_sure = result->kept >= FEWEST_SURE_ROUNDS;
  double gap = is_sure ? 1 + margin : PLAIN_GAP, near = 1 + 2 * margin;
  return result->low > gap                                          ? STANDING_FASTER
         : result->high < 1 / gap                                   ? STANDING_SLOWER
         : is_sure && result->high < near && result->low > 1 / near ? STANDING_SAME
                                                                    : STANDING_INCONCLUSIVE;
}

static void compare(Arena *arena, Samples ratios, double margin, Result *result) {
  Quantiles ratio = quantiles_of(arena, ratios);
  result->speedup = result->times[ENTRANT_RIVAL].median / result->times[ENTRANT_OWN].median;
  result->low = fmin(ratio.low, result->speedup), result->high = fmax(ratio.high, result->speedup);
  result->confidence = ratio.confidence, result->standing = standing_of(result, margin);
  // A large gain need not be known as closely as a small one.
  double allowed = fmax(2 * margin, fmin(0.05, fabs(log(result->speedup)) / 4));
  result->is_settled = result->standing && log(result->high / result->low) <= allowed;
}

Result result_of(Arena *arena, Rounds rounds) {
  Rounds kept = at_full_clock(arena, rounds);
  Result result = {.is_throttled = 2 * kept.count < rounds.count};
  if (result.is_throttled) kept = rounds;
  result.kept = kept.count, result.dropped = rounds.count - kept.count;
  Samples times[ENTRANT_COUNT] = {0}, ratios = {0};
  FOR_EACH (round, kept) {
    for (Entrant each = 0; each < ENTRANT_COUNT; each++) LIST_PUSH(arena, &times[each], round->laps[each].us);
    LIST_PUSH(arena, &ratios, round->laps[ENTRANT_RIVAL].us / round->laps[ENTRANT_OWN].us);
  }
  for (Entrant each = 0; each < ENTRANT_COUNT; each++) result.times[each] = quantiles_of(arena, times[each]);
  const Quantiles *own = &result.times[ENTRANT_OWN];
  result.is_settled = own->high - own->low <= fmax(SETTLED_SHARE * own->median, LEAST_US);
  if (result.times[ENTRANT_RIVAL].median)
    compare(arena, ratios, fmax(LEAST_SHARE, LEAST_US / own->median), &result);
  result.is_settled &= result.kept >= FEWEST_SURE_ROUNDS;
  return result;
}

const char *standing_name(Standing standing) {
  static const char *const names[] = {"inconclusive", "faster", "slower", "same"};
  return names[standing];
}
