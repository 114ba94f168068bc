#include "agents/debugger/causes.h"

#include "agents/debugger/hazard_rules.h"
#include "agents/debugger/patterns.h"

#include <sys/param.h>

typedef struct {
  Hazard hazard;
  Finding finding;
  bool is_folded;
} Lead;

typedef LIST(Lead) Leads;

static bool is_same_line(const Scene *scene, Actor a, Actor b) {
  Location first = scene_location(scene, a), second = scene_location(scene, b);
  return first.file == second.file && first.line == second.line;
}

static bool are_alike(const Scene *scene, const Hazard *a, const Hazard *b) {
  if (a->kind != b->kind) return false;
  if (a->kind == HAZARD_TAINT)
    return a->origin.kind == b->origin.kind && is_same_variable(a->origin.datum, b->origin.datum) &&
           is_same_line(scene, a->origin.actor, b->origin.actor);
  if (!is_same_variable(a->datum, b->datum) || (a->race == RACE_RELAYED) != (b->race == RACE_RELAYED))
    return false;
  if (!a->other.ptx_line)
    return is_same_line(scene, a->actor, b->actor) && (a->datum.offset < 0) == (b->datum.offset < 0);
  return (is_same_line(scene, a->actor, b->actor) && is_same_line(scene, a->other, b->other)) ||
         (is_same_line(scene, a->actor, b->other) && is_same_line(scene, a->other, b->actor));
}

// Of hazards that are alike, the one to tell: a use that is certain to matter, a copy into what is still
// being read, one that was not waited for, threads that are far apart, and a read of what was written.
static unsigned clarity(const Hazard *hazard) {
  if (hazard->kind == HAZARD_TAINT) return hazard->sink != SINK_UNCHECKED_OUTPUT;
  bool is_in_order =
      hazard->distance == APART_IN_GRID ? hazard->actor.deed == DEED_READ : hazard->is_other_first;
  bool is_refill =
      hazard->actor.deed == DEED_COPY && hazard->other.deed == DEED_READ && hazard->is_other_first;
  return is_refill * 64U + (hazard->race == RACE_IN_FLIGHT) * 32U + hazard->distance * 4U +
         (hazard->actor.deed == DEED_READ || hazard->other.deed == DEED_READ) * 2U + is_in_order;
}

static Leads gather(const Scene *scene, Hazards hazards) {
  Leads leads = {0};
  FOR_EACH (hazard, hazards) {
    Hazard *like = NULL;
    for (size_t i = 0; !like && i < leads.count; i++)
      if (are_alike(scene, &leads.items[i].hazard, hazard)) like = &leads.items[i].hazard;
    if (!like) LIST_PUSH(scene->arena, &leads, {*hazard});
    if (!like) continue;
    uint64_t count = like->count + hazard->count;
    int64_t highest = MAX(like->highest, hazard->highest);
    if (clarity(hazard) > clarity(like)) *like = *hazard;
    like->count = count, like->highest = highest;
  }
  FOR_EACH (lead, leads) lead->finding = finding_of_hazard(scene, &lead->hazard, hazards);
  return leads;
}

static bool is_unset_in(const Hazard *effect, Datum datum) {
  return effect->kind == HAZARD_TAINT && effect->origin.datum.kind &&
         is_same_variable(effect->origin.datum, datum);
}

static bool is_race_within(const Hazard *effect, const Hazard *cause, Distance distance) {
  return effect->kind == HAZARD_RACE && effect->distance <= distance &&
         effect->actor.launch == cause->actor.launch;
}

static bool shares_a_line(const Scene *scene, const Hazard *a, const Hazard *b) {
  return is_same_line(scene, a->actor, b->actor) || is_same_line(scene, a->actor, b->other) ||
         is_same_line(scene, a->other, b->actor) || is_same_line(scene, a->other, b->other);
}

static bool explains(const Scene *scene, const Hazard *cause, const Hazard *effect) {
  switch (cause->kind) {
  case HAZARD_SPLIT_BARRIER:
  case HAZARD_SKIPPED_BARRIER:
    return is_race_within(effect, cause, APART_IN_BLOCK) || effect->origin.datum.kind == DATUM_SHARED ||
           effect->origin.datum.kind == DATUM_DYNAMIC_SHARED ||
           (cause < effect &&
            (effect->kind == HAZARD_SPLIT_BARRIER || effect->kind == HAZARD_SKIPPED_BARRIER) &&
            effect->actor.launch == cause->actor.launch);
  case HAZARD_SKIPPED_COLLECTIVE:
  case HAZARD_STALLED_COLLECTIVE:
  case HAZARD_NOT_IN_MASK:
  case HAZARD_MASKS_DIFFER:
    return is_race_within(effect, cause, APART_IN_WARP) ||
           (effect->origin.kind == ORIGIN_ABSENT_LANE &&
            is_same_line(scene, effect->origin.actor, cause->actor));
  case HAZARD_STRAY:
  case HAZARD_MISALIGNED:
    // An array that is too small is overrun wherever it is used. A buffer's guards are each their own.
    return (cause->actor.deed != DEED_READ && is_unset_in(effect, cause->datum)) ||
           (cause < effect && effect->kind == HAZARD_STRAY && cause->kind == HAZARD_STRAY &&
            cause->datum.kind > DATUM_GLOBAL && is_same_variable(cause->datum, effect->datum) &&
            cause->highest >= effect->highest && (cause->datum.offset < 0) == (effect->datum.offset < 0));
  case HAZARD_RACE:
    return is_unset_in(effect, cause->datum) ||
           (effect->kind == HAZARD_SAME_VALUE && is_same_variable(cause->datum, effect->datum)) ||
           (cause->distance == APART_IN_BLOCK && is_race_within(effect, cause, APART_IN_WARP) &&
            shares_a_line(scene, cause, effect)) ||
           (cause < effect && effect->kind == HAZARD_RACE && cause->distance == APART_IN_GRID &&
            is_same_variable(cause->datum, effect->datum) && shares_a_line(scene, cause, effect));
  default: return false;
  }
}

static void fold(Arena *arena, Finding *cause, const Finding *effect) {
  bool has_line = effect->location.file == cause->location.file && effect->rule != RULE_WRONG_RESULT &&
                  effect->rule != RULE_UNWRITTEN_OUTPUT;
  if (has_line) finding_add_line(arena, cause, effect->location);
  for (size_t i = 0; has_line && i < effect->other_lines.count; i++)
    finding_add_line(arena, cause, (Location){effect->location.file, effect->other_lines.items[i]});
  finding_fold(arena, cause, effect, has_line ? str_printf(arena, " on line %d", effect->location.line) : "");
}

// Leads come in the order in which they were met, and a fault in meeting comes before what it lets happen.
static void fold_leads(const Scene *scene, Leads leads) {
  for (int pass = 0; pass < 2; pass++) {
    FOR_EACH (cause, leads) {
      if (cause->is_folded || cause->finding.severity != SEVERITY_ERROR ||
          (cause->hazard.kind > HAZARD_SAME_VALUE) == pass)
        continue;
      FOR_EACH (effect, leads) {
        if (effect == cause || effect->is_folded || effect->finding.consequences.count ||
            !explains(scene, &cause->hazard, &effect->hazard))
          continue;
        effect->is_folded = true;
        if (effect->finding.severity == SEVERITY_ERROR) fold(scene->arena, &cause->finding, &effect->finding);
      }
    }
  }
}

static void add_origin(const Scene *scene, const Origin *origin, Finding *finding, Text *message) {
  Actor overflow = {origin->earlier_ptx_line, .launch = origin->actor.launch};
  text_printf(message, "; the %s first appears on %s, in %s", origin->kind == ORIGIN_NAN ? "NaN" : "infinity",
              scene_line(scene, origin->actor, finding->location), scene_thread(scene, origin->actor, true));
  if (overflow.ptx_line)
    text_printf(message, ", from an infinity that first appears on %s",
                scene_line(scene, overflow, finding->location));
  scene_involve(scene, finding, overflow), scene_involve(scene, finding, origin->actor);
  finding->fix = origin->kind == ORIGIN_NAN && !overflow.ptx_line
                     ? "look there for 0/0, or the root or logarithm of a negative number, and guard or "
                       "clamp the operand; or the input has a NaN"
                     : "look there for an overflow or a division by zero: subtract the maximum before exp, "
                       "sum in a wider type, add an epsilon to a divisor, "
                       "or treat a wholly masked row apart";
}

// Moves the finding from the script's line to the one in the kernel that is to blame.
static void add_blame(const Scene *scene, const PlanBuffer *buffer, const Blame *blame, Finding *finding) {
  Arena *arena = scene->arena;
  Text message = {arena};
  text_add(&message, finding->message);
  const char *pattern = pattern_text(arena, &buffer->shape, blame->elements);
  if (pattern) text_printf(&message, "; %s", pattern);
  Actor culprit = blame->origin.kind ? blame->origin.actor : blame->writer;
  if (culprit.ptx_line) finding->location = scene_location(scene, culprit);
  if (blame->writer.ptx_line) {
    text_printf(&message, "; %s last %s %s on %s", scene_thread(scene, blame->writer, true),
                deed_verb(blame->writer, true), buffer_value_name(arena, buffer, blame->written_index),
                scene_line(scene, blame->writer, finding->location));
    scene_involve(scene, finding, blame->writer);
  }
  if (blame->origin.kind) add_origin(scene, &blame->origin, finding, &message);
  finding->message = message.data;
}

// The run has one finding for each check that failed, in order.
static void add_blames(Report *report, const Scene *scene, const RunEvidence *evidence, bool is_caused) {
  const Plan *plan = &scene->program->plan;
  size_t check = 0;
  FOR_EACH (finding, report->findings) {
    if (finding->rule != RULE_WRONG_RESULT && finding->rule != RULE_UNWRITTEN_OUTPUT) continue;
    while (check < evidence->blames.count && !evidence->checks.items[check].totals.wrong) check++;
    if (check == evidence->blames.count) return;
    if (!is_caused || finding->rule == RULE_UNWRITTEN_OUTPUT)
      add_blame(scene, &plan->problem.buffers.items[plan->problem.checks.items[check].buffer],
                &evidence->blames.items[check], finding);
    check++;
  }
}

static bool follows_from(const Finding *effect, const Lead *cause) {
  const Hazard *hazard = &cause->hazard;
  bool lost_writes =
      hazard->actor.deed != DEED_READ &&
      (hazard->kind <= HAZARD_MISALIGNED || (hazard->kind == HAZARD_TAINT && hazard->sink <= SINK_ADDRESS));
  if (effect->severity != SEVERITY_ERROR || cause->is_folded || cause->finding.severity != SEVERITY_ERROR)
    return false;
  return effect->rule == RULE_WRONG_RESULT || effect->rule == cause->finding.rule ||
         (effect->rule == RULE_UNWRITTEN_OUTPUT && (lost_writes || hazard->kind == HAZARD_RACE));
}

bool report_causes(Report *report, const Scene *scene, const RunEvidence *evidence, bool full_detail) {
  Leads leads = gather(scene, evidence->hazards);
  fold_leads(scene, leads);
  bool has_error = false;
  FOR_EACH (lead, leads) has_error |= lead->finding.severity == SEVERITY_ERROR;
  add_blames(report, scene, evidence, has_error);
  Report run = *report;
  memset(&report->findings, 0, sizeof report->findings);
  FOR_EACH (finding, run.findings) {
    Lead *cause = NULL;
    for (size_t i = leads.count; i-- > 0;)
      if (follows_from(finding, &leads.items[i])) cause = &leads.items[i];
    if (cause) fold(report->arena, &cause->finding, finding), finding->message = NULL;
  }
  FOR_EACH (lead, leads)
    if (!lead->is_folded && (full_detail || lead->finding.severity != SEVERITY_NOTE))
      report_add(report, lead->finding);
  FOR_EACH (finding, run.findings)
    if (finding->message) report_add(report, *finding);
  report->incomplete |= evidence->was_overwhelmed;
  if (evidence->was_overwhelmed)
    report_add(
        report,
        (Finding){RULE_UNSUPPORTED, SEVERITY_WARNING,
                  .message =
                      "the kernels have more places that access memory than the checkers can tell apart",
                  .fix = "debug one kernel at a time"});
  return has_error;
}
