#include "agents/analyzer/memory.h"

#include "agents/analyzer/analyzer.h"
#include "agents/analyzer/layout_advice.h"
#include "agents/analyzer/rules.h"

#include <stdlib.h>
#include <sys/param.h>

// The least shared memory that keeps all the blocks that fit, which leaves the most for L1.
Carveout carveout_of(const char *kernel, int capability, BlockNeeds needs) {
  enum { GRANULE_BYTES = 128 };
  const Architecture *arch = arch_of(capability);
  size_t each = roundup(needs.static_shared_bytes + needs.dynamic_shared_bytes +
                            ((size_t)arch->reserved_shared_kib << 10),
                        GRANULE_BYTES);
  int shared = arch_carveout_kib(arch, each * (size_t)MAX(occupancy_of(capability, needs).blocks, 1));
  return (Carveout){kernel, shared, MAX(arch->l1_kib - shared, 0), 100 * shared / arch->sm_shared_kib};
}

static bool could_be_read_only(const Survey *survey, const Study *study, const AccessUse *use) {
  if (use->realm != REALM_GLOBAL || use->verb != VERB_LOAD || !use->worst) return false;
  const PtxLine *line = build_code_line(&survey->code, use->worst->ptx_line);
  FOR_EACH (other, study->uses)
    if (other->realm == REALM_GLOBAL && other->verb != VERB_LOAD && str_equal(other->name, use->name))
      return false;
  return line && ptx_line_is(line, "ld") && !ptx_line_has(line, "nc volatile relaxed acquire cg cs cv");
}

static LineAccess *line_access_for(Arena *arena, LineAccesses *rows, const char *kernel,
                                   const AccessUse *use) {
  FOR_EACH (row, *rows)
    if (row->kernel == kernel && is_same_location(row->location, use->location) && row->realm == use->realm &&
        row->verb == use->verb)
      return row;
  LIST_PUSH(arena, rows, {use->location, kernel, use->realm, use->verb});
  return LIST_LAST(*rows);
}

static void add_once(Arena *arena, Locations *locations, Location location) {
  FOR_EACH (known, *locations)
    if (is_same_location(*known, location)) return;
  LIST_PUSH(arena, locations, location);
}

static void add_counts(LineAccess *row, const AccessUse *use, double launches) {
  row->requests += launches * use->requests, row->transactions += launches * use->transactions,
      row->ideal += launches * use->fewest;
}

static void describe_use(const Survey *survey, const Study *study, const AccessUse *use, LineAccess *row,
                         MemoryAnalysis *memory) {
  Arena *arena = survey->arena;
  if (use->worst && (!row->pattern || (double)study->launches * (use->transactions - use->fewest) >
                                          row->transactions - row->ideal)) {
    LanePattern pattern = lane_pattern(use->worst);
    row->pattern = lane_pattern_text(arena, use->worst, pattern, strides_over_structs(study, use, pattern));
  }
  if (use->name) strings_intern(arena, &row->variables, use->name);
  if (use->verb == VERB_LOAD && could_be_wider(study, use))
    add_once(arena, &memory->could_be_wider, use->location);
  if (could_be_read_only(survey, study, use)) add_once(arena, &memory->could_be_read_only, use->location);
}

// A GPU's figures take the place of the emulator's, whose words stay. It gives none for constants and
// textures.
static void add_rows(const Survey *survey, const Study *study, MemoryAnalysis *memory) {
  const char *kernel = study->kernel->name;
  FOR_EACH (use, study->uses) {
    LineAccess *row = line_access_for(survey->arena, &memory->accesses, kernel, use);
    describe_use(survey, study, use, row, memory);
    if (!study->is_measured || use->realm > REALM_LOCAL) add_counts(row, use, (double)study->launches);
  }
  FOR_EACH (use, study->measured)
    add_counts(line_access_for(survey->arena, &memory->accesses, kernel, use), use, (double)study->launches);
}

static CountSource source_of(const Study *study) {
  if (study->is_measured) return COUNTS_MEASURED;
  return study->tally->counted_blocks < study->launches * volume_of(study->launch->shape.grid)
             ? COUNTS_SAMPLED
             : COUNTS_EMULATED;
}

static void add_traffic(Traffic *sum, const Traffic *own, double launches) {
  for (Verb verb = 0; verb < VERB_COUNT; verb++)
    sum->used_bytes[verb] += launches * own->used_bytes[verb],
        sum->requested_bytes[verb] += launches * own->requested_bytes[verb];
  sum->needed_bytes += launches * own->needed_bytes, sum->l2_bytes += launches * own->l2_bytes;
  sum->dram_read_bytes += launches * own->dram_read_bytes,
      sum->dram_written_bytes += launches * own->dram_written_bytes;
  sum->reread_bytes += launches * own->reread_bytes, sum->repeated_bytes += launches * own->repeated_bytes;
}

static int in_source_order(const void *left, const void *right) {
  const LineAccess *a = left, *b = right;
  int files = strcmp(a->location.file ? a->location.file : "", b->location.file ? b->location.file : "");
  if (files || a->location.line != b->location.line)
    return files ? files : a->location.line - b->location.line;
  if (a->kernel != b->kernel) return strcmp(a->kernel, b->kernel);
  return a->verb != b->verb ? (int)a->verb - (int)b->verb : (int)a->realm - (int)b->realm;
}

MemoryAnalysis *memory_analysis_of(const Census *census, const Study *only) {
  const Survey *survey = census->survey;
  MemoryAnalysis *memory = NEW(survey->arena, MemoryAnalysis);
  FOR_EACH (study, survey->studies) {
    if (!study_is_counted(study) ||
        (only ? study->kernel != only->kernel : !census_is_in_focus(census, study)))
      continue;
    add_rows(survey, study, memory);
    add_traffic(&memory->traffic, &study->traffic, (double)study->launches);
    memory->source = MAX(memory->source, source_of(study));
    bool is_new = true;
    FOR_EACH (carveout, memory->carveouts) is_new &= carveout->kernel != study->kernel->name;
    if (is_new)
      LIST_PUSH(survey->arena, &memory->carveouts,
                carveout_of(study->kernel->name, survey->program->target.capability, study->needs));
  }
  size_t kept = 0;
  FOR_EACH (row, memory->accesses)
    if (row->requests) memory->accesses.items[kept++] = *row;
  memory->accesses.count = kept;
  if (memory->accesses.count)
    qsort(memory->accesses.items, memory->accesses.count, sizeof(LineAccess), in_source_order);
  return memory->carveouts.count ? memory : NULL;
}

static size_t largest_launch(const Census *census) {
  Launches launches = census->survey->program->plan.execution.launches;
  size_t largest = 0;
  double most = -1;
  for (size_t i = 0; i < launches.count; i++) {
    double threads =
        (double)volume_of(launches.items[i].shape.grid) * (double)volume_of(launches.items[i].shape.block);
    if (threads > most && census_is_in_focus(census, study_of_launch(census->survey, i)))
      most = threads, largest = i;
  }
  return largest;
}

static bool names_gpu(const Request *request) {
  return request->device && !str_is_in(request->device, "auto emulator");
}

static bool measure_studies(Census *census) {
  enum { MOST_MEASURED = 8 }; // Each needs a new process.
  const Subject *subject = &census->trial.subject;
  size_t measured = 0;
  FOR_EACH (study, census->survey->studies) {
    if (!census_is_in_focus(census, study) || (study->tally && !names_gpu(subject->request)) ||
        measured == MOST_MEASURED)
      continue;
    if (!census_measure(census, (size_t)(study->launch - subject->program.plan.execution.launches.items)))
      return false;
    if (!study->is_measured) return true;
    measured++,
        devices_expect_patching(
            subject->gpu); // For the next, or for the next call, which is usually the same after an edit.
  }
  return true;
}

// `counters` stays NULL if the GPU refuses them.
static bool use_gpu(Census *census, const Counters **counters) {
  Trial *trial = &census->trial;
  Task *task = trial->subject.task;
  Counters *read = NEW(task->arena, Counters);
  if (device_count(task, &trial->device, largest_launch(census), read))
    *counters = read;
  else if (!report_lack(task, trial->subject.report))
    return false;
  return census_collect(census) && measure_studies(census);
}

static void apply_rules(Census *census, MemoryAnalysis *memory) {
  const Survey *survey = census->survey;
  Report *report = census->trial.subject.report;
  GpuModel model = subject_model(&census->trial.subject);
  double all_us = 0, *kernel_us = NEW_ARRAY(report->arena, double, survey->program->kernels.count);
  FOR_EACH (study, survey->studies) {
    double us = census_is_in_focus(census, study)
                    ? (double)study->launches * loads_estimate(study, &model, SIZE_TO_FILL, 0).us
                    : 0;
    all_us += us, kernel_us[study->kernel - survey->program->kernels.items] += us;
  }
  FOR_EACH (study, survey->studies) {
    if (!census_is_in_focus(census, study)) continue;
    if (!study_is_counted(study)) {
      report->incomplete = true;
      report_add(report,
                 (Finding){RULE_SAMPLED, SEVERITY_WARNING, study->launch_location,
                           str_printf(report->arena,
                                      "no block of %s ran to its end on the emulator, so it was not counted",
                                      study->kernel->name),
                           "use smaller sizes through `set`, or a GPU"});
      continue;
    }
    report_memory_rules(&(Inquiry){report, survey, study, model,
                                   loads_estimate(study, &model, SIZE_TO_FILL, 0),
                                   census_restricted(census, study), NULL, memory,
                                   1 - kernel_us[study->kernel - survey->program->kernels.items] / all_us});
  }
}

static void summarise(Report *report) {
  Strings rules = {0};
  FOR_EACH (finding, report->findings)
    if (finding->gain && finding->severity == SEVERITY_WARNING)
      strings_intern(report->arena, &rules, rule_name(finding->rule));
  report->summary =
      str_printf(report->arena, "%s; %s", report->summary,
                 rules.count ? str_printf(report->arena, "to mend: %s", str_join(report->arena, rules, ", "))
                             : "no access wastes much");
  if (rules.count && report_verdict(report) != VERDICT_FAIL)
    report->next = "make the first change alone, and call again; cuda_profile says what it gains";
}

static bool examine(Census *census) {
  Report *report = census->trial.subject.report;
  const Counters *counters = NULL;
  if (!census_check_focus(census) || (census->trial.subject.gpu && !use_gpu(census, &counters))) return false;
  MemoryAnalysis *memory = memory_analysis_of(census, NULL);
  report->memory = memory;
  apply_rules(census, memory);
  if (!memory) return true;
  memory->counters = counters,
  memory->counted_kernel = study_of_launch(census->survey, largest_launch(census))->kernel->name;
  if (census->trial.subject.gpu && memory->source != COUNTS_MEASURED)
    report->ran_on = "emulator",
    report->device = str_printf(report->arena, "the emulator, and for the results on %s", report->device);
  summarise(report);
  return true;
}

bool analyzer_examine_memory(Task *task, const Request *request, Report *report) {
  Census census;
  task->steps = 3;
  bool ok = census_begin(&census, task, request, report) && (!census.trial.ran_to_end || examine(&census));
  census_end(&census);
  return ok;
}
