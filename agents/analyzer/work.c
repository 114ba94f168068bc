#include "agents/analyzer/work.h"

#include <ctype.h>
#include <stdlib.h>

// The assembler multiplies where the divisor is a number.
static bool divides_by_number(const PtxLine *line) {
  const char *end = line->start + strcspn(line->start, ";"),
             *comma = memrchr(line->start, ',', (size_t)(end - line->start));
  return comma && isdigit((unsigned char)comma[strspn(comma, ", \t-")]);
}

// The counts are those of the usual path in CUDA 13's code for sm_90.
unsigned division_slots(const PtxLine *line) {
  if (!ptx_line_is(line, "div rem") || ptx_line_has(line, "approx full")) return 0;
  if (ptx_line_has(line, "f32 f64")) return ptx_line_has(line, "f32") ? 9 : 16;
  return divides_by_number(line) ? 0 : ptx_line_has(line, "s64 u64") ? 40 : 20;
}

bool is_fp64_arithmetic(const PtxLine *line) {
  return ptx_line_is(line, "add sub mul fma mad div rcp sqrt rsqrt min max setp") &&
         ptx_line_has(line, "f64");
}

// From a shape such as m16n8k16.
static double product_flops(const PtxLine *line) {
  const char *shape = line->opcode;
  while ((shape = strstr(shape, ".m")) && !isdigit((unsigned char)shape[2])) shape++;
  double flops = 2;
  for (char *at = (char *)shape + 1; shape && *at && strchr("mnk", *at);) flops *= strtod(at + 1, &at);
  return shape ? flops : 0;
}

static double tensor_slowness(const PtxLine *line) {
  if (ptx_line_has(line, "f64")) return 16;
  return ptx_line_has(line, "tf32") ? 2 : ptx_line_has(line, "s8 u8 s4 u4 b1 e4m3 e5m2 e2m1") ? 0.5 : 1;
}

// For one run by a whole warp.
static Work work_of(const PtxLine *line) {
  enum { FP64_DIVISION_PRODUCTS = 8 };
  unsigned division = division_slots(line);
  double flops = WARP_THREADS * (ptx_line_is(line, "fma mad") ? 2 : ptx_line_is(line, "add sub mul div"));
  if (ptx_line_is(line, "mma") || (ptx_line_is(line, "wmma") && ptx_line_has(line, "mma")))
    return (Work){.slots = 1,
                  .sure_slots = 1,
                  .tensor_flops = product_flops(line),
                  .tensor_load = product_flops(line) * tensor_slowness(line)};
  if (is_fp64_arithmetic(line)) {
    double products =
        ptx_line_is(line, "div rcp sqrt") && !ptx_line_has(line, "approx") ? FP64_DIVISION_PRODUCTS : 1;
    return (Work){.slots = fmax(products, division),
                  .sure_slots = products,
                  .division_slots = division,
                  .fp64 = products,
                  .fp64_flops = flops};
  }
  if (division)
    return (Work){.slots = division,
                  .sure_slots = 1,
                  .division_slots = division,
                  .special = 1,
                  .flops = ptx_line_has(line, "f32") * flops};
  if (ptx_line_is(line, "sin cos ex2 lg2 rcp sqrt rsqrt tanh") ||
      (ptx_line_is(line, "div") && ptx_line_has(line, "f32")) ||
      (ptx_line_is(line, "cvt") && ptx_line_has(line, "f64")))
    return (Work){.slots = 1, .sure_slots = 1, .special = 1};
  if (flops && ptx_line_has(line, "f32 f16 bf16 f16x2 bf16x2"))
    return (Work){
        .slots = 1, .sure_slots = 1, .fp32 = 1, .flops = flops * (1 + ptx_line_has(line, "f16x2 bf16x2"))};
  // Requests are counted once they have been merged.
  return (Work){.slots = ptx_line_is(line, "mov cvta ld st atom red not") ? 0 : 0.7};
}

static void add_work(Work *sum, const Work *work, double runs, double idle_share) {
  sum->slots += runs * work->slots, sum->sure_slots += runs * work->sure_slots,
      sum->idle_slots += runs * work->slots * idle_share;
  sum->division_slots += runs * work->division_slots;
  sum->fp32 += runs * work->fp32, sum->fp64 += runs * work->fp64, sum->special += runs * work->special;
  sum->flops += runs * work->flops * (1 - idle_share),
      sum->fp64_flops += runs * work->fp64_flops * (1 - idle_share);
  sum->tensor_flops += runs * work->tensor_flops, sum->tensor_load += runs * work->tensor_load;
}

static void add_line(const Survey *survey, Study *study, Location location, Work work, double runs,
                     double lanes) {
  size_t i = study->line_work.count;
  while (i && !is_same_location(study->line_work.items[i - 1].location, location)) i--;
  if (!i) LIST_PUSH(survey->arena, &study->line_work, {location});
  double idle_share = 1 - lanes / (WARP_THREADS * runs);
  add_work(i ? &study->line_work.items[i - 1] : LIST_LAST(study->line_work), &work, runs, idle_share);
  add_work(&study->work, &work, runs, idle_share);
}

void work_add_up(const Survey *survey, Study *study) {
  FOR_EACH (runs, study->tally->runs) {
    const PtxLine *line = build_code_line(&survey->code, runs->ptx_line);
    if (line)
      add_line(survey, study, study_locate(survey, study, runs->ptx_line), work_of(line),
               study->scale * (double)runs->warps, study->scale * (double)runs->lanes);
  }
  FOR_EACH (use, study->uses)
    if (use->realm != REALM_CONSTANT)
      add_line(survey, study, use->location, (Work){.slots = 1, .sure_slots = 1}, use->requests, use->lanes);
}
