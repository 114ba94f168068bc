#include "agents/report.h"

bool finding_has_line(const Finding *finding, const char *file, int line) {
  if (!finding->location.file || !file || !str_equal(finding->location.file, file)) return false;
  FOR_EACH (other, finding->other_lines)
    if (*other == line) return true;
  return finding->location.line == line;
}

void finding_add_line(Arena *arena, Finding *finding, Location location) {
  if (!finding->location.file)
    finding->location = location;
  else if (location.file && str_equal(location.file, finding->location.file) &&
           !finding_has_line(finding, location.file, location.line))
    LIST_PUSH(arena, &finding->other_lines, location.line);
}

void finding_fold(Arena *arena, Finding *cause, const Finding *effect, const char *where) {
  LIST_PUSH(arena, &cause->consequences,
            str_printf(arena, "%s%s: %s", rule_name(effect->rule), where, effect->message));
}

void report_add(Report *report, Finding finding) {
  FOR_EACH (earlier, report->findings)
    if (earlier->rule == finding.rule && earlier->location.line == finding.location.line &&
        earlier->location.file == finding.location.file && str_equal(earlier->message, finding.message))
      return;
  LIST_PUSH(report->arena, &report->findings, finding);
}

static bool goes_before(const Finding *a, const Finding *b) {
  return a->severity != b->severity ? a->severity < b->severity : a->gain > b->gain;
}

void report_sort(Report *report) {
  Finding *findings = report->findings.items;
  for (size_t i = 1; i < report->findings.count; i++) { // By insertion, because it must be stable.
    Finding moved = findings[i];
    size_t at = i;
    for (; at > 0 && goes_before(&moved, &findings[at - 1]); at--) findings[at] = findings[at - 1];
    findings[at] = moved;
  }
}

size_t report_count(const Report *report, Severity severity) {
  size_t count = 0;
  FOR_EACH (finding, report->findings) count += finding->severity == severity;
  return count;
}

Verdict report_verdict(const Report *report) {
  if (report_count(report, SEVERITY_ERROR)) return VERDICT_FAIL;
  return report->incomplete ? VERDICT_INCOMPLETE : VERDICT_PASS;
}

const char *agent_name(Agent agent) {
  static const char *const names[] = {"general", "optimizer", "debugger", "analyzer"};
  return names[agent];
}

const char *verdict_name(Verdict verdict) {
  static const char *const names[] = {"pass", "fail", "incomplete"};
  return names[verdict];
}

const char *severity_name(Severity severity) {
  static const char *const names[] = {"error", "warning", "note"};
  return names[severity];
}

const char *rule_name(Rule rule) {
#define RULE_TEXT(name, text, note) text,
  static const char *const names[] = {RULES(RULE_TEXT)};
  return names[rule];
}

const char *rule_note(Rule rule) {
#define RULE_NOTE(name, text, note) note,
  static const char *const notes[] = {RULES(RULE_NOTE)};
  return notes[rule];
}

const char *bottleneck_name(Bottleneck bottleneck) {
  static const char *const names[] = {NULL, "memory", "compute", "latency", "occupancy", "synchronization"};
  return names[bottleneck];
}

const char *count_source_name(CountSource source) {
  static const char *const names[] = {"measured", "emulated", "sampled"};
  return names[source];
}

const char *amount_text(Arena *arena, double amount) {
  if (amount >= 1e9) return str_printf(arena, "%.3g billion", amount / 1e9);
  return amount >= 1e6 ? str_printf(arena, "%.3g million", amount / 1e6) : str_printf(arena, "%.0f", amount);
}

const char *duration_text(Arena *arena, double us) {
  if (us >= 1e6) return str_printf(arena, "%.4g s", us / 1e6);
  return us >= 1e3 ? str_printf(arena, "%.4g ms", us / 1e3) : str_printf(arena, "%.4g us", us);
}
