// How a kernel fits its target, from the PTX ISA's notes on targets and the programming guide's limits.
#include "agents/analyzer/review_rules.h"

#include <inttypes.h>

static const PtxLine *first_of(const Reviewed *reviewed, const char *operations, const char *modifiers) {
  FOR_EACH (line, reviewed->code.ptx)
    if (ptx_line_is(line, operations) && (!modifiers || ptx_line_has(line, modifiers))) return line;
  return NULL;
}

static void tell(const Reviewed *reviewed, Severity severity, const PtxLine *line, const char *message,
                 const char *fix) {
  const Kernel *kernel = reviewed->review->kernel;
  report_add(reviewed->report,
             (Finding){RULE_TARGET_FIT, severity,
                       line && line->location.file ? line->location : kernel->location,
                       str_printf(reviewed->report->arena, "%s %s", kernel->name, message), fix});
}

static const PtxLine *needs_family(const Reviewed *reviewed) {
  const PtxLine *line = first_of(reviewed, "tcgen05 setmaxnreg wgmma tensormap", NULL);
  if (!line) line = first_of(reviewed, "cvt mma", "e2m1x2 e2m3x2 e3m2x2 ue8m0x2 e2m1 e2m3 e3m2 kind rs");
  if (!line) line = first_of(reviewed, "ldmatrix stmatrix", "b8 b8x16");
  return line ? line : first_of(reviewed, "redux", "f32");
}

static const PtxLine *needs_chip(const Reviewed *reviewed) {
  FOR_EACH (line, reviewed->code.ptx)
    if (strstr(line->opcode, "kind::i8") || (ptx_line_is(line, "cvt") && ptx_line_has(line, "rs")))
      return line;
  return NULL;
}

static void suffix(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  Target target = reviewed->program->target;
  const PtxLine *wgmma = first_of(reviewed, "wgmma", NULL), *special = needs_family(reviewed),
                *chip = needs_chip(reviewed);
  int number = target.capability;
  if (wgmma)
    tell(reviewed, SEVERITY_WARNING, wgmma,
         "uses wgmma, which only sm_90a has: it will not run on Blackwell (a B200 or an RTX 5090), not even "
         "from its PTX",
         "for a B200, write the product with tcgen05.mma, for sm_100a or sm_100f; mma.sync runs on all of "
         "them, more slowly");
  else if (target.suffix && !special)
    tell(reviewed, SEVERITY_NOTE, NULL,
         str_printf(arena, "has no instruction that is known to need %s, which keeps it to one %s of GPU",
                    reviewed->report->target, target.suffix == 'a' ? "model" : "family"),
         str_printf(arena, "if it compiles for sm_%d, use that: its PTX runs on every later GPU", number));
  else if (target.suffix == 'a' && number >= 100)
    tell(reviewed, SEVERITY_NOTE, chip ? chip : special,
         str_printf(
             arena,
             "uses %s, which plain sm_%d lacks; as %s it runs only on GPUs of exactly that capability%s",
             (chip ? chip : special)->opcode, number, reviewed->report->target,
             ptx_line_is(special, "tcgen05") ? ", and no RTX card has tcgen05" : ""),
         chip ? "build it for each model that it must run on"
              : str_printf(arena,
                           "sm_%df has these instructions too, and also runs on later GPUs of the family%s",
                           number, number == 100 ? ", such as the B300" : ""));
}

static void shared_memory(const Reviewed *reviewed) {
  enum { SMALL_GPUS_KIB = 99 };
  Arena *arena = reviewed->report->arena;
  const KernelReview *review = reviewed->review;
  size_t bytes = review->needs.static_shared_bytes + review->needs.dynamic_shared_bytes;
  if (bytes <= SHARED_BYTES_WITHOUT_OPT_IN || review->occupancy.blocks <= 0) return;
  tell(reviewed, SEVERITY_NOTE, NULL,
       str_printf(arena,
                  "has %zu bytes of shared memory a block, of the %d KB that %s allows; over 48 KB must be "
                  "opted into%s",
                  bytes, arch_of(reviewed->model->capability)->block_shared_kib, reviewed->report->target,
                  bytes > SMALL_GPUS_KIB << 10 ? ", and RTX cards, the L4 and the L40 allow only 99 KB" : ""),
       str_printf(arena, "cudaFuncSetAttribute(%s, cudaFuncAttributeMaxDynamicSharedMemorySize, %zu);",
                  review->kernel->name, review->needs.dynamic_shared_bytes));
}

static void clusters(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  uint64_t blocks = reviewed->cluster_blocks;
  const char *name = reviewed->review->kernel->name;
  if (blocks > MOST_CLUSTER)
    report_add(
        reviewed->report,
        (Finding){RULE_LAUNCH_CONFIG, SEVERITY_ERROR, reviewed->review->kernel->location,
                  str_printf(arena,
                             "%s cannot launch: its cluster has %" PRIu64 " blocks, and the limit is %d",
                             name, blocks, MOST_CLUSTER),
                  "use a smaller cluster"});
  else if (blocks > MOST_PORTABLE_CLUSTER)
    tell(reviewed, SEVERITY_WARNING, NULL,
         str_printf(arena,
                    "has a cluster of %" PRIu64
                    " blocks; over %d is not portable, and even an H100 or a B200 must opt in",
                    blocks, MOST_PORTABLE_CLUSTER),
         str_printf(arena, "cudaFuncSetAttribute(%s, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);",
                    name));
}

static void tensor_cores(const Reviewed *reviewed) {
  Arena *arena = reviewed->report->arena;
  const KernelReview *review = reviewed->review;
  int capability = reviewed->model->capability;
  const PtxLine *product = first_of(reviewed, "mma wmma", NULL);
  const char *newest = capability == 90 ? "wgmma, with sm_90a"
                       : capability >= 100 && capability < 120
                           ? str_printf(arena, "tcgen05.mma, with sm_%da or sm_%df", capability, capability)
                           : NULL;
  size_t products = review->mix[SASS_FP32] + review->mix[SASS_FP16];
  if (product && newest && !first_of(reviewed, "wgmma tcgen05", NULL))
    tell(reviewed, SEVERITY_NOTE, product,
         str_printf(arena, "uses mma.sync, which does not reach the peak of the tensor cores of %s",
                    reviewed->report->target),
         str_printf(arena, "for large products use %s", newest));
  else if (!review->features[FEATURE_TENSOR_CORES] && capability >= 70 && review->mix[SASS_SHARED] &&
           products >= 16 && 5 * products > review->instructions && !review->mix[SASS_SPECIAL])
    tell(reviewed, SEVERITY_NOTE, first_of(reviewed, "fma", NULL),
         "multiplies and adds values from shared memory, and has no tensor-core instruction",
         str_printf(arena, "if this is a matrix product and %s inputs will do, use mma.sync or wmma%s%s",
                    capability >= 80 ? "TF32, bf16 or half" : "half", newest ? ", or " : "",
                    newest ? newest : ""));
}

// The text of the operand after the address, or before it.
static bool stores_what_is_loaded(const PtxLine *store, const PtxLine *load) {
  const char *stored = store->start + strcspn(store->start, "];"),
             *loaded = load->start + strlen(load->opcode);
  stored += strspn(stored, "], \t"), loaded += strspn(loaded, " \t");
  size_t length = strcspn(stored, ";");
  return length && strncmp(stored, loaded, length) == 0 && loaded[length] == ',';
}

static void copies(const Reviewed *reviewed) {
  const KernelReview *review = reviewed->review;
  int capability = reviewed->model->capability;
  if (review->features[FEATURE_TMA] || capability < 80) return;
  if (review->features[FEATURE_ASYNC_COPIES] && capability >= 90)
    return tell(reviewed, SEVERITY_NOTE, first_of(reviewed, "cp", NULL),
                "copies with cp.async, for which each thread works out its addresses",
                "TMA (cp.async.bulk) has one thread copy a whole tile, and can swizzle it");
  FOR_EACH (store, reviewed->code.ptx) {
    if (!ptx_line_is(store, "st") || !ptx_line_has(store, "shared")) continue;
    FOR_EACH (load, reviewed->code.ptx)
      if (load < store && ptx_line_is(load, "ld") && ptx_line_has(load, "global") &&
          stores_what_is_loaded(store, load))
        return tell(reviewed, SEVERITY_NOTE, store, "copies from global to shared memory through registers",
                    capability >= 90 ? "if it has other work to do meanwhile, fetch the next tile with "
                                       "cp.async (cuda::memcpy_async), or whole with TMA"
                                     : "if it has other work to do meanwhile, fetch the next tile with "
                                       "cp.async (cuda::memcpy_async)");
  }
}

void report_fit_rules(const Reviewed *reviewed) {
  suffix(reviewed), shared_memory(reviewed), clusters(reviewed);
  if (reviewed->review->instructions) tensor_cores(reviewed), copies(reviewed);
}
