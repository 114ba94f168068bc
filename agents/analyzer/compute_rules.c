// Findings on a kernel's arithmetic, and on how its blocks fill the GPU.
#include "agents/analyzer/rules.h"
#include "agents/analyzer/stalls.h"
#include "agents/analyzer/work.h"

#include <inttypes.h>
#include <sys/param.h>

static const char TIME_PROOF[] = "the time, in cuda_profile";

// The line that has most of the figure at that offset in Work; the kernel's own if none has any.
static const Work *line_with_most(const Study *study, size_t figure) {
  const Work *best = &study->work;
  double most = 0;
  FOR_EACH (line, study->line_work) {
    double own = *(const double *)((const char *)line + figure);
    if (own > most) most = own, best = line;
  }
  return best;
}

static double compute_percent(const Inquiry *inquiry) {
  return busiest_compute_unit(&inquiry->loads).percent;
}

static double busiest_percent(const Inquiry *inquiry) {
  return fmax(1, fmax(busiest_memory_unit(&inquiry->loads).percent, compute_percent(inquiry)));
}

static void double_precision(const Inquiry *inquiry) {
  const Study *study = inquiry->study;
  Location location = line_with_most(study, offsetof(Work, fp64))->location;
  bool widens = false, keeps_doubles = false;
  FOR_EACH (line, study->code.ptx) {
    widens |= ptx_line_is(line, "cvt") && str_ends(line->opcode, ".f64.f32");
    keeps_doubles |= ptx_line_is(line, "ld st atom red") && ptx_line_has(line, "global") &&
                     ptx_line_has(line, "f64") && !ptx_line_has(line, "nc");
    if (!location.file && is_fp64_arithmetic(line)) location = line->location;
  }
  double busy = inquiry->loads.units[UNIT_FP64];
  if (!widens || keeps_doubles || busy < 5) return;
  report_gain(
      inquiry,
      (Finding){
          RULE_DOUBLE_PRECISION, .location = location,
          .message = str_printf(
              inquiry->report->arena,
              "the data is float, but the arithmetic is double: the FP64 pipe is at %.0f%% of peak", busy),
          .fix = DOUBLES_FIX,
          .gain = within_headroom(inquiry,
                                  gain_from_relieving(fmax(busy, inquiry->loads.units[UNIT_SPECIAL]), 0.75)),
          .proof = "the fp64 instructions, in cuda_analyze"});
}

static void divergence(const Inquiry *inquiry) {
  const Study *study = inquiry->study;
  const Work *line = line_with_most(study, offsetof(Work, idle_slots));
  double idle = study->work.idle_slots / fmax(1, study->work.slots);
  if (idle < 0.25) return;
  Arena *arena = inquiry->report->arena;
  int threads = study->needs.threads;
  bool is_block = 1 - (double)threads / roundup(threads, WARP_THREADS) > idle / 2;
  report_gain(
      inquiry,
      (Finding){
          RULE_DIVERGENCE, .location = is_block ? study->launch_location : line->location,
          .message =
              is_block
                  ? str_printf(arena, "a block of %s leaves lanes of its last warp empty",
                               str_count(arena, (uint64_t)threads, "thread"))
                  : str_printf(
                        arena,
                        "this line runs with %.1f of 32 lanes on average, and the whole kernel with %.1f",
                        WARP_THREADS * (1 - line->idle_slots / line->slots), WARP_THREADS * (1 - idle)),
          .fix = is_block
                     ? "use a multiple of 32 threads"
                     : "give the lanes of a warp the same way to go: branch on the warp's index and not the "
                       "thread's, keep the working threads together, or sort the work by kind or length",
          .gain = within_headroom(inquiry, gain_from_relieving(compute_percent(inquiry), idle)),
          .proof = "the active lanes, in cuda_profile"});
}

static void slow_division(const Inquiry *inquiry) {
  const Study *study = inquiry->study;
  double share = study->work.division_slots / fmax(1, study->work.slots);
  if (share < 0.25) return;
  report_gain(
      inquiry,
      (Finding){
          RULE_SLOW_DIVISION, .location = line_with_most(study, offsetof(Work, division_slots))->location,
          .message = str_printf(inquiry->report->arena,
                                "divisions and remainders are about %.0f%% of the instructions", 100 * share),
          .fix = DIVISION_FIX,
          .gain = within_headroom(inquiry, gain_from_relieving(compute_percent(inquiry), 0.85 * share)),
          .proof = TIME_PROOF});
}

static uint64_t room_of(const Inquiry *inquiry) {
  return (uint64_t)MAX(inquiry->study->occupancy.blocks, 1) * (uint64_t)inquiry->model.sms;
}

// An SM that gets its first block adds all that it has, and one that gets more only hides more latency.
static void small_grid(const Inquiry *inquiry) {
  static const double LAUNCH_FLOOR_US = 3; // A kernel that does nothing takes about this long.
  Arena *arena = inquiry->report->arena;
  uint64_t blocks = volume_of(inquiry->study->launch->shape.grid), room = room_of(inquiry);
  double sms = inquiry->model.sms,
         spread = fmax(1, sms / (double)blocks) * sqrt((double)room / fmax(sms, (double)blocks));
  if (2 * blocks > room || (inquiry->profile->bottleneck != BOTTLENECK_OCCUPANCY && (double)blocks >= sms))
    return;
  report_gain(
      inquiry,
      (Finding){RULE_SMALL_GRID, .location = inquiry->study->launch_location,
                .message = str_printf(arena, "the grid has %s, and the GPU's %d SMs hold %" PRIu64 " at once",
                                      str_count(arena, blocks, "block"), inquiry->model.sms, room),
                .fix = str_printf(arena, "split the work over at least %" PRIu64 " blocks", room),
                .gain = fmax(1, fmin(fmin(spread, PRACTICAL_PEAK_PERCENT / busiest_percent(inquiry)),
                                     inquiry->loads.us / LAUNCH_FLOOR_US / 2)),
                .proof = "the occupancy, in cuda_profile"});
}

const char *occupancy_fix(OccupancyLimit limit) {
  static const char *const fixes[] = {
      [LIMIT_WARPS] = "use a block size that divides the SM's threads, such as 256",
      [LIMIT_BLOCKS] = "use larger blocks, such as 256 threads",
      [LIMIT_REGISTERS] = "keep fewer values in registers, or cap them with __launch_bounds__",
      [LIMIT_SHARED_MEMORY] = "use less shared memory a block, or more threads for the same amount",
      [LIMIT_BARRIERS] = "use fewer named barriers"};
  return fixes[limit];
}

static void low_occupancy(const Inquiry *inquiry) {
  const Study *study = inquiry->study;
  Occupancy most = study->occupancy;
  Bottleneck bottleneck = inquiry->profile->bottleneck;
  bool has_blocks = most.blocks > 0 && volume_of(study->launch->shape.grid) > room_of(inquiry);
  if ((bottleneck != BOTTLENECK_OCCUPANCY && bottleneck != BOTTLENECK_LATENCY) || !has_blocks ||
      most.fraction > 0.67)
    return;
  // Small blocks also end faster than new ones start, so that even their own limit is not reached.
  double more = most.limit == LIMIT_BLOCKS ? 100 / inquiry->loads.warps : sqrt(1 / most.fraction);
  report_gain(
      inquiry,
      (Finding){RULE_LOW_OCCUPANCY,
                .location = most.limit <= LIMIT_BLOCKS ? study->launch_location : study->kernel->location,
                .message = str_printf(
                    inquiry->report->arena,
                    "blocks of %d threads can fill only %.0f%% of an SM, limited by %s, and fill %.0f%%",
                    study->needs.threads, 100 * most.fraction, occupancy_limit_name(most.limit),
                    inquiry->loads.warps),
                .fix = occupancy_fix(most.limit),
                .gain = fmax(1, fmin(more, PRACTICAL_PEAK_PERCENT / busiest_percent(inquiry))),
                .proof = "the occupancy, in cuda_analyze"});
}

// It matters only where the SMs themselves are the limit.
static void tail(const Inquiry *inquiry) {
  uint64_t blocks = volume_of(inquiry->study->launch->shape.grid), sms = (uint64_t)inquiry->model.sms;
  double gain = within_headroom(inquiry, (double)roundup(blocks, sms) / (double)blocks);
  if (blocks <= sms || gain < 1.15 || fmax(compute_percent(inquiry), inquiry->loads.units[UNIT_L1]) < 40)
    return;
  Arena *arena = inquiry->report->arena;
  report_gain(
      inquiry,
      (Finding){
          RULE_TAIL, .location = inquiry->study->launch_location,
          .message = str_printf(arena,
                                "%" PRIu64 " blocks on %" PRIu64 " SMs leave %" PRIu64
                                " of those with a block more than the rest, which wait for them",
                                blocks, sms, blocks % sms),
          .fix = str_printf(
              arena, "use smaller tiles, or a multiple of %" PRIu64 " blocks that loop over the work", sms),
          .gain = gain, .proof = TIME_PROOF});
}

static void barrier_stalls(const Inquiry *inquiry) {
  static const char REASONS[] = "barrier membar sleeping";
  const Profile *profile = inquiry->profile;
  if (profile->bottleneck != BOTTLENECK_SYNCHRONIZATION) return;
  const LineStalls *most = profile->lines.items;
  FOR_EACH (line, profile->lines)
    if (stalls_share(profile, line, REASONS) > stalls_share(profile, most, REASONS)) most = line;
  double share = stalls_share(profile, NULL, REASONS);
  report_gain(
      inquiry,
      (Finding){
          RULE_BARRIER_STALLS, .location = most->location,
          .message = str_printf(
              inquiry->report->arena,
              "warps spend %.0f%% of their time at barriers and fences, most of it just before this line",
              100 * share),
          .fix = "do more work between barriers and share it evenly; use shuffles within a warp, and smaller "
                 "blocks so that others can run meanwhile",
          .gain = fmax(1, fmin(gain_from_relieving(100 * share, 0.5),
                               PRACTICAL_PEAK_PERCENT / busiest_percent(inquiry))),
          .proof = "the stalls at barriers, in cuda_profile"});
}

void report_compute_rules(const Inquiry *inquiry) {
  double_precision(inquiry), divergence(inquiry), slow_division(inquiry);
  small_grid(inquiry), low_occupancy(inquiry), tail(inquiry), barrier_stalls(inquiry);
}
