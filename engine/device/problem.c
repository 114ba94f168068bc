#include "engine/device/problem.h"

#include "engine/arch/arch.h"
#include "engine/device/reference_steps.h"

#include <sys/param.h>

// Room for the histogram, which is the largest result.
enum { RESULT_BYTES = HISTOGRAM_BINS * sizeof(Bits) };

LaunchShape problem_launch_shape(const ResidentProblem *resident, uint64_t threads) {
  uint32_t blocks =
      (uint32_t)MIN(howmany(MAX(threads, 1), ENGINE_BLOCK_THREADS), resident->machine->resident_blocks);
  return (LaunchShape){{blocks, 1, 1},
                       {(uint32_t)MIN(roundup(MAX(threads, 1), WARP_THREADS), ENGINE_BLOCK_THREADS), 1, 1}};
}

bool problem_launch_check(Task *task, const ResidentProblem *resident, CheckKernel kernel, uint64_t threads,
                          void *argument) {
  static const char *const symbols[] = {"cuda_mcp_compare", "cuda_mcp_histogram", "cuda_mcp_differ",
                                        "cuda_mcp_flush",   "cuda_mcp_adopt",     "cuda_mcp_mark"};
  if (resident->machine->check) return resident->machine->check(kernel, argument), true;
  Call call = {resident->checks_module, symbols[kernel], problem_launch_shape(resident, threads), &argument};
  Fault fault = {0};
  return resident->machine->launch(task, &call, &fault) &&
         (!fault.kind || FAIL_AS(task, FAILURE_ENVIRONMENT, "%s failed: %s", call.symbol, fault.message));
}

// Runs a check kernel that leaves `size` bytes in the results region.
static bool measure(Task *task, const ResidentProblem *resident, CheckKernel kernel, uint64_t threads,
                    void *argument, void *result, size_t size) {
  return resident->machine->set(task, resident->results.start, 0, size) &&
         problem_launch_check(task, resident, kernel, threads, argument) &&
         resident->machine->read(task, result, resident->results.start, size);
}

// What the buffer that this one's name means in the end started as.
static Address untouched_address(const ResidentProblem *resident, int buffer) {
  return problem_initial_address(resident, resident->holders[buffer]);
}

static WantedValues values_of(const ResidentProblem *resident, const Problem *problem, int index,
                              Address wanted) {
  const PlanBuffer *buffer = &problem->buffers.items[index];
  return (WantedValues){wanted, resident->buffers[index].lanes.start, buffer_values(buffer),
                        (unsigned)buffer->layout.lanes.count, (unsigned)buffer->shape.element_bytes};
}

static WantedValues wanted_values(const ResidentProblem *resident, const Problem *problem, size_t check) {
  return values_of(resident, problem, problem->checks.items[check].buffer,
                   resident->checks[check].wanted.start);
}

static CompareArguments comparison_of(const ResidentProblem *resident, const Problem *problem, size_t check,
                                      Address got) {
  const PlanCheck *planned = &problem->checks.items[check];
  CompareArguments arguments = {wanted_values(resident, problem, check), got,
                                untouched_address(resident, planned->buffer), resident->results.start,
                                .tolerance = planned->tolerance};
  arguments.tolerance.scale = resident->checks[check].traits.scale;
  return arguments;
}

static bool compare(Task *task, const ResidentProblem *resident, const Problem *problem, size_t check,
                    Address got, uint64_t first, Comparison *result) {
  CompareArguments arguments = comparison_of(resident, problem, check, got);
  arguments.first = first;
  arguments.is_search = first || got != problem_final_address(resident, problem->checks.items[check].buffer);
  return measure(task, resident, CHECK_COMPARE, arguments.values.count, &arguments, result, sizeof *result);
}

// The bits of a positive double sort as its value does, so the median is found a digit at a time: to 22 bits.
static bool median_magnitude(Task *task, const ResidentProblem *resident, WantedValues values,
                             double *median) {
  enum { TOP_SHIFT = 63 - HISTOGRAM_BITS, LAST_SHIFT = TOP_SHIFT - 2 * HISTOGRAM_BITS };
  HistogramArguments arguments = {.values = values, .bins = resident->results.start};
  Bits *bins = NEW_ARRAY(task->arena, Bits, HISTOGRAM_BINS), below = 0;
  *median = 0;
  for (arguments.shift = TOP_SHIFT; arguments.shift >= LAST_SHIFT; arguments.shift -= HISTOGRAM_BITS) {
    if (!measure(task, resident, CHECK_HISTOGRAM, values.count, &arguments, bins, RESULT_BYTES)) return false;
    Bits total = 0, bin = 0;
    for (size_t i = 0; i < HISTOGRAM_BINS; i++) total += bins[i];
    if (!total) return true;
    if (arguments.shift == TOP_SHIFT) below = (total - 1) / 2;
    while (below >= bins[bin]) below -= bins[bin++];
    arguments.prefix = arguments.prefix << HISTOGRAM_BITS | bin;
  }
  *median = double_of(arguments.prefix << LAST_SHIFT);
  return true;
}

static bool has_float(const PlanBuffer *buffer) {
  FOR_EACH (lane, buffer->layout.lanes)
    if (format_is_float(lane->format)) return true;
  return false;
}

static bool study_check(Task *task, ResidentProblem *resident, const Problem *problem, size_t check) {
  const PlanCheck *planned = &problem->checks.items[check];
  const PlanBuffer *buffer = &problem->buffers.items[planned->buffer];
  CheckTraits *traits = &resident->checks[check].traits;
  if (has_float(buffer) &&
      !median_magnitude(task, resident, wanted_values(resident, problem, check), &traits->scale))
    return false;
  Comparison zeros, untouched = {.wrong = 1};
  if (!compare(task, resident, problem, check, 0, 0, &zeros) ||
      (buffer->has_contents && !compare(task, resident, problem, check,
                                        problem_initial_address(resident, planned->buffer), 0, &untouched)))
    return false;
  traits->is_partial = resident->checks[check].reach != WANTED_ALL;
  traits->zeros_pass = !zeros.wrong && !traits->is_partial;
  traits->untouched_passes = !untouched.wrong && !traits->is_partial;
  return true;
}

// Each buffer's is its own, so that a copy from one guard zone to another shows. For floating-point buffers
// it is a NaN at every width, so that a stray read spoils the result; as a double it is signalling, so that
// arithmetic in place changes it.
static uint32_t guard_word(const PlanBuffer *buffer, uint32_t index) {
  if (has_float(buffer)) return (0xfff1u + index % 7) << 16 | (0xff81u + index);
  return 0x01010101u * (0x81 + index);
}

// All ones is a NaN in every floating-point format, but for an integer it is the likely -1. The hidden one is
// a large finite number at every width.
static uint32_t poison_word(const Problem *problem, const PlanBuffer *buffer) {
  return !buffer->is_poisoned    ? 0
         : problem->hides_poison ? 0x5b6d5b6d
         : has_float(buffer)     ? 0xffffffff
                                 : 0xcdcdcdcd;
}

static bool allocate_buffer(Task *task, ResidentProblem *resident, const Problem *problem, int index) {
  const PlanBuffer *buffer = &problem->buffers.items[index];

  const Machine *machine = resident->machine;
  ResidentBuffer *regions = &resident->buffers[index];
  size_t bytes = buffer_bytes(buffer), lane_bytes = buffer->layout.lanes.count * sizeof(Lane);
  regions->bytes = bytes, regions->has_contents = buffer->has_contents;
  if (!machine->allocate(task, bytes + 2 * machine->guard_bytes, true, &regions->working) ||
      !machine->allocate(task, regions->working.bytes, false, &regions->initial) ||
      !machine->allocate(task, lane_bytes, false, &regions->lanes) ||
      !machine->write(task, regions->lanes.start, buffer->layout.lanes.items, lane_bytes) ||
      (machine->guard_bytes && !machine->set(task, regions->initial.start,
                                             guard_word(buffer, (uint32_t)index), regions->working.bytes)))
    return false;
  if (machine->label) machine->label(regions->working, buffer, index);
  Address start = problem_initial_address(resident, index);
  if (buffer->loaded.size) return machine->write(task, start, buffer->loaded.data, bytes);
  uint32_t word = poison_word(problem, buffer);
  size_t whole_words = bytes / 4 * 4;
  return machine->set(task, start, word, whole_words) &&
         machine->write(task, start + whole_words, &word, bytes % 4);
}

static bool allocate_all(Task *task, ResidentProblem *resident, const Problem *problem,
                         ReferenceArguments *arguments) {
  const Machine *machine = resident->machine;
  for (int i = 0; i < (int)problem->buffers.count; i++) {
    if (!allocate_buffer(task, resident, problem, i)) return false;
    arguments->initial[i] = problem_initial_address(resident, i);
  }
  for (size_t i = 0; i < problem->checks.count; i++) {
    const PlanCheck *planned = &problem->checks.items[i];
    ResidentCheck *check = &resident->checks[i];
    size_t bytes = buffer_values(&problem->buffers.items[planned->buffer]) * sizeof(Bits);
    if (!machine->allocate(task, bytes, false, &check->wanted) ||
        !machine->set(task, check->wanted.start, UNCHECKED_HALF, bytes) ||
        (planned->needs_scratch && !machine->allocate(task, bytes, false, &check->scratch)))
      return false;
    arguments->wanted[i] = check->wanted.start;
    arguments->scratch[i] = check->scratch.start;
  }
  return true;
}

static void release(const Machine *machine, Region *region) {
  if (region->start) machine->release(*region);
  *region = (Region){0};
}

void problem_release(ResidentProblem *resident) {
  resident->is_ready = false;
  for (ResidentBuffer *buffer = resident->buffers; buffer < resident->buffers + MOST_BUFFERS; buffer++) {
    release(resident->machine, &buffer->working);
    release(resident->machine, &buffer->initial);
    release(resident->machine, &buffer->lanes);
    release(resident->machine, &buffer->staged);
  }
  for (ResidentCheck *check = resident->checks; check < resident->checks + MOST_CHECKS; check++) {
    release(resident->machine, &check->wanted);
    release(resident->machine, &check->scratch);
    *check = (ResidentCheck){0};
  }
}

bool problem_begin(Task *task, ResidentProblem *resident, const Plan *plan, uint64_t budget) {
  const Machine *machine = resident->machine;
  const Problem *problem = &plan->problem;
  if (!machine->check && !resident->checks_module &&
      !machine->load(task, plan->checks_code, &resident->checks_module))
    return false;
  if (!resident->results.start && !machine->allocate(task, RESULT_BYTES, false, &resident->results))
    return false;
  Hash key = hash_bytes(wire_encode(task->arena, problem_codec, problem));
  // A plan's own setups are run anew, since they may leave something in its module.
  if (resident->is_ready && hash_equal(key, resident->key) && !plan->execution.setups.count &&
      (!resident->is_partial || budget == resident->budget))
    return true;

  task_announce(task, "making the script's contents and wanted values");
  problem_release(resident);
  resident->arguments = (ReferenceArguments){.fault = resident->results.start,
                                             .breaches = resident->results.start + sizeof(IndexFault),
                                             .seed = problem->seed};
  resident->key = key, resident->budget = budget, resident->is_partial = false;
  resident->buffer_count = problem->buffers.count;
  for (size_t i = 0; i < MOST_BUFFERS; i++) resident->holders[i] = (uint8_t)i;
  return allocate_all(task, resident, problem, &resident->arguments);
}

bool problem_adopt_outputs(Task *task, ResidentProblem *resident, const Problem *problem,
                           const RunEvidence *evidence) {
  for (size_t i = 0; i < problem->checks.count; i++) {
    int buffer = problem->checks.items[i].buffer, holder = resident->holders[buffer];
    const BufferEvidence *left = &evidence->buffers.items[holder];
    AdoptArguments arguments = {wanted_values(resident, problem, i), problem_final_address(resident, buffer),
                                resident->buffers[holder].has_contents ? 0
                                                                       : untouched_address(resident, buffer)};
    if (!problem_launch_check(task, resident, CHECK_ADOPT, arguments.values.count, &arguments)) return false;
    resident->checks[i].reach = left->has_unknown ? WANTED_SOME : WANTED_ALL;
    resident->checks[i].traits.is_input = holder == buffer && !left->inside.bytes && !left->has_unknown;
  }
  return true;
}

bool problem_finish(Task *task, ResidentProblem *resident, const Problem *problem) {
  for (size_t i = 0; i < problem->checks.count; i++) {
    release(resident->machine, &resident->checks[i].scratch);
    resident->is_partial |= resident->checks[i].reach != WANTED_ALL;
    if (resident->checks[i].reach != WANTED_DEFERRED && !study_check(task, resident, problem, i))
      return false;
  }
  return resident->is_ready = true;
}

bool problem_keep_contents(Task *task, const ResidentProblem *resident) {
  for (int i = 0; i < (int)resident->buffer_count; i++)
    if (!resident->machine->copy(task, problem_initial_address(resident, i),
                                 problem_buffer_address(resident, i), resident->buffers[i].bytes))
      return false;
  return true;
}

bool problem_reset_buffer(Task *task, const ResidentProblem *resident, size_t buffer) {
  const ResidentBuffer *regions = &resident->buffers[buffer];
  if (resident->machine->leaves_unwritten && !regions->has_contents) return true;
  return resident->machine->copy(task, regions->working.start, regions->initial.start,
                                 regions->working.bytes);
}

static bool read_wrong_value(Task *task, const ResidentProblem *resident, const Problem *problem,
                             size_t check, WrongValue *wrong) {
  const Machine *machine = resident->machine;
  int index = problem->checks.items[check].buffer;
  const PlanBuffer *buffer = &problem->buffers.items[index];
  Format format = buffer_lane(buffer, wrong->index).format;
  uint64_t offset = buffer_offset(buffer, wrong->index);
  Bits got = 0, initial = 0;
  bool ok =
      machine->read(task, &got, problem_final_address(resident, index) + offset, format_bytes(format)) &&
      machine->read(task, &initial, untouched_address(resident, index) + offset, format_bytes(format)) &&
      machine->read(task, &wrong->want, resident->checks[check].wanted.start + wrong->index * sizeof(Bits),
                    sizeof(Bits));
  wrong->got = widen(format, got);
  wrong->untouched = got == initial;
  return ok;
}

static bool examine_check(Task *task, const ResidentProblem *resident, const Problem *problem, size_t check,
                          CheckEvidence *evidence) {
  Address got = problem_final_address(resident, problem->checks.items[check].buffer);
  evidence->traits = resident->checks[check].traits;
  if (!compare(task, resident, problem, check, got, 0, &evidence->totals)) return false;
  Comparison rest = evidence->totals;
  while (rest.wrong) {
    WrongValue *wrong = &evidence->first[evidence->shown++];
    wrong->index = ~rest.first_wrong_inverted;
    if (!read_wrong_value(task, resident, problem, check, wrong)) return false;
    if (evidence->shown == MOST_WRONG_VALUES) break;
    if (!compare(task, resident, problem, check, got, wrong->index + 1, &rest)) return false;
  }
  return true;
}

static bool is_known(const Machine *machine, Address at, size_t bytes) {
  return !machine->is_known || machine->is_known(at, bytes);
}

static bool examine_buffer(Task *task, const ResidentProblem *resident, size_t index,
                           BufferEvidence *evidence) {
  const ResidentBuffer *regions = &resident->buffers[index];
  uint64_t guard = evidence->guard_bytes = resident->machine->guard_bytes;
  const uint64_t edges[] = {0, guard, guard + regions->bytes, regions->working.bytes};
  Difference parts[COUNT_OF(edges) - 1];
  if (!resident->machine->set(task, resident->results.start, 0, sizeof parts)) return false;
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    DifferArguments arguments = {regions->working.start, regions->initial.start,
                                 resident->results.start + i * sizeof *parts, edges[i], edges[i + 1]};
    if (!problem_launch_check(task, resident, CHECK_DIFFER, (edges[i + 1] - edges[i]) / 4, &arguments))
      return false;
  }
  if (!resident->machine->read(task, parts, resident->results.start, sizeof parts)) return false;
  evidence->has_unknown = !is_known(resident->machine, regions->working.start, regions->working.bytes);
  evidence->before = parts[0], evidence->inside = parts[1], evidence->after = parts[2];
  return true;
}

static bool read_bytes(Task *task, const Machine *machine, Address from, size_t size, Bytes *bytes) {
  void *data = arena_alloc(task->arena, size);
  *bytes = (Bytes){data, size};
  return machine->read(task, data, from, size);
}

bool problem_examine_buffers(Task *task, const ResidentProblem *resident, RunEvidence *evidence) {
  evidence->buffers.count = 0;
  for (size_t i = 0; i < resident->buffer_count; i++) {
    LIST_PUSH(task->arena, &evidence->buffers, {0});
    if (!examine_buffer(task, resident, i, LIST_LAST(evidence->buffers))) return false;
  }
  return true;
}

static bool read_excerpt(Task *task, const ResidentProblem *resident, size_t element_bytes,
                         Excerpt *excerpt) {
  const Machine *machine = resident->machine;
  size_t offset = excerpt->first * element_bytes, size = excerpt->count * element_bytes;
  Address start = problem_final_address(resident, excerpt->buffer) + offset;
  if (!read_bytes(task, machine, start, size, &excerpt->contents)) return false;
  if (excerpt->is_for_saving) return true;
  uint8_t *known = arena_alloc(task->arena, excerpt->count);
  for (size_t i = 0; i < excerpt->count; i++)
    known[i] = is_known(machine, start + i * element_bytes, element_bytes);
  excerpt->is_known = (Bytes){known, excerpt->count};
  return read_bytes(task, machine, untouched_address(resident, excerpt->buffer) + offset, size,
                    &excerpt->initial);
}

bool problem_examine(Task *task, ResidentProblem *resident, const Problem *problem, RunEvidence *evidence) {
  for (size_t i = 0; i < problem->checks.count; i++) {
    if (resident->checks[i].reach == WANTED_DEFERRED &&
        !(steps_run_deferred(task, resident, problem, i, evidence) &&
          study_check(task, resident, problem, i)))
      return false;
    if (evidence->failed_step >= 0) return true;
    LIST_PUSH(task->arena, &evidence->checks, {0});
    if (!examine_check(task, resident, problem, i, LIST_LAST(evidence->checks))) return false;
  }
  FOR_EACH (excerpt, evidence->excerpts)
    if (!read_excerpt(task, resident, problem->buffers.items[excerpt->buffer].shape.element_bytes, excerpt))
      return false;
  return problem_examine_buffers(task, resident, evidence) && steps_verify(task, resident, problem, evidence);
}

void problem_inspect_outputs(Arena *arena, const ResidentProblem *resident, const Problem *problem,
                             RunEvidence *evidence) {
  BufferSet expected = 0, verified = 0;
  for (size_t i = 0; i < evidence->checks.count; i++) {
    int buffer = problem->checks.items[i].buffer;
    CompareArguments values = comparison_of(resident, problem, i, problem_final_address(resident, buffer));
    LIST_PUSH(arena, &evidence->blames, {0});
    CheckEvidence *found = &evidence->checks.items[i];
    Blame *blame = LIST_LAST(evidence->blames);
    resident->machine->examine(arena, &values, true, found->totals.wrong ? blame : NULL);
    if (!resident->buffers[resident->holders[buffer]].has_contents &&
        blame->unwritten < found->totals.untouched) {
      found->totals.untouched = blame->unwritten;
      for (size_t shown = 0; shown < found->shown; shown++)
        found->first[shown].untouched &= found->first[shown].index < blame->written_index;
    }
    expected |= 1ULL << buffer;
  }
  FOR_EACH (property, problem->properties) verified |= property->buffers;
  for (int i = 0; i < (int)problem->buffers.count; i++) {
    CompareArguments values = {values_of(resident, problem, i, 0), problem_final_address(resident, i)};
    if (!set_has(expected, (size_t)i))
      resident->machine->examine(arena, &values, set_has(verified, (size_t)i), NULL);
  }
}
