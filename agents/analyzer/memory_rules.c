// Findings on how a kernel uses memory.
#include "agents/analyzer/bank_advice.h"
#include "agents/analyzer/layout_advice.h"
#include "agents/analyzer/rules.h"

#include <inttypes.h>
#include <sys/param.h>

static const char *plural(Arena *arena, const AccessUse *use) {
  const char *verbs = str_printf(arena, "%s %ss", realm_name(use->realm), verb_name(use->verb));
  return use->name ? str_printf(arena, "%s of %s", verbs, use->name) : verbs;
}

// "global loads of a take 32.0 sectors a request where 4.0 would do (a stride of 128 bytes)"
static const char *excess_text(const Inquiry *inquiry, const AccessUse *use) {
  Arena *arena = inquiry->report->arena;
  Text text = {arena};
  text_printf(&text, "%s take %.1f %ss a request where %.1f would do", plural(arena, use),
              use->transactions / use->requests, transaction_name(use->realm), use->ideal / use->requests);
  if (!use->worst) return text.data;
  LanePattern pattern = lane_pattern(use->worst);
  return str_printf(
      arena, "%s (%s)", text.data,
      lane_pattern_text(arena, use->worst, pattern, strides_over_structs(inquiry->study, use, pattern)));
}

static double gain_in_l1(const Inquiry *inquiry, double saved_cycles) {
  const double *units = inquiry->loads.units;
  return within_headroom(inquiry, gain_from_relieving(fmax(units[UNIT_L1], units[UNIT_LOAD_STORE]),
                                                      saved_cycles / study_cycles(inquiry->study)));
}

// ---- Banks

static Occupancy occupancy_with(const Inquiry *inquiry, const Remedy *remedy) {
  BlockNeeds needs = inquiry->study->needs;
  needs.dynamic_shared_bytes += remedy->added_bytes;
  return occupancy_of(inquiry->model.capability, needs);
}

static bool costs_room(const Inquiry *inquiry, const SharedArray *array) {
  return occupancy_with(inquiry, &array->padding).blocks < inquiry->study->occupancy.blocks ||
         (array->worst->variable_bytes &&
          inquiry->study->needs.static_shared_bytes + array->padding.added_bytes >
              SHARED_BYTES_WITHOUT_OPT_IN);
}

static const char *tried_text(const Inquiry *inquiry, const SharedArray *array, const Remedy *remedy) {
  Arena *arena = inquiry->report->arena;
  Occupancy before = inquiry->study->occupancy, after = occupancy_with(inquiry, remedy);
  const char *cost = !remedy->added_bytes ? "no more memory"
                                          : str_printf(arena, "%" PRIu64 " more bytes", remedy->added_bytes);
  return str_printf(
      arena, "%s. Replayed, its %s wavefronts become %s (the ideal is %s), for %s, and occupancy %s %.0f%%",
      remedy_text(arena, array, remedy), amount_text(arena, array->wavefronts),
      amount_text(arena, remedy->wavefronts), amount_text(arena, array->ideal), cost,
      after.blocks == before.blocks ? "stays at"
                                    : str_printf(arena, "falls from %.0f%% to", 100 * before.fraction),
      100 * after.fraction);
}

static void add_picture(const Inquiry *inquiry, const SharedArray *array, const Remedy *remedy) {
  Arena *arena = inquiry->report->arena;
  const Shape *shape = lane_pattern(array->worst).shape;
  BankPicture picture = {array->use->location, array->use->name, NULL, shape->first,
                         .cost_before = shape->cost};
  if (remedy->kind) {
    picture.advice = remedy_text(arena, array, remedy),
    picture.after = remedied_request(remedy, shape->first);
    if (remedy->unit % picture.after.bytes) picture.after.bytes = array->worst->source_bytes;
    picture.cost_after = request_cost(REALM_SHARED, array->worst->sharing, &picture.after);
  }
  size_t element = shared_element_bytes(array);
  if (array->padding.kind && !array->start)
    picture.row = array->padding.pitch / element, picture.padding = array->padding.unit / element;
  LIST_PUSH(arena, &inquiry->memory->pictures, picture);
}

static void report_array(const Inquiry *inquiry, const SharedArray *array) {
  Arena *arena = inquiry->report->arena;
  bool swizzles =
      array->swizzle.kind &&
      (!array->padding.kind || array->swizzle.wavefronts < 0.9 * array->padding.wavefronts ||
       (costs_room(inquiry, array) && array->swizzle.wavefronts <= 1.1 * array->padding.wavefronts));
  const Remedy *remedy = swizzles ? &array->swizzle : &array->padding;
  Finding finding = {RULE_BANK_CONFLICT,
                     .location = array->use->location,
                     .message = excess_text(inquiry, array->use),
                     .fix = remedy->kind
                                ? tried_text(inquiry, array, remedy)
                                : "no padding or swizzle that was replayed helps: have a warp's lanes use "
                                  "neighbouring words, or keep a copy of the data for each group of lanes",
                     .gain = remedy->kind ? gain_in_l1(inquiry, array->wavefronts - remedy->wavefronts) : 1,
                     .proof = "this line's wavefronts, in cuda_analyze_memory"};
  FOR_EACH (site, array->sites)
    if ((*site)->transactions > (*site)->ideal)
      finding_add_line(arena, &finding, study_locate(inquiry->survey, inquiry->study, (*site)->ptx_line));
  report_gain(inquiry, finding);
  add_picture(inquiry, array, remedy);
}

static void bank_conflicts(const Inquiry *inquiry) {
  SharedArrays arrays = find_bank_remedies(inquiry->report->arena, inquiry->study);
  FOR_EACH (array, arrays) report_array(inquiry, array);
  FOR_EACH (use, inquiry->study->uses)
    if (use->realm == REALM_SHARED && use->verb != VERB_ATOMIC && !use->worst &&
        use->transactions > 1.1 * use->ideal)
      report_gain(inquiry, (Finding){RULE_BANK_CONFLICT, .location = use->location,
                                     .message = excess_text(inquiry, use),
                                     .fix = "make a warp's lanes use different banks, by padding the rows or "
                                            "by a swizzle; no addresses were recorded to try one on",
                                     .gain = gain_in_l1(inquiry, use->transactions - use->ideal),
                                     .proof = "this line's wavefronts, in cuda_analyze_memory"});
}

// ---- Coalescing

static bool is_uncoalesced(const AccessUse *use) {
  return use->realm == REALM_GLOBAL && use->verb != VERB_ATOMIC && use->transactions > 1.2 * use->ideal;
}

// DRAM moves whole sectors, of which the buffer's users may need little.
static double gain_in_dram(const Inquiry *inquiry, const AccessUse *use) {
  const Study *study = inquiry->study;
  for (size_t i = 0; use->worst && i < study->tally->footages.count; i++) {
    if (!str_equal(study->tally->footages.items[i].variable, use->worst->variable)) continue;
    Traffic own = footage_traffic(study, &study->tally->footages.items[i]);
    return gain_from_relieving(inquiry->loads.units[UNIT_DRAM],
                               (own.dram_read_bytes + own.dram_written_bytes - own.needed_bytes) /
                                   (study->traffic.dram_read_bytes + study->traffic.dram_written_bytes));
  }
  return 1;
}

// One finding for all the uses that the worst one's advice mends.
static void report_uncoalesced(const Inquiry *inquiry, const AccessUse *worst, bool *is_told) {
  Arena *arena = inquiry->report->arena;
  const Study *study = inquiry->study;
  const double *units = inquiry->loads.units;
  LayoutAdvice advice = find_layout_advice(arena, study, worst);
  Finding finding = {RULE_UNCOALESCED, .location = worst->location, .message = excess_text(inquiry, worst),
                     .fix = advice.text, .proof = "this line's sectors, in cuda_analyze_memory"};
  double saved_cycles = 0, saved_sectors = 0, sectors = 0;
  FOR_EACH (use, study->uses) {
    bool is_alike =
        use == worst || advice.is_for_all || (use->name && worst->name && str_equal(use->name, worst->name));
    sectors += use->realm == REALM_GLOBAL ? use->transactions : 0;
    if (!is_uncoalesced(use) || !is_alike) continue;
    is_told[use - study->uses.items] = true, saved_sectors += use->transactions - use->ideal;
    saved_cycles += use->cycles - fmax(use->requests, use->ideal * SECTOR_BYTES / CACHE_LINE_BYTES);
    finding_add_line(arena, &finding, use->location);
  }
  // One sector more is only an offset, and the next warp uses the rest of it.
  bool is_offset = worst->transactions <= worst->ideal + 1.01 * worst->requests &&
                   worst->transactions < 1.5 * worst->ideal;
  double gain = fmax(gain_in_l1(inquiry, saved_cycles),
                     within_headroom(inquiry, gain_from_relieving(units[UNIT_L2], saved_sectors / sectors)));
  finding.gain = is_offset ? fmin(gain, 1.05) : fmax(gain, gain_in_dram(inquiry, worst));
  if (advice.sectors_before)
    finding.fix =
        str_printf(arena, "%s. Replayed, %s %s sectors become %s", advice.text,
                   advice.is_for_all ? "the kernel's" : "its", amount_text(arena, advice.sectors_before),
                   amount_text(arena, advice.sectors_after));
  report_gain(inquiry, finding);
}

static void uncoalesced(const Inquiry *inquiry) {
  AccessUses uses = inquiry->study->uses;
  for (bool *is_told = NEW_ARRAY(inquiry->report->arena, bool, uses.count);;) {
    const AccessUse *worst = NULL;
    FOR_EACH (use, uses)
      if (is_uncoalesced(use) && !is_told[use - uses.items] &&
          (!worst || use->transactions - use->ideal > worst->transactions - worst->ideal))
        worst = use;
    if (!worst) return;
    report_uncoalesced(inquiry, worst, is_told);
  }
}

// ---- The rest each blame the use that has most of something.

typedef double Weight(const AccessUse *use);

typedef struct {
  const AccessUse *use; // NULL if none has any.
  double total;
} Heaviest;

static Heaviest heaviest(const Inquiry *inquiry, Weight *weight, Finding *finding) {
  Heaviest found = {0};
  FOR_EACH (use, inquiry->study->uses) {
    found.total += weight(use);
    if (weight(use) > (found.use ? weight(found.use) : 0)) found.use = use;
  }
  if (found.use) finding->location = found.use->location;
  FOR_EACH (use, inquiry->study->uses)
    if (weight(use) > 0.1 * found.total) finding_add_line(inquiry->report->arena, finding, use->location);
  return found;
}

static double constant_excess(const AccessUse *use) {
  return use->realm == REALM_CONSTANT ? use->transactions - use->ideal : 0;
}

static void constant_divergence(const Inquiry *inquiry) {
  Finding finding = {
      RULE_CONSTANT_DIVERGENCE,
      .fix = "constant memory serves one address at a time: keep a table that lanes index differently in "
             "shared memory, or in global memory behind `const __restrict__`",
      .gain = within_headroom(inquiry, gain_from_relieving(inquiry->loads.units[UNIT_CONSTANT], 0.9)),
      .proof = "this line's reads, in cuda_analyze_memory"};
  const AccessUse *use = heaviest(inquiry, constant_excess, &finding).use;
  if (use) finding.message = excess_text(inquiry, use), report_gain(inquiry, finding);
}

static double spill_cycles(const AccessUse *use) { return use->is_spill ? use->cycles : 0; }
static double array_cycles(const AccessUse *use) {
  return use->realm == REALM_LOCAL && !use->is_spill ? use->cycles : 0;
}

static void local_memory(const Inquiry *inquiry) {
  Arena *arena = inquiry->report->arena;
  const Kernel *kernel = inquiry->study->kernel;
  Finding spills = {RULE_SPILLS, .fix = SPILLS_FIX, .proof = "spill_bytes, in cuda_analyze"},
          array = {RULE_LOCAL_ARRAY, .fix = LOCAL_ARRAY_FIX, .proof = "stack_bytes, in cuda_analyze"};
  Heaviest spilled = heaviest(inquiry, spill_cycles, &spills),
           indexed = heaviest(inquiry, array_cycles, &array);
  double all = study_cycles(inquiry->study);
  if (spilled.use) {
    spills.message = str_printf(
        arena,
        "with %d registers a thread, %d bytes are spilled; saving and restoring them is %.0f%% of L1's work",
        kernel->registers, kernel->spill_store_bytes, 100 * spilled.total / all);
    spills.gain = gain_in_l1(inquiry, spilled.total), report_gain(inquiry, spills);
  }
  if (indexed.use) {
    array.message =
        str_printf(arena, "an array is in local memory, and its accesses are %.0f%% of L1's work: %s",
                   100 * indexed.total / all, excess_text(inquiry, indexed.use));
    array.gain = gain_in_l1(inquiry, indexed.total), report_gain(inquiry, array);
  }
}

static double queue_of(const AccessUse *use) {
  double queue = use->verb == VERB_ATOMIC && use->realm == REALM_GLOBAL && !use->worst ? use->lanes : 0;
  FOR_EACH (site, use->sites) queue = fmax(queue, (*site)->queue);
  return queue;
}

static void global_atomics(const Inquiry *inquiry) {
  enum { SHORTEST_QUEUE = 256 }; // It takes under half a microsecond.
  Arena *arena = inquiry->report->arena;
  double busy = inquiry->loads.units[UNIT_ATOMICS];
  Finding finding = {.proof = "the time, in cuda_profile"};
  const AccessUse *use = heaviest(inquiry, queue_of, &finding).use;
  if (!use || busy < 20 || queue_of(use) < SHORTEST_QUEUE) return;
  double blocks = (double)volume_of(inquiry->study->launch->shape.grid);
  double lanes = use->lanes / use->requests, warps = howmany(inquiry->study->needs.threads, WARP_THREADS);
  // The assembler combines a warp's integer atomics on one address by itself.
  bool is_combined = use->worst && lane_pattern(use->worst).layout == LAYOUT_SAME &&
                     queue_of(use) < 1.5 * use->requests && 2 * queue_of(use) > use->requests;
  bool is_per_warp = queue_of(use) > 1.5 * blocks, is_per_thread = is_per_warp && lanes > 2 && !is_combined;
  finding.rule = is_per_thread ? RULE_ATOMIC_CONTENTION : RULE_SERIAL_ATOMICS;
  finding.message = str_printf(
      arena, "%s queue up%s, which is %.0f%% of the time; %s", plural(arena, use),
      use->worst ? str_printf(arena, ", %s of them at one place", amount_text(arena, queue_of(use))) : "",
      busy,
      is_per_thread ? "each thread makes its own"
      : is_per_warp ? "each warp makes one"
                    : "each block makes one");
  finding.fix = !is_per_thread
                    ? "give each thread more elements, with a grid-stride loop, and combine the warps' "
                      "values in shared memory, so that a few hundred blocks make one atomic each"
                : use->worst && lane_pattern(use->worst).layout != LAYOUT_SAME
                    ? "give each block its own totals in shared memory, and add those to the global ones "
                      "once, at its end"
                    : "combine the values within the warp (__shfl_xor_sync) or the block first, and let one "
                      "thread make the atomic";
  finding.gain =
      within_headroom(inquiry, gain_from_relieving(busy, 1 - 1 / (is_per_thread ? lanes : fmax(warps, 4))));
  report_gain(inquiry, finding);
}

static double shared_queue(const AccessUse *use) {
  return use->realm == REALM_SHARED && use->verb == VERB_ATOMIC && use->transactions > 4 * use->ideal
             ? use->transactions - use->ideal
             : 0;
}

static void shared_atomics(const Inquiry *inquiry) {
  Finding finding = {RULE_ATOMIC_CONTENTION,
                     .fix = "combine the values of lanes that share an address first (__match_any_sync, or "
                            "shuffles), or keep several copies of the totals",
                     .proof = "this line's wavefronts, in cuda_analyze_memory"};
  Heaviest found = heaviest(inquiry, shared_queue, &finding);
  if (found.use)
    finding.message = excess_text(inquiry, found.use), finding.gain = gain_in_l1(inquiry, found.total),
    report_gain(inquiry, finding);
}

static double repeats_of(const AccessUse *use) { return use->repeats; }

static double global_requests(const Study *study) {
  double requests = 0;
  FOR_EACH (use, study->uses) requests += use->realm == REALM_GLOBAL ? use->requests : 0;
  return requests;
}

bool study_repeats_itself(const Study *study) {
  double repeats = 0;
  FOR_EACH (use, study->uses) repeats += use->repeats;
  return repeats > 0.2 * global_requests(study);
}

// Returns whether it has told of data that is used again.
static bool repeated_accesses(const Inquiry *inquiry) {
  Arena *arena = inquiry->report->arena;
  const Study *study = inquiry->study, *restricted = inquiry->restricted;
  if (!study_repeats_itself(study)) return false;
  Finding finding = {RULE_DATA_REUSE, .proof = "this line's requests, in cuda_analyze_memory"};
  Heaviest found = heaviest(inquiry, repeats_of, &finding);
  if (!found.use) return false;
  double before = global_requests(study), after = restricted ? global_requests(restricted) : before;
  const char *repeats =
      str_printf(arena, "%.0f%% of the %s are to an address that the same thread has %s before",
                 100 * found.use->repeats / found.use->requests, plural(arena, found.use),
                 found.use->verb == VERB_LOAD ? "read" : "written");
  if (after < before - 0.5 * found.total) {
    SizeTaken size = inquiry->profile ? SIZE_AS_GIVEN : SIZE_TO_FILL;
    finding.rule = RULE_ALIASING,
    finding.message = str_printf(
        arena, "%s: the pointers may overlap, so the compiler keeps every access, and in order", repeats);
    finding.fix =
        str_printf(arena,
                   "if the buffers never overlap, mark the kernel's pointers __restrict__; or keep the value "
                   "in a local variable. Compiled and run so, its %s global requests become %s",
                   amount_text(arena, before), amount_text(arena, after));
    finding.gain = within_headroom(inquiry, loads_estimate(study, &inquiry->model, size, 0).us /
                                                loads_estimate(restricted, &inquiry->model, size, 0).us);
  } else {
    finding.message = repeats,
    finding.fix = "keep the value in a register, or in shared memory if there are many";
    finding.gain = gain_in_l1(inquiry, found.total * found.use->cycles / found.use->requests);
  }
  report_gain(inquiry, finding);
  return true;
}

static double load_cycles(const AccessUse *use) {
  return use->verb == VERB_LOAD && use->realm <= REALM_SHARED ? use->cycles * use->ideal / use->transactions
                                                              : 0;
}

// Shared memory costs L1 as much as a hit does, so the gain is in using each value for several results.
static void data_reuse(const Inquiry *inquiry) {
  Arena *arena = inquiry->report->arena;
  const Traffic *traffic = &inquiry->study->traffic;
  double shared[VERB_COUNT] = {0}, loaded = traffic->used_bytes[VERB_LOAD];
  FOR_EACH (use, inquiry->study->uses)
    shared[use->verb] += use->realm == REALM_SHARED && use->worst ? use->used_bytes : 0;
  Finding finding = {RULE_DATA_REUSE, .proof = "the loads' requests, in cuda_analyze_memory"};
  Heaviest found = heaviest(inquiry, load_cycles, &finding);
  if (!found.use) return;
  if (found.use->realm == REALM_GLOBAL && traffic->reread_bytes > 0.7 * loaded) {
    finding.message = str_printf(arena, "a block reads each byte from global memory %.1f times",
                                 loaded / fmax(1, loaded - traffic->reread_bytes));
    finding.fix = "load a tile once into shared memory, and have each thread make several results from the "
                  "values in its registers";
  } else if (found.use->realm == REALM_SHARED && shared[VERB_STORE] &&
             shared[VERB_LOAD] > 6 * shared[VERB_STORE] && inquiry->study->work.fp32 < 2 * found.total &&
             !inquiry->study->work.tensor_flops) {
    finding.message =
        str_printf(arena,
                   "each byte of shared memory is read %.0f times, with only %.1f arithmetic instructions "
                   "for each wavefront",
                   shared[VERB_LOAD] / shared[VERB_STORE], inquiry->study->work.fp32 / found.total);
    finding.fix = "have each thread make several results, such as 4 x 4, so that a value is used from a "
                  "register several times";
  } else {
    return;
  }
  finding.gain = gain_in_l1(inquiry, 0.6 * found.total);
  if (finding.gain > 1.05) report_gain(inquiry, finding);
}

bool could_be_wider(const Study *study, const AccessUse *use) {
  if (use->realm != REALM_GLOBAL || use->verb == VERB_ATOMIC || !use->worst || use->worst->bytes >= 16)
    return false;
  LanePattern pattern = lane_pattern(use->worst);
  if (pattern.layout == LAYOUT_PACKED) return pattern.shape->cost.queue == 1 && !(pattern.slip % 16);
  return pattern.layout == LAYOUT_STRIDED && !(pattern.stride % (2 * use->worst->bytes)) &&
         takes_neighbours(study, use->worst);
}

// Wider loads put more bytes in flight for each wait.
static void narrow_accesses(const Inquiry *inquiry) {
  const AccessUse *most = NULL;
  FOR_EACH (use, inquiry->study->uses)
    if (use->verb == VERB_LOAD && !is_uncoalesced(use) && could_be_wider(inquiry->study, use) &&
        (!most || use->requests > most->requests))
      most = use;
  if (!most || most->requests < 0.2 * global_requests(inquiry->study) ||
      most->worst->bytes > (inquiry->profile ? 4 : 2))
    return;
  Arena *arena = inquiry->report->arena;
  double gain = within_headroom(
      inquiry, gain_from_relieving(inquiry->loads.waiting, most->worst->bytes > 2 ? 0.35 : 0.6));
  if (gain < 1.1) return;
  report_gain(inquiry, (Finding){RULE_NARROW_ACCESS, .location = most->location,
                                 .message = str_printf(
                                     arena, "%s move %s a lane, so few bytes are in flight while warps wait",
                                     plural(arena, most), str_count(arena, most->worst->bytes, "byte")),
                                 .fix = str_printf(arena,
                                                   "give each thread %u neighbouring elements, and move them "
                                                   "as one float4 or int4; treat the tail apart",
                                                   16 / most->worst->bytes),
                                 .gain = gain, .proof = "DRAM's share of its peak, in cuda_profile"});
}

void report_memory_rules(const Inquiry *inquiry) {
  if (!repeated_accesses(inquiry)) data_reuse(inquiry);
  bank_conflicts(inquiry), uncoalesced(inquiry), global_atomics(inquiry), shared_atomics(inquiry);
  constant_divergence(inquiry), local_memory(inquiry), narrow_accesses(inquiry);
}
