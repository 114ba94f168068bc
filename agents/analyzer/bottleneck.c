#include "agents/analyzer/bottleneck.h"

#include "agents/analyzer/stalls.h"

// Nsight Compute draws the same line: below it, no unit is the limit.
static const double SATURATED_PERCENT = 60;
static const double FEW_WARPS_PERCENT = 30, SYNCHRONIZING_SHARE = 0.3;

static const char *commonest_stall(const Profile *profile, double *share) {
  const char *commonest = NULL;
  *share = 0;
  FOR_EACH (line, profile->lines) {
    FOR_EACH (stall, line->reasons) {
      double total = stalls_share(profile, NULL, stall->reason);
      if (total > *share) *share = total, commonest = stall->reason;
    }
  }
  return commonest;
}

void judge_bottleneck(Arena *arena, Profile *profile) {
  UnitLoad memory = busiest_memory_unit(profile->loads), compute = busiest_compute_unit(profile->loads);
  UnitLoad top = memory.percent >= compute.percent ? memory : compute;
  const char *load = str_printf(arena, "%s at %.0f%% of peak", top.name, top.percent);
  double warps = profile->loads->warps, share;
  double synchronizing = stalls_share(profile, NULL, "barrier membar sleeping");
  const char *stall = commonest_stall(profile, &share), *detail = NULL;
  if (top.percent >= SATURATED_PERCENT) {
    profile->bottleneck = memory.percent >= compute.percent ? BOTTLENECK_MEMORY : BOTTLENECK_COMPUTE;
    profile->bottleneck_reason = load;
    return;
  }
  if (warps < FEW_WARPS_PERCENT) {
    profile->bottleneck = BOTTLENECK_OCCUPANCY;
    detail = str_printf(arena, "only %.2g%% of the GPU's warp slots are filled", warps);
  } else if (synchronizing >= SYNCHRONIZING_SHARE) {
    profile->bottleneck = BOTTLENECK_SYNCHRONIZATION;
    detail =
        str_printf(arena, "warps spend %.0f%% of their time at barriers and fences", 100 * synchronizing);
  } else {
    profile->bottleneck = BOTTLENECK_LATENCY;
    detail = stall ? str_printf(arena, "warps spend %.0f%% of their time waiting for %s", 100 * share,
                                stall_meaning(stall))
                   : "warps mostly wait";
  }
  profile->bottleneck_reason = str_printf(arena, "%s, and the busiest unit is only %s", detail, load);
}
