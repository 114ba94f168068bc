#include "agents/analyzer/bottleneck.h"

#include "agents/analyzer/stalls.h"

// Nsight Compute draws the same line: below it, no unit is the limit.
static const double SATURATED_PERCENT = 60;
static const double FEW_WARPS_PERCENT = 30, SYNCHRONIZING_SHARE = 0.3;

typedef struct {
  Counter counter;
  const char *name;
} NamedCounter;

static UnitLoad busiest(const Counters *counters, const NamedCounter *units, size_t count) {
  UnitLoad load = {units->name, 0};
  for (const NamedCounter *unit = units; unit < units + count; unit++)
    if (counters->values[unit->counter] > load.percent)
      load = (UnitLoad){unit->name, counters->values[unit->counter]};
  return load;
}

double contended_atomics_percent(const Counters *counters) {
  // Measured on an H100: atomics on one address keep their unit busy one cycle in three.
  static const double CYCLES_PER_ATOMIC = 3;
  double busy = counters->values[COUNTER_L2_ATOMICS_BUSY];
  // Atomics that are spread over many addresses load all of L2 alike.
  return busy > 4 * counters->values[COUNTER_L2_BUSY] ? fmin(100, CYCLES_PER_ATOMIC * busy) : 0;
}

UnitLoad busiest_memory_unit(const Counters *counters) {
  static const NamedCounter units[] = {{COUNTER_DRAM_BUSY, "DRAM"},
                                       {COUNTER_L2_BUSY, "L2"},
                                       {COUNTER_L2_TAGS_BUSY, "L2"},
                                       {COUNTER_L2_ATOMICS_BUSY, "an L2 atomic unit"},
                                       {COUNTER_L1_BUSY, "L1 and shared memory"},
                                       {COUNTER_LSU_BUSY, "the load and store pipe"}};
  UnitLoad load = busiest(counters, units, COUNT_OF(units));
  double contended = contended_atomics_percent(counters);
  return contended > load.percent ? (UnitLoad){"one address's atomics", contended} : load;
}

UnitLoad busiest_compute_unit(const Counters *counters) {
  static const NamedCounter units[] = {
      {COUNTER_ISSUE_BUSY, "instruction issue"}, {COUNTER_FMA_BUSY, "the FP32 pipe"},
      {COUNTER_ALU_BUSY, "the integer pipe"},    {COUNTER_FP64_BUSY, "the FP64 pipe"},
      {COUNTER_TENSOR_BUSY, "the tensor cores"}, {COUNTER_SPECIAL_BUSY, "the special-function pipe"}};
  return busiest(counters, units, COUNT_OF(units));
}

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
  const double *values = profile->counters->values;
  UnitLoad memory = busiest_memory_unit(profile->counters), compute = busiest_compute_unit(profile->counters);
  UnitLoad top = memory.percent >= compute.percent ? memory : compute;
  const char *load = str_printf(arena, "%s at %.0f%% of peak", top.name, top.percent);
  double warps = values[COUNTER_OCCUPANCY] * values[COUNTER_SM_BUSY] / 100, share;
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
