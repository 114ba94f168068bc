#include "agents/optimizer/contest.h"

#include "agents/analyzer/census.h"
#include "agents/analyzer/loads.h"
#include "agents/run_rules.h"

#include <inttypes.h>
#include <pthread.h>
#include <uv.h>

// No kernel can be written to know it. It lasts as long as the server, so that a GPU can keep the twin.
static uint64_t secret;

static void draw_secret(void) { uv_random(NULL, NULL, &secret, sizeof secret, 0, NULL); }

static uint64_t twins_seed(const Request *request) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, draw_secret);
  return (request->seed + 1 + secret % 1000000) % (1ULL << 53);
}

bool script_has_checks(Arena *arena, const Script *script) {
  StatementList statements = script_all_statements(arena, script);
  FOR_EACH (each, statements)
    if ((*each)->kind == STATEMENT_EXPECT || (*each)->kind == STATEMENT_VERIFY) return true;
  return false;
}

static bool refuse_rival(Task *task, const BenchEvidence *evidence, const char *when) {
  const Fault *fault = &evidence->failure.fault;
  return FAIL(task, "the baseline is itself at fault %s, so mend it first; cuda_debug on it says more: %s",
              when, fault->kind ? fault->message : "its results are wrong, or it writes outside its buffers");
}

static bool report_failure(Subject *subject, const BenchEvidence *evidence, uint64_t seed) {
  Report *report = subject->report, later = {report->arena, .ran_on = report->ran_on};
  const char *when =
      evidence->was_on_twin
          ? str_printf(report->arena, "with seed %" PRIu64 " and no poison in the outputs", seed)
      : evidence->was_timed ? "in a timed run"
                            : "on the script's inputs";
  if (evidence->failed == ENTRANT_RIVAL) return refuse_rival(subject->task, evidence, when);
  if (evidence->failure.failed_step >= 0 || evidence->failure.part != PART_LAUNCHES)
    return FAIL(subject->task, "the script's own code, a setup or the baseline faults %s", when);
  report_run(&later, &subject->program, &evidence->failure);
  FOR_EACH (finding, later.findings) {
    if (finding->severity != SEVERITY_ERROR) continue;
    finding->message =
        str_printf(report->arena, "it passed its first run, but %s: %s", when, finding->message);
    finding->fix =
        "a kernel must work out its results on every call, from any inputs, and whatever its outputs held "
        "before; if it does, look for a race with cuda_debug";
    report_add(report, *finding);
  }
  report->checks = later.checks, report->incomplete = true;
  trial_summarise(report);
  return true;
}

static BufferSet checked_buffers(const Plan *plan) {
  BufferSet named = 0, checked = 0;
  FOR_EACH (check, plan->problem.checks) named |= 1ULL << check->buffer;
  FOR_EACH (property, plan->problem.properties) named |= property->buffers;
  for (size_t i = 0; i < plan->problem.buffers.count; i++)
    if (set_has(named, i)) checked |= 1ULL << i | 1ULL << plan->execution.holders[i];
  return checked;
}

// Alone, a kernel may be meant to: the buffer may be a counter.
static void report_changed_inputs(const Contest *contest, const Program *rival, BufferSet rivals) {
  const Program *program = &contest->trial.subject.program;
  const Problem *problem = &program->plan.problem;
  Report *report = contest->trial.subject.report;
  BufferSet checked = checked_buffers(&program->plan),
            changed = contest->conduct.changed & ~checked & ~rivals;
  for (size_t i = 0; checked && i < (rival ? rival : program)->plan.problem.buffers.count; i++) {
    const PlanBuffer *buffer = &problem->buffers.items[i];
    if (!set_has(changed, i) || !buffer->has_contents) continue;
    report_add(report,
               (Finding){RULE_CHANGED_INPUT, rival ? SEVERITY_ERROR : SEVERITY_NOTE,
                         problem_location(program, buffer->at),
                         str_printf(report->arena, "the launches change %s, which %s", buffer->name,
                                    rival ? "the baseline only reads"
                                          : "no check names; it is put back before each run, untimed"),
                         rival ? "declare a scratch buffer in this kernel's own script" : NULL});
  }
}

// Another order of summing stays under the first bound, or near the other's.
bool is_less_accurate(double strain, double others) { return strain > 0.1 && strain > 10 * others; }

static void report_accuracy(Contest *contest, double rivals) {
  const Subject *subject = &contest->trial.subject;
  Report *report = subject->report;
  double strain = contest->conduct.strain;
  if (subject->program.plan.problem.wants_baselines_outputs || !is_less_accurate(strain, rivals)) return;
  bool is_allowed = subject->request->lower_precision;
  const char *how = rivals && isfinite(strain / rivals)
                        ? str_printf(report->arena, "its largest error is %s times the baseline's",
                                     amount_text(report->arena, strain / rivals))
                        : "it has errors where the baseline has none";
  report_add(report,
             (Finding){RULE_LESS_ACCURATE, is_allowed ? SEVERITY_NOTE : SEVERITY_WARNING,
                       .message = str_printf(report->arena, "it passes the checks, but %s%s", how,
                                             is_allowed ? "" : ", so the two do not do the same work"),
                       .fix = is_allowed ? NULL
                                         : "look for a narrower type or a skipped term; if the loss is "
                                           "meant, send `lower_precision: true`"});
  contest->is_fair &= is_allowed, report->incomplete |= !is_allowed;
}

static void report_noise(Report *report, const Result *result, bool is_shared) {
  if (is_shared)
    report_add(report,
               (Finding){RULE_NOISY_GPU, SEVERITY_WARNING,
                         .message = "another process is using the GPU, so these times may be too long",
                         .fix = "wait for it, or choose another `device`"});
  if (result->is_throttled)
    report_add(report,
               (Finding){RULE_NOISY_GPU, SEVERITY_WARNING,
                         .message = "the GPU's clock was low in most runs, and they could not be left out",
                         .fix = "cuda_gpu_list shows its power and temperature"});
}

static bool weigh(Contest *contest, const Terms *terms, const BenchEvidence *evidence) {
  Report *report = contest->trial.subject.report;
  const Conduct *own = &evidence->conducts[ENTRANT_OWN], *rivals = &evidence->conducts[ENTRANT_RIVAL];
  contest->conduct = *own, conduct_note(&contest->conduct, &contest->trial.evidence);
  contest->is_fair = true;
  FOR_EACH (finding, report->findings) // The script does some of the work, or a buffer was not compared.
    contest->is_fair &= finding->rule != RULE_BASELINE || finding->severity == SEVERITY_NOTE;
  report->incomplete |= !contest->is_fair;
  report_changed_inputs(contest, terms->rival, rivals->changed);
  if (terms->rival) report_accuracy(contest, rivals->strain);
  contest->has_passed = !report_count(report, SEVERITY_ERROR);
  if (!contest->has_passed) trial_summarise(report);
  if (evidence->rounds.count) contest->result = result_of(report->arena, evidence->rounds);
  report_noise(report, &contest->result, evidence->is_gpu_shared);
  return true;
}

static bool bench(Contest *contest, const Terms *terms) {
  static const struct {
    size_t rounds;
    double seconds;
  } efforts[] = {[EFFORT_SCREEN] = {3, 0}, [EFFORT_STEP] = {48, 0.1}, [EFFORT_FULL] = {400, 1}};
  Subject *subject = &contest->trial.subject;
  static const Execution none;
  BenchRequest request = {{.plan = subject->program.plan, .budget = subject->gpu ? 0 : terms->budget},
                          terms->rival ? terms->rival->plan.execution : none,
                          terms->effort != EFFORT_SCREEN,
                          twins_seed(subject->request),
                          subject->request->is_warm,
                          efforts[terms->effort].rounds,
                          efforts[terms->effort].seconds,
                          terms->hopeless_us};
  BenchEvidence evidence = {0};
  return device_bench(subject->task, &contest->trial.device, &request, &evidence) &&
         (evidence.has_failed ? report_failure(subject, &evidence, request.twins_seed)
                              : weigh(contest, terms, &evidence));
}

bool contest_run(Contest *contest, Terms terms) {
  Trial *trial = &contest->trial;
  Subject *subject = &trial->subject;
  if (!subject->program.build.ok) return true;
  trial->budget = terms.budget;
  if (!subject->gpu) {
    contest->survey = survey_begin(subject->task->arena, &subject->program);
    trial->counting = contest->survey->counting;
  }
  bool ok = trial_run(trial, (Excerpts){0});
  if (ok && trial->ran_to_end && !report_count(subject->report, SEVERITY_ERROR)) {
    if (contest->survey) survey_take_tallies(contest->survey, &trial->evidence);
    ok = bench(contest, &terms);
  }
  trial_end(trial);
  return ok;
}

double contest_us(const Contest *contest) {
  GpuModel model = subject_model(&contest->trial.subject);
  return contest->survey ? estimated_us(contest->survey, &model) : contest->result.times[ENTRANT_OWN].median;
}
