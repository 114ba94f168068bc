#include "agents/analyzer/profile_rules.h"

#include "agents/analyzer/bottleneck.h"
#include "agents/analyzer/stalls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SECTOR_BYTES = 32 };

// A smaller gain is within what these estimates get wrong.
static const double GAIN_THAT_MATTERS = 1.1;
// About the most that any unit sustains.
static const double PRACTICAL_PEAK_PERCENT = 90;

static const char SHARED_STALLS[] = "mio_throttle short_scoreboard",
                  GLOBAL_STALLS[] = "lg_throttle long_scoreboard drain";

// Fills in the finding and returns true, if the evidence shows its fault.
typedef bool PerformanceRule(Arena *arena, const ProfileEvidence *evidence, Finding *finding);

static double counter(const ProfileEvidence *evidence, Counter counter) {
  return evidence->profile->counters->values[counter];
}

// Whether the instruction belongs to the profiled kernel, and its opcode has a part from each list.
static bool is_instruction(Arena *arena, const ProfileEvidence *evidence, const PtxLine *line,
                           const char *operations, const char *modifiers) {
  if (!str_equal(line->function, evidence->profile->kernel->symbol) ||
      !word_is_in(line->opcode, strcspn(line->opcode, "."), operations))
    return false;
  Strings parts = str_split(arena, line->opcode, '.');
  FOR_EACH (part, parts)
    if (word_is_in(*part, strcspn(*part, ":"), modifiers)) return true;
  return false;
}

// Of the lines that have such an instruction, the one that stalls most for those reasons.
static Location blame(Arena *arena, const ProfileEvidence *evidence, const char *operations,
                      const char *modifiers, const char *reasons) {
  Location best = evidence->profile->kernel->location;
  double most = -1;
  FOR_EACH (instruction, evidence->instructions) {
    if (!instruction->location.file || !is_instruction(arena, evidence, instruction, operations, modifiers))
      continue;
    double share = 0;
    FOR_EACH (line, evidence->profile->lines)
      if (line->location.line == instruction->location.line &&
          line->location.file == instruction->location.file)
        share = stalls_share(evidence->profile, line, reasons);
    if (share > most) most = share, best = instruction->location;
  }
  return best;
}

// No change helps beyond the point where DRAM is full.
static double headroom(const ProfileEvidence *evidence) {
  return fmax(1, PRACTICAL_PEAK_PERCENT / fmax(counter(evidence, COUNTER_DRAM_BUSY), 1));
}

// Amdahl's law, for a unit that is busy `percent` of the time and would have `excess` times less to do.
static double gain_from_relieving(double percent, double excess) {
  return 1 / (1 - fmin(percent / 100, 0.99) * (1 - 1 / excess));
}

static bool bank_conflicts(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  bool is_load =
      counter(evidence, COUNTER_SHARED_LOAD_CONFLICTS) >= counter(evidence, COUNTER_SHARED_STORE_CONFLICTS);
  double conflicts =
      counter(evidence, is_load ? COUNTER_SHARED_LOAD_CONFLICTS : COUNTER_SHARED_STORE_CONFLICTS);
  double wavefronts =
      counter(evidence, is_load ? COUNTER_SHARED_LOAD_WAVEFRONTS : COUNTER_SHARED_STORE_WAVEFRONTS);
  double all =
      counter(evidence, COUNTER_SHARED_LOAD_WAVEFRONTS) + counter(evidence, COUNTER_SHARED_STORE_WAVEFRONTS);
  // The counter also counts clashes with cache fills, which stay well under a two-way conflict's half.
  if (!(conflicts > 0.4 * wavefronts) || wavefronts <= conflicts) return false;
  *finding = (Finding){
      RULE_BANK_CONFLICT,
      .location =
          blame(arena, evidence, is_load ? "ld ldmatrix wmma" : "st stmatrix wmma", "shared", SHARED_STALLS),
      .message = str_printf(
          arena,
          "shared-memory %s take %.0f wavefronts, of which %.0f are bank conflicts: %.1f times the ideal",
          is_load ? "loads" : "stores", wavefronts, conflicts, wavefronts / (wavefronts - conflicts)),
      .fix = "make a warp's lanes touch different banks: pad each row by one access, as in tile[32][33], or "
             "swizzle the column with the row",
      .gain = gain_from_relieving(counter(evidence, COUNTER_L1_BUSY), all / (all - conflicts))};
  return true;
}

static unsigned access_bytes(const char *opcode) {
  const char *vector = strstr(opcode, ".v"), *type = strrchr(opcode, '.');
  while (vector && !strchr("248", vector[2])) vector = strstr(vector + 1, ".v");
  return (vector ? (unsigned)(vector[2] - '0') : 1) *
         (unsigned)strtoul(type + strcspn(type, "0123456789"), NULL, 10) / 8;
}

static bool uncoalesced_accesses(Arena *arena, const ProfileEvidence *evidence, bool is_load,
                                 Finding *finding) {
  const char *operation = is_load ? "ld" : "st";
  unsigned widest = 0;
  FOR_EACH (instruction, evidence->instructions)
    if (is_instruction(arena, evidence, instruction, operation, "global"))
      widest = MAX(widest, access_bytes(instruction->opcode));
  double sectors = counter(evidence, is_load ? COUNTER_LOAD_SECTORS : COUNTER_STORE_SECTORS);
  double each = sectors / counter(evidence, is_load ? COUNTER_LOAD_REQUESTS : COUNTER_STORE_REQUESTS);
  double ideal = (double)widest * WARP_THREADS / SECTOR_BYTES,
         all = counter(evidence, COUNTER_LOAD_SECTORS) + counter(evidence, COUNTER_STORE_SECTORS);
  if (!widest || !(each > fmax(1.5 * ideal, ideal + 1)))
    return false; // One more sector is only misalignment.
  double busy = fmax(counter(evidence, COUNTER_L1_BUSY),
                     fmax(counter(evidence, COUNTER_L2_BUSY), counter(evidence, COUNTER_L2_TAGS_BUSY)));
  *finding = (Finding){
      RULE_UNCOALESCED, .location = blame(arena, evidence, operation, "global", GLOBAL_STALLS),
      .message = str_printf(
          arena, "global %s touch %.1f sectors a request, where neighbouring addresses would touch %.0f",
          is_load ? "loads" : "stores", each, ideal),
      .fix = "have consecutive threads (threadIdx.x) use consecutive addresses: swap the axes, use a struct "
             "of arrays, or stage through shared memory",
      .gain = gain_from_relieving(busy, all / (all - sectors * (1 - ideal / each)))};
  return true;
}

static bool uncoalesced_loads(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  return uncoalesced_accesses(arena, evidence, true, finding);
}

static bool uncoalesced_stores(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  return uncoalesced_accesses(arena, evidence, false, finding);
}

static bool double_precision(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  bool widens = false, keeps_doubles = false;
  FOR_EACH (instruction, evidence->instructions) {
    widens |= is_instruction(arena, evidence, instruction, "cvt", "f64") &&
              str_ends(instruction->opcode, ".f64.f32");
    keeps_doubles |= is_instruction(arena, evidence, instruction, "ld st atom red", "global") &&
                     str_ends(instruction->opcode, ".f64");
  }
  double busy = counter(evidence, COUNTER_FP64_BUSY);
  if (!widens || keeps_doubles || !(busy > 10)) return false;
  *finding = (Finding){
      RULE_DOUBLE_PRECISION,
      .location = blame(arena, evidence, "add sub mul fma div", "f64",
                        "math_pipe_throttle wait short_scoreboard tex_throttle"),
      .message = str_printf(
          arena, "the data is float, but the arithmetic is double: the FP64 pipe is at %.0f%% of peak", busy),
      .fix = "unless the precision is needed, write 0.5f for 0.5, and tanhf for tanh",
      .gain = gain_from_relieving(busy, 4)};
  return true;
}

static bool atomic_contention(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  double busy = contended_atomics_percent(evidence->profile->counters);
  if (busy < 20) return false;
  *finding = (Finding){RULE_ATOMIC_CONTENTION,
                       .location = blame(arena, evidence, "atom red", "global", GLOBAL_STALLS),
                       .message = str_printf(arena,
                                             "atomics queue up at a few addresses, at %.0f%% of the rate "
                                             "that one address allows, while L2 as a whole is at %.1f%%",
                                             busy, counter(evidence, COUNTER_L2_BUSY)),
                       .fix = "combine values within the warp (__shfl_xor_sync) or the block first, and let "
                              "one thread do the atomic",
                       .gain = gain_from_relieving(busy, WARP_THREADS)};
  return true;
}

static double busiest_percent(const ProfileEvidence *evidence) {
  const Counters *counters = evidence->profile->counters;
  return fmax(1, fmax(busiest_memory_unit(counters).percent, busiest_compute_unit(counters).percent));
}

static bool small_grid(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  static const double LAUNCH_FLOOR_US = 3; // A kernel that does nothing takes about this long.
  const Profile *profile = evidence->profile;
  uint64_t blocks = volume_of(profile->shape.grid),
           room = (uint64_t)MAX(profile->occupancy.blocks, 1) * (uint64_t)evidence->sms;
  if (profile->bottleneck != BOTTLENECK_OCCUPANCY || 2 * blocks > room) return false;
  *finding = (Finding){
      RULE_SMALL_GRID, .location = evidence->launch,
      .message = str_printf(arena, "the grid has %s, and the GPU's %d SMs hold %" PRIu64 " at once",
                            str_count(arena, blocks, "block"), evidence->sms, room),
      .fix = str_printf(arena, "split the work over at least %" PRIu64 " blocks", room),
      .gain = fmin(fmin((double)room / (double)blocks, PRACTICAL_PEAK_PERCENT / busiest_percent(evidence)),
                   profile->launch_us / LAUNCH_FLOOR_US / 2)};
  return true;
}

static bool low_occupancy(Arena *arena, const ProfileEvidence *evidence, Finding *finding) {
  static const char *const fixes[] = {
      [LIMIT_WARPS] = "use a block size that divides the SM's threads, such as 256",
      [LIMIT_BLOCKS] = "use larger blocks, such as 256 threads",
      [LIMIT_REGISTERS] = "keep fewer values in registers, or cap them with __launch_bounds__",
      [LIMIT_SHARED_MEMORY] = "use less shared memory a block, or more threads for the same amount",
      [LIMIT_BARRIERS] = "use fewer named barriers"};
  const Profile *profile = evidence->profile;
  Occupancy most = profile->occupancy;
  bool has_blocks =
      most.blocks > 0 && volume_of(profile->shape.grid) > (uint64_t)most.blocks * (uint64_t)evidence->sms;
  if (profile->bottleneck != BOTTLENECK_OCCUPANCY || !has_blocks || most.fraction > 0.5) return false;
  *finding = (Finding){
      RULE_LOW_OCCUPANCY,
      .location = most.limit <= LIMIT_BLOCKS ? evidence->launch : profile->kernel->location,
      .message = str_printf(arena,
                            "blocks of %" PRIu64
                            " threads can fill only %.0f%% of an SM, limited by %s, and fill %.0f%%",
                            volume_of(profile->shape.block), 100 * most.fraction,
                            occupancy_limit_name(most.limit), counter(evidence, COUNTER_OCCUPANCY)),
      .fix = fixes[most.limit],
      .gain = fmin(100 / counter(evidence, COUNTER_OCCUPANCY),
                   PRACTICAL_PEAK_PERCENT / busiest_percent(evidence))};
  return true;
}

void report_performance(Report *report, const ProfileEvidence *evidence) {
  static PerformanceRule *const rules[] = {bank_conflicts,   uncoalesced_loads, uncoalesced_stores,
                                           double_precision, atomic_contention, small_grid,
                                           low_occupancy};
  for (size_t i = 0; i < COUNT_OF(rules); i++) {
    Finding finding;
    if (!rules[i](report->arena, evidence, &finding)) continue;
    finding.gain = fmax(1, fmin(finding.gain, headroom(evidence)));
    finding.severity = finding.gain >= GAIN_THAT_MATTERS ? SEVERITY_WARNING : SEVERITY_NOTE;
    report_add(report, finding);
  }
}
