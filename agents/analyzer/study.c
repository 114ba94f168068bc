#include "agents/analyzer/study.h"

#include "agents/analyzer/work.h"
#include "agents/subject.h"

#include <sys/param.h>

static bool is_same_shape(const LaunchShape *a, const LaunchShape *b) {
  return memcmp(a->grid, b->grid, sizeof a->grid) == 0 && memcmp(a->block, b->block, sizeof a->block) == 0 &&
         a->shared_bytes == b->shared_bytes;
}

static void note_fates(Survey *survey, const KernelCode *code) {
  Counting *counting = &survey->counting;
  if (code->sass.count && !counting->fates.count)
    counting->fates.items = NEW_ARRAY(
        survey->arena, PtxFate, counting->fates.count = (size_t)LIST_LAST(survey->code.ptx)->ptx_line + 1);
  FOR_EACH (instruction, code->sass) {
    if (!instruction->origin || sass_is_spill(instruction)) continue;
    PtxFate *fate = &counting->fates.items[instruction->origin->ptx_line];
    uint8_t *bytes = instruction->kind == SASS_LOCAL ? &fate->local_bytes : &fate->bytes;
    *bytes = (uint8_t)MAX(*bytes, instruction->bytes);
    fate->is_combined |= instruction->kind == SASS_WARP, fate->counts_lanes |= instruction->counts_lanes;
  }
}

static Study new_study(Survey *survey, const PlanLaunch *launch) {
  const Program *program = survey->program;
  const Kernel *kernel = kernels_find(program->kernels, launch->symbol);
  Study study = {launch, 0, kernel, script_location(&program->script, launch->at),
                 .needs = kernel_needs(kernel, &launch->shape)};
  study.occupancy = occupancy_of(program->target.capability, study.needs);
  FOR_EACH (earlier, survey->studies)
    if (earlier->kernel == kernel) return study.code = earlier->code, study;
  study.code = kernel_code_read(survey->arena, &survey->code, kernel->symbol);
  note_fates(survey, &study.code);
  return study;
}

Survey *survey_begin(Arena *arena, const Program *program) {
  Survey *survey = NEW(arena, Survey);
  *survey = (Survey){arena, program, scene_of(arena, program),
                     build_code_read(arena, &program->source, &program->build, program->target.capability)};
  FOR_EACH (launch, program->plan.execution.launches) {
    uint32_t group = 0;
    for (const Study *study = survey->studies.items; group < survey->studies.count; group++, study++)
      if (str_equal(study->launch->symbol, launch->symbol) &&
          is_same_shape(&study->launch->shape, &launch->shape))
        break;
    if (group == survey->studies.count) LIST_PUSH(arena, &survey->studies, new_study(survey, launch));
    survey->studies.items[group].launches++;
    LIST_PUSH(arena, &survey->counting.groups, group);
  }
  FOR_EACH (study, survey->studies)
    LIST_PUSH(arena, &survey->counting.group_blocks, study->launches * volume_of(study->launch->shape.grid));
  return survey;
}

Location study_locate(const Survey *survey, const Study *study, int ptx_line) {
  const PtxLine *line = build_code_line(&survey->code, ptx_line);
  return line && line->location.file ? line->location : study->kernel->location;
}

static bool is_same_name(const char *a, const char *b) { return a && b ? str_equal(a, b) : a == b; }

static AccessUse *use_like(Arena *arena, Study *study, AccessUse like) {
  for (size_t i = study->uses.count; i-- > 0;) {
    AccessUse *use = &study->uses.items[i];
    if (is_same_location(use->location, like.location) && use->realm == like.realm &&
        use->verb == like.verb && use->is_spill == like.is_spill && is_same_name(use->name, like.name))
      return use;
  }
  LIST_PUSH(arena, &study->uses, like);
  return LIST_LAST(study->uses);
}

static void add_site(const Survey *survey, Study *study, const SiteTally *site) {
  const PtxLine *line = build_code_line(&survey->code, site->ptx_line);
  DebugVariable variable = {0};
  if (site->variable)
    variable = scene_variable(&survey->scene,
                              (Datum){site->variable, site->buffer, -1, .extent = site->variable_bytes});
  Location location =
      study_locate(survey, study, line && line->location.file ? site->ptx_line : site->caller_ptx_line);
  AccessUse *use = use_like(survey->arena, study,
                            (AccessUse){location, site->realm, site->verb, variable.name, variable.type});
  double scale = study->scale;
  use->requests += scale * (double)site->requests, use->lanes += scale * (double)site->lanes;
  use->transactions += scale * (double)site->transactions, use->ideal += scale * (double)site->ideal,
      use->fewest += scale * (double)site->fewest;
  use->cycles += scale * (double)site->cycles, use->used_bytes += scale * (double)site->used_bytes;
  if (site->traced)
    use->repeats += scale * (double)site->requests * (double)site->repeats / (double)site->traced;
  LIST_PUSH(survey->arena, &use->sites, site);
  const SiteTally *worst = use->worst;
  uint64_t waste = site->transactions - site->ideal, most = worst ? worst->transactions - worst->ideal : 0;
  if (!worst || waste > most || (waste == most && site->requests > worst->requests)) use->worst = site;
}

// A spill runs as often as the instruction of the PTX that it serves, and all its lanes use one offset.
static void add_spills(const Survey *survey, Study *study) {
  FOR_EACH (instruction, study->code.sass) {
    if (!sass_is_spill(instruction)) continue;
    LineRuns most = {0};
    FOR_EACH (runs, study->tally->runs)
      if (runs->ptx_line <= instruction->origin->ptx_line &&
          (runs->ptx_line > most.ptx_line || (runs->ptx_line == most.ptx_line && runs->warps > most.warps)))
        most = *runs;
    if (!most.warps) continue;
    Location location = study_locate(survey, study, instruction->origin->ptx_line);
    AccessUse *use =
        use_like(survey->arena, study,
                 (AccessUse){location, REALM_LOCAL, instruction->is_store ? VERB_STORE : VERB_LOAD,
                             "spilled registers", .is_spill = true});
    double requests = study->scale * (double)most.warps,
           lines = requests * howmany(instruction->bytes, BANK_BYTES);
    use->requests += requests, use->lanes += study->scale * (double)most.lanes, use->cycles += lines;
    use->fewest = use->ideal = use->transactions += lines * CACHE_LINE_BYTES / SECTOR_BYTES;
  }
}

// What the traced blocks touched, scaled up as if the others shared none of it, and then cut to the buffer's
// size.
Traffic footage_traffic(const Study *study, const Footage *footage) {
  double scale = study->trace_scale, bytes = (double)footage->bytes,
         sectors = (double)roundup(footage->bytes, SECTOR_BYTES);
  double read = fmin(sectors, scale * SECTOR_BYTES * (double)footage->read_sectors),
         written = fmin(sectors, scale * SECTOR_BYTES * (double)footage->written_sectors);
  double needed_read =
             read * (double)footage->read_bytes / fmax(1, SECTOR_BYTES * (double)footage->read_sectors),
         needed_written = written * (double)footage->written_bytes /
                          fmax(1, SECTOR_BYTES * (double)footage->written_sectors);
  return (Traffic){.needed_bytes = fmin(bytes, needed_read) + fmin(bytes, needed_written),
                   .dram_read_bytes = read,
                   .dram_written_bytes = written,
                   .l2_bytes = scale * SECTOR_BYTES * (double)footage->block_sectors,
                   .reread_bytes = scale * (double)(footage->loaded_bytes - footage->block_bytes)};
}

static void add_up_traffic(Study *study) {
  Traffic *traffic = &study->traffic;
  FOR_EACH (use, study->uses) {
    if (use->realm != REALM_GLOBAL) continue;
    traffic->used_bytes[use->verb] += use->used_bytes,
        traffic->requested_bytes[use->verb] += SECTOR_BYTES * use->transactions;
    if (use->verb == VERB_LOAD) traffic->repeated_bytes += use->used_bytes * use->repeats / use->requests;
  }
  if (!study->tally) return;
  traffic->l2_bytes = traffic->requested_bytes[VERB_STORE] + traffic->requested_bytes[VERB_ATOMIC];
  FOR_EACH (footage, study->tally->footages) {
    Traffic own = footage_traffic(study, footage);
    traffic->needed_bytes += own.needed_bytes, traffic->l2_bytes += own.l2_bytes,
        traffic->reread_bytes += own.reread_bytes;
    traffic->dram_read_bytes += own.dram_read_bytes, traffic->dram_written_bytes += own.dram_written_bytes;
  }
}

void survey_take_tallies(Survey *survey, const RunEvidence *evidence) {
  for (size_t i = 0; !evidence->fault.kind && i < evidence->tallies.count; i++) {
    Study *study = &survey->studies.items[i];
    const Tally *tally = &evidence->tallies.items[i];
    if (!tally->counted_blocks) continue;
    study->tally = tally;
    study->scale = (double)volume_of(study->launch->shape.grid) / (double)tally->counted_blocks;
    study->trace_scale =
        study->scale * (double)tally->global_requests / fmax(1, (double)tally->traced_requests);
    FOR_EACH (site, tally->sites) add_site(survey, study, site);
    add_spills(survey, study);
    add_up_traffic(study);
    work_add_up(survey, study);
  }
}

// A function that a kernel calls is named $kernel$function, and lies inside the kernel's code.
static const SassInstruction *instruction_at(const Survey *survey, const Study *study,
                                             const InstructionCount *count) {
  const CodeFunction *named = NULL, *kernel = NULL;
  FOR_EACH (function, survey->code.machine.functions) {
    if (str_equal(function->symbol, count->function)) named = function;
    if (str_equal(function->symbol, study->kernel->symbol)) kernel = function;
  }
  bool is_inside = named && kernel && named->start - kernel->start < kernel->code.size;
  const char *symbol = is_inside ? kernel->symbol : count->function;
  uint64_t offset = count->offset + (is_inside ? named->start - kernel->start : 0);
  FOR_EACH (instruction, study->code.sass)
    if (instruction->offset == offset && str_equal(instruction->function, symbol)) return instruction;
  return NULL;
}

static Verb verb_of(const SassInstruction *instruction, Realm realm) {
  if (instruction->kind == SASS_ATOMIC) return VERB_ATOMIC;
  bool is_store = instruction->is_store || (instruction->kind == SASS_ASYNC_COPY && realm == REALM_SHARED) ||
                  (instruction->mnemonic && str_equal(instruction->mnemonic, "STSM"));
  return is_store ? VERB_STORE : VERB_LOAD;
}

static AccessUses measured_uses(const Survey *survey, const Study *study, InstructionCounts counts) {
  Study measured = {0};
  FOR_EACH (count, counts) {
    for (Realm realm = 0; realm < REALM_COUNT; realm++) {
      const SassInstruction *instruction =
          count->transactions[realm] ? instruction_at(survey, study, count) : NULL;
      if (!instruction) continue;
      Location location =
          study_locate(survey, study, instruction->origin ? instruction->origin->ptx_line : 0);
      AccessUse *use = use_like(
          survey->arena, &measured,
          (AccessUse){location, realm, verb_of(instruction, realm), .is_spill = sass_is_spill(instruction)});
      // A warp none of whose lanes takes part is counted too, and not every chip gives the ideal.
      double transactions = (double)count->transactions[realm],
             requests = fmin((double)count->requests, transactions);
      double full = requests * MAX(instruction->bytes, 1) * WARP_THREADS /
                    (realm == REALM_SHARED ? CACHE_LINE_BYTES : SECTOR_BYTES);
      double ideal =
          fmin(transactions, count->ideal[realm] ? (double)count->ideal[realm] : fmax(requests, full));
      use->requests += requests, use->lanes += requests * WARP_THREADS, use->transactions += transactions,
          use->fewest = use->ideal += ideal;
      use->cycles += realm == REALM_SHARED
                         ? transactions
                         : transactions - ideal + fmax(requests, ideal * SECTOR_BYTES / CACHE_LINE_BYTES);
      use->used_bytes += ideal * SECTOR_BYTES;
    }
  }
  return measured.uses;
}

void survey_take_measurements(const Survey *survey, Study *study, InstructionCounts counts) {
  study->measured = measured_uses(survey, study, counts), study->is_measured = true;
  if (!study->tally) study->uses = study->measured, add_up_traffic(study);
}

double study_cycles(const Study *study) {
  double cycles = 0;
  FOR_EACH (use, study->uses) cycles += use->realm == REALM_CONSTANT ? 0 : use->cycles;
  return cycles;
}
