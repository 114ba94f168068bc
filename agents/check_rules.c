#include "agents/check_rules.h"

#include "agents/subject.h"

#include <inttypes.h>
#include <sys/param.h>

const char SMALLER_SIZES[] = "use smaller sizes through `set`, raise `timeout_s`, or run on a GPU";

static const char NAME_THE_OUTPUTS[] =
    "give the baseline's script an `expect` or a `verify`; then only what those name is checked";

static const char *wrong_values_text(Arena *arena, const PlanBuffer *buffer, const CheckEvidence *evidence) {
  Text text = {arena};
  for (const WrongValue *wrong = evidence->first; wrong < evidence->first + evidence->shown; wrong++) {
    Format format = buffer_lane(buffer, wrong->index).format;
    const char *got =
        wrong->untouched && !buffer->has_contents ? "unwritten" : number_text(arena, format, wrong->got);
    text_item(&text, "; ", "%s is %s, want %s", buffer_value_name(arena, buffer, wrong->index), got,
              number_text(arena, format, wrong->want));
  }
  return text_string(&text);
}

static const char *wrong_result_fix(Arena *arena, const PlanCheck *check, const PlanBuffer *buffer,
                                    const CheckEvidence *evidence) {
  const WrongValue *first = evidence->first;
  Format format = buffer_lane(buffer, first->index).format;
  double want = double_of(first->want), got = double_of(first->got);
  if (evidence->totals.untouched == evidence->totals.wrong)
    return "check that the grid covers every element, and the kernel's guards";
  if (format_is_float(format) && isnan(want))
    return "the expect itself gives NaN here: check its inputs' range, and that it sets each value before it "
           "adds to it";
  if (evidence->totals.not_a_number)
    return str_printf(arena,
                      "a NaN comes from overflow or 0/0, from reading outside a buffer, or from reading one "
                      "that has no contents%s",
                      buffer->has_contents
                          ? ""
                          : str_printf(arena, "; if the kernel adds to %s, declare it `= 0`", buffer->name));
  // An error within a hundred times the tolerance may be rounding; a larger one is not worth excusing.
  if (format_is_float(format) && !check->tolerance.is_custom && fabs(got - want) > 0 &&
      evidence->totals.largest_error <= bits_of(100 * default_tolerance(format) * evidence->traits.scale))
    return "if this much rounding is intended, as with TF32 or long sums, say so with `expect "
           "within(relative, absolute)`";
  return NULL;
}

static Finding wrong_result(Arena *arena, const PlanCheck *check, const PlanBuffer *buffer,
                            const CheckEvidence *evidence) {
  const Comparison *totals = &evidence->totals;
  bool is_unwritten = totals->untouched == totals->wrong && !buffer->has_contents;
  Text message = {arena};
  text_printf(&message, "%llu of %s in %s %s %s", totals->wrong, str_count(arena, totals->checked, "value"),
              buffer->name, totals->wrong == 1 ? "was" : "were", is_unwritten ? "never written" : "wrong");
  if (totals->untouched && !is_unwritten)
    text_printf(&message, " (%llu %s)", totals->untouched,
                buffer->has_contents ? "unchanged" : "never written");
  text_printf(&message, ": %s", wrong_values_text(arena, buffer, evidence));
  if (totals->wrong > evidence->shown)
    text_printf(&message, "; the last is %s", buffer_value_name(arena, buffer, totals->last_wrong));
  return (Finding){is_unwritten ? RULE_UNWRITTEN_OUTPUT : RULE_WRONG_RESULT, SEVERITY_ERROR,
                   .message = message.data, .fix = wrong_result_fix(arena, check, buffer, evidence)};
}

static void report_check(Report *report, const Program *program, const PlanCheck *check,
                         const CheckEvidence *evidence, bool has_unknown) {
  Arena *arena = report->arena;
  const PlanBuffer final = plan_final_buffer(&program->plan, check->buffer), *buffer = &final;
  bool is_baselines = program->plan.problem.wants_baselines_outputs;
  const Comparison *totals = &evidence->totals;
  LIST_PUSH(arena, &report->checks,
            {buffer->name, totals->checked && !totals->wrong, totals->checked, totals->wrong,
             double_of(totals->largest_error)});
  Finding finding = {RULE_WEAK_CHECK, SEVERITY_WARNING,
                     .fix =
                         "choose contents, or a tolerance, with which a kernel that does nothing would fail"};
  if (totals->wrong) {
    finding = wrong_result(arena, check, buffer, evidence);
    if (is_baselines)
      finding.message = str_printf(arena, "against the baseline%s, %s",
                                   evidence->traits.is_input ? ", which leaves this buffer as it was" : "",
                                   finding.message);
  } else if (evidence->traits.is_partial || has_unknown) {
    report->incomplete = true;
    finding = (Finding){RULE_SAMPLED, SEVERITY_WARNING, .fix = SMALLER_SIZES};
    if (!has_unknown)
      finding.message =
          str_printf(arena, "%s is too costly to emulate in full, so %llu of %s in %s were checked",
                     is_baselines ? "the baseline" : "this expect", totals->checked,
                     str_count(arena, buffer_values(buffer), "value"), buffer->name);
  } else if (is_baselines && !totals->checked) {
    report->incomplete = true;
    finding.message = str_printf(
        arena, "the baseline never writes %s, so this kernel's values there were not checked", buffer->name);
    finding.fix = NAME_THE_OUTPUTS;
  } else if (!totals->checked) {
    report->incomplete = true;
    finding.message =
        str_printf(arena, "this expect assigns no value of %s, so it checks nothing", buffer->name);
    finding.fix = "assign each value; set it before adding to it";
  } else if (evidence->traits.untouched_passes || evidence->traits.zeros_pass) {
    finding.message = str_printf(arena, "%s would also pass this check if it were %s", buffer->name,
                                 evidence->traits.untouched_passes ? "left untouched" : "all zeros");
  }
  finding.location = problem_location(program, check->at);
  if (finding.message) report_add(report, finding);
}

// One that the baseline hands from launch to launch, and that the candidate has no use for.
static bool may_be_scratch(const Plan *plan, int buffer) {
  size_t baseline_uses = 0;
  FOR_EACH (launch, plan->problem.baseline.launches)
    baseline_uses += set_has(launch_buffers(launch), (size_t)buffer);
  FOR_EACH (launch, plan->execution.launches)
    if (set_has(launch_buffers(launch), plan->execution.holders[buffer])) return false;
  return baseline_uses > 1;
}

// Returns whether the buffer is to be reported as a check.
static bool is_baselines_output(Report *report, const Program *program, const PlanCheck *check,
                                const RunEvidence *evidence, bool is_input) {
  const Plan *plan = &program->plan;
  int holder = plan->execution.holders[check->buffer];
  const BufferEvidence *left = &evidence->buffers.items[holder];
  if (is_input) return holder != check->buffer || left->inside.bytes || left->has_unknown;
  if (!may_be_scratch(plan, check->buffer)) return true;
  report->incomplete = true;
  report_add(report, (Finding){RULE_BASELINE, SEVERITY_WARNING, problem_location(program, check->at),
                               str_printf(report->arena,
                                          "%s was not compared: this kernel does not use it, and it may be "
                                          "an output of the baseline or only its scratch",
                                          plan->problem.buffers.items[check->buffer].name),
                               NAME_THE_OUTPUTS});
  return false;
}

const char *index_fault_text(Arena *arena, const Problem *problem, IndexFault fault) {
  const PlanBuffer *buffer = &problem->buffers.items[fault.buffer];
  const char *dimension =
      buffer->shape.rank > 1 ? str_printf(arena, " in dimension %d", fault.dimension + 1) : "";
  return str_printf(arena, "`%s` with %lld%s, where it has %" PRIu64 " elements", buffer->name, fault.index,
                    dimension, buffer->shape.extents[fault.dimension]);
}

static Finding breach(Arena *arena, const Program *program, const PlanProperty *property, Breaches breaches) {
  uint64_t point = ~breaches.first_inverted >> ASSERTION_BITS;
  const Token *word = property->code.first + ~breaches.first_inverted % (1 << ASSERTION_BITS);
  Text indices = {arena}, message = {arena};
  FOR_EACH (axis, property->axes) {
    uint64_t position = point;
    for (const Axis *inner = axis + 1; inner <= LIST_LAST(property->axes); inner++) position /= inner->extent;
    text_item(&indices, ", ", "%s = %" PRIu64, axis->name, position % axis->extent);
  }
  text_printf(&message, "%s is false", span_text(arena, (Span){word, token_closing(word + 1) + 1}));
  if (indices.size)
    text_printf(&message, " for %s; the verify fails in %llu of its %" PRIu64 " passes", indices.data,
                breaches.failed, property->step.threads);
  return (Finding){RULE_WRONG_RESULT, SEVERITY_ERROR, problem_location(program, word), message.data,
                   "`print` shows the elements, as in [\"x[16]\"]"};
}

static void report_property(Report *report, const Program *program, const PlanProperty *property,
                            const PropertyEvidence *found, const RunEvidence *evidence) {
  Arena *arena = report->arena;
  const Plan *plan = &program->plan;
  Text names = {arena};
  bool has_changed = false;
  for (size_t i = 0; i < plan->problem.buffers.count; i++) {
    if (!set_has(property->buffers, i)) continue;
    text_item(&names, ", ", "%s", plan->problem.buffers.items[i].name);
    has_changed |= evidence->buffers.items[plan->execution.holders[i]].inside.bytes != 0;
  }
  uint64_t passes = property->step.threads,
           failed = MIN(passes, found->breaches.failed); // A lambda's assert may fail twice.
  bool is_partial = found->coverage.finished < found->coverage.blocks;
  // Each of the emulator's blocks is a warp.
  uint64_t checked = is_partial ? MAX(failed, MIN(passes, found->coverage.finished * WARP_THREADS)) : passes;
  if (found->index_fault.happened) checked = failed;
  LIST_PUSH(arena, &report->checks, {names.data, checked && !failed, checked, failed, NAN, true});
  if (failed)
    return report_add(report,
                      breach(arena, program, property, (Breaches){failed, found->breaches.first_inverted}));
  Finding finding = {RULE_WEAK_CHECK, SEVERITY_WARNING, problem_location(program, property->step.at)};
  report->incomplete |= is_partial || found->index_fault.happened;
  if (found->index_fault.happened) {
    finding.rule = RULE_LAUNCH_SCRIPT;
    finding.message = str_printf(arena, "this verify stopped where it indexes %s",
                                 index_fault_text(arena, &plan->problem, found->index_fault));
    finding.fix = "if that index comes from the results, they are wrong: assert its range before using it. "
                  "Otherwise mend the verify's bounds";
  } else if (is_partial) {
    finding.rule = RULE_SAMPLED, finding.fix = SMALLER_SIZES;
    finding.message =
        str_printf(arena,
                   "%" PRIu64 " of this verify's %" PRIu64
                   " passes were made; the rest read what is unknown, or cost too much to emulate",
                   checked, passes);
  } else if (!has_changed) {
    finding.message =
        str_printf(arena, "this verify holds though the launches left %s untouched", names.data);
    finding.fix = "assert something that a kernel that does nothing would fail";
  }
  if (finding.message) report_add(report, finding);
}

void report_checks(Report *report, const Program *program, const RunEvidence *evidence) {
  const Problem *problem = &program->plan.problem;
  report->has_checks = true;
  for (size_t i = 0; i < evidence->checks.count; i++) {
    const PlanCheck *check = &problem->checks.items[i];
    const CheckEvidence *found = &evidence->checks.items[i];
    if (!problem->wants_baselines_outputs ||
        is_baselines_output(report, program, check, evidence, found->traits.is_input))
      report_check(report, program, check, found,
                   evidence->buffers.items[program->plan.execution.holders[check->buffer]].has_unknown);
  }
  for (size_t i = 0; i < evidence->properties.count; i++)
    report_property(report, program, &problem->properties.items[i], &evidence->properties.items[i], evidence);
  if (!problem->wants_baselines_outputs || report->checks.count || report->incomplete) return;
  report->incomplete = true;
  report_add(report,
             (Finding){RULE_WEAK_CHECK, SEVERITY_WARNING,
                       .message = "the baseline changes no buffer, so there is nothing to compare",
                       .fix = "give its script contents and a launch with which it writes its results"});
}
