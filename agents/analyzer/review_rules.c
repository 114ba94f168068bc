#include "agents/analyzer/review_rules.h"

#include "agents/analyzer/rules.h"
#include "agents/analyzer/work.h"

#include <inttypes.h>
#include <sys/param.h>

typedef struct {
  Location location;
  size_t count;
} LineCount;

typedef LIST(LineCount) LineCounts;

static void count_line(const Reviewed *reviewed, LineCounts *counts, const PtxLine *line) {
  Location location = line->location.file ? line->location : reviewed->review->kernel->location;
  FOR_EACH (known, *counts)
    if (is_same_location(known->location, location)) return (void)known->count++;
  LIST_PUSH(reviewed->report->arena, counts, {location, 1});
}

// The finding is at the line that has most. "line 7 (12), line 9 (3)"
static const char *place_at_lines(Arena *arena, LineCounts counts, Finding *finding) {
  enum { MOST_LISTED = 8 };
  const LineCount *most = counts.items;
  FOR_EACH (line, counts) most = line->count > most->count ? line : most;
  finding->location = most->location;
  Text text = {arena};
  FOR_EACH (line, counts) {
    finding_add_line(arena, finding, line->location);
    bool is_near = line->location.file == most->location.file;
    if (line < counts.items + MOST_LISTED || line == most)
      text_item(&text, ", ", "%zu on %s%s%d", line->count, is_near ? "line" : line->location.file,
                is_near ? " " : ":", line->location.line);
  }
  return counts.count > MOST_LISTED ? str_printf(arena, "%s, and more", text.data) : text.data;
}

typedef bool LineTest(const PtxLine *line);

static bool source_line_has(const Reviewed *reviewed, const PtxLine *at, LineTest *test) {
  FOR_EACH (line, reviewed->code.ptx)
    if (is_same_location(line->location, at->location) && test(line)) return true;
  return false;
}

// printf and other calls take their arguments on the stack, and sinf reduces a huge angle there, in doubles.
static bool uses_stack_itself(const PtxLine *line) {
  return ptx_line_is(line, "call") || str_ends(line->opcode, ".f64.s64");
}

static void local_memory(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  const Kernel *kernel = reviewed->review->kernel;
  LineCounts spills = {0}, arrays = {0};
  FOR_EACH (instruction, reviewed->code.sass) {
    const PtxLine *origin = instruction->origin;
    if (instruction->kind != SASS_LOCAL || !origin) continue;
    if (sass_is_spill(instruction))
      count_line(reviewed, &spills, origin);
    else if (!strstr(origin->function, "__internal") && !source_line_has(reviewed, origin, uses_stack_itself))
      count_line(reviewed, &arrays, origin);
  }
  Finding spilled = {RULE_SPILLS, SEVERITY_WARNING, kernel->location, .fix = SPILLS_FIX},
          indexed = {RULE_LOCAL_ARRAY, SEVERITY_WARNING, .fix = LOCAL_ARRAY_FIX};
  if (kernel->spill_store_bytes) {
    const char *lines = spills.count
                            ? str_printf(arena, "; its instructions that save or restore them are %s",
                                         place_at_lines(arena, spills, &spilled))
                            : "";
    spilled.message = str_printf(arena, "%s spills %d bytes, with %d registers a thread%s", kernel->name,
                                 kernel->spill_store_bytes, kernel->registers, lines);
    report_add(reviewed->report, spilled);
  }
  if (!arrays.count) return;
  indexed.message = str_printf(
      arena, "%s keeps an array in local memory, in a stack of %d bytes; its loads and stores are %s",
      kernel->name, kernel->stack_bytes, place_at_lines(arena, arrays, &indexed));
  report_add(reviewed->report, indexed);
}

static bool widens_float(const PtxLine *line) {
  return ptx_line_is(line, "cvt") && str_ends(line->opcode, ".f64.f32");
}
static bool widens_integer(const PtxLine *line) {
  return ptx_line_is(line, "cvt") &&
         (str_ends(line->opcode, ".f64.s32") || str_ends(line->opcode, ".f64.u32"));
}
static bool narrows_to_float(const PtxLine *line) {
  return ptx_line_is(line, "cvt") && str_ends(line->opcode, ".f32.f64");
}
static bool moves_doubles(const PtxLine *line) {
  return ptx_line_is(line, "ld st atom red") && ptx_line_has(line, "f64") &&
         !ptx_line_has(line, "param nc local");
}
static bool has_double_literal(const PtxLine *line) {
  return is_fp64_arithmetic(line) && ptx_line_mentions(line, " 0d");
}

// A line that takes floats to doubles and back, or mixes them with a literal, hardly means to. A sum in a
// double does.
static void double_precision(const Reviewed *reviewed) {
  LineCounts counts = {0};
  Location judged = {0};
  bool is_accident = false;
  FOR_EACH (line, reviewed->code.ptx) {
    if (!is_fp64_arithmetic(line)) continue;
    if (!is_same_location(line->location, judged)) {
      bool narrows = source_line_has(reviewed, line, narrows_to_float);
      is_accident = (source_line_has(reviewed, line, widens_float)
                         ? narrows || source_line_has(reviewed, line, has_double_literal)
                         : narrows && source_line_has(reviewed, line, widens_integer) &&
                               source_line_has(reviewed, line, has_double_literal)) &&
                    !source_line_has(reviewed, line, moves_doubles);
      judged = line->location;
    }
    if (is_accident) count_line(reviewed, &counts, line);
  }
  if (!counts.count) return;
  Arena *arena = reviewed->report->arena;
  const Architecture *arch = arch_of(reviewed->model->capability);
  Finding finding = {RULE_DOUBLE_PRECISION, SEVERITY_WARNING, .fix = DOUBLES_FIX};
  finding.message = str_printf(
      arena,
      "%s works on floats in double precision, which is %d times slower here; its FP64 instructions are %s",
      reviewed->review->kernel->name, arch->fp32_lanes / arch->fp64_lanes,
      place_at_lines(arena, counts, &finding));
  report_add(reviewed->report, finding);
}

// Whether they matter depends on how often they run, which only a launch shows.
static void slow_division(const Reviewed *reviewed) {
  LineCounts counts = {0};
  unsigned slots = 0;
  FOR_EACH (line, reviewed->code.ptx)
    if (division_slots(line) && !strstr(line->function, "__internal"))
      count_line(reviewed, &counts, line), slots += division_slots(line);
  if (!counts.count) return;
  Arena *arena = reviewed->report->arena;
  Finding finding = {RULE_SLOW_DIVISION, SEVERITY_NOTE, .fix = DIVISION_FIX};
  finding.message =
      str_printf(arena, "%s has divisions or remainders that take about %u instructions in all: %s",
                 reviewed->review->kernel->name, slots, place_at_lines(arena, counts, &finding));
  report_add(reviewed->report, finding);
}

static const char *sacrifice_text(Arena *arena, const KernelReview *review) {
  size_t shared = review->needs.static_shared_bytes + review->needs.dynamic_shared_bytes;
  if (review->registers_for_more >= 0)
    return str_printf(arena,
                      "%d registers fewer, for %d, would fit one more block: try __launch_bounds__(%d, %d), "
                      "and watch for spills",
                      review->needs.registers - review->registers_for_more, review->registers_for_more,
                      review->needs.threads, review->occupancy.blocks + 1);
  if (review->shared_bytes_for_more >= 0)
    return str_printf(arena, "%zu bytes of shared memory fewer, for %d, would fit one more block",
                      shared - (size_t)review->shared_bytes_for_more, review->shared_bytes_for_more);
  return occupancy_fix(review->occupancy.limit);
}

static void cannot_launch(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  const KernelReview *review = reviewed->review;
  size_t shared = review->needs.static_shared_bytes + review->needs.dynamic_shared_bytes;
  int most_kib = arch_of(reviewed->model->capability)->block_shared_kib;
  bool has_too_many = review->needs.threads > reviewed->most_threads;
  const char *reason =
      has_too_many ? str_printf(arena, "it allows %d", reviewed->most_threads)
      : shared > (size_t)most_kib << 10
          ? str_printf(arena, "a block needs %zu bytes of shared memory, and %s gives at most %d KB", shared,
                       reviewed->report->target, most_kib)
          : str_printf(arena, "with %d registers each they do not fit in an SM's %d", review->needs.registers,
                       SM_REGISTERS);
  report_add(reviewed->report,
             (Finding){RULE_LAUNCH_CONFIG, SEVERITY_ERROR, review->kernel->location,
                       str_printf(arena, "%s cannot launch with %d threads: %s", review->kernel->name,
                                  review->needs.threads, reason),
                       has_too_many ? "use a smaller block" : sacrifice_text(arena, review)});
}

// Kernels on tensor cores usually mean to have few warps.
static void occupancy(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  const KernelReview *review = reviewed->review;
  Occupancy most = review->occupancy;
  if (!most.blocks) return cannot_launch(reviewed);
  if (most.blocks < 0 || most.fraction > 0.5) return;
  const char *fix = review->best_fraction > most.fraction * 1.2 && most.limit <= LIMIT_BLOCKS
                        ? occupancy_fix(most.limit)
                        : sacrifice_text(arena, review);
  bool is_deliberate =
      review->features[FEATURE_TENSOR_CORES] || (most.limit > LIMIT_BLOCKS && most.fraction > 0.34);
  report_add(reviewed->report,
             (Finding){RULE_LOW_OCCUPANCY, is_deliberate ? SEVERITY_NOTE : SEVERITY_WARNING,
                       review->kernel->location,
                       str_printf(arena, "blocks of %d threads of %s fill %.0f%% of an SM, limited by %s",
                                  review->needs.threads, review->kernel->name, 100 * most.fraction,
                                  occupancy_limit_name(most.limit)),
                       fix});
}

static void waves(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  const KernelReview *review = reviewed->review;
  uint64_t blocks = review->grid_blocks, wave = review->wave_blocks, sms = (uint64_t)reviewed->model->sms;
  if (!blocks || !wave) return;
  if (blocks < sms)
    report_add(
        reviewed->report,
        (Finding){
            RULE_SMALL_GRID, SEVERITY_WARNING, review->kernel->location,
            str_printf(arena, "the grid of %s has %s, so %" PRIu64 " of %" PRIu64 " SMs stay idle",
                       review->kernel->name, str_count(arena, blocks, "block"), sms - blocks, sms),
            str_printf(arena, "at the real size, split the work over at least %" PRIu64 " blocks", wave)});
  else if (blocks > wave && 5 * blocks < 4 * roundup(blocks, wave))
    report_add(
        reviewed->report,
        (Finding){
            RULE_TAIL, SEVERITY_NOTE, review->kernel->location,
            str_printf(arena,
                       "the last of the %" PRIu64 " waves of %s has only %" PRIu64 " of %" PRIu64 " blocks",
                       howmany(blocks, wave), review->kernel->name, blocks % wave, wave),
            str_printf(arena, "use smaller tiles, or %" PRIu64 " blocks that loop over the work", wave)});
}

void report_review_rules(const Reviewed *reviewed) {
  occupancy(reviewed), waves(reviewed), local_memory(reviewed), double_precision(reviewed),
      slow_division(reviewed);
}
