#include "agents/sweep.h"

#include "agents/subject.h"

const char *settings_text(Arena *arena, Settings settings) {
  Text text = {arena};
  FOR_EACH (setting, settings) text_item(&text, ", ", "%s=%s", setting->name, setting->value);
  return text.size ? text.data : "no change";
}

Settings settings_overlay(Arena *arena, Settings common, Settings own) {
  Settings all = {0};
  FOR_EACH (setting, common) {
    bool is_replaced = false;
    FOR_EACH (other, own) is_replaced |= str_equal(other->name, setting->name);
    if (!is_replaced) LIST_PUSH(arena, &all, *setting);
  }
  FOR_EACH (setting, own) LIST_PUSH(arena, &all, *setting);
  return all;
}

static bool are_alike(const Finding *a, const Finding *b) {
  return a->rule == b->rule && a->severity == b->severity && a->location.line == b->location.line &&
         (a->location.file && b->location.file ? str_equal(a->location.file, b->location.file)
                                               : a->location.file == b->location.file);
}

bool report_has_like(const Report *report, const Finding *finding, bool is_same) {
  FOR_EACH (other, report->findings)
    if (are_alike(other, finding) && (!is_same || str_equal(other->message, finding->message))) return true;
  return false;
}

// Each is told once, for the first values that gave it.
static void fold_findings(Report *report, const SweepPoint *point) {
  FOR_EACH (finding, point->report->findings) {
    bool is_told = false, is_everywhere = true;
    Text others = {report->arena};
    FOR_EACH (other, report->sweep) {
      bool has_it = report_has_like(other->report, finding, false);
      is_told |= has_it && other < point;
      is_everywhere &= report_has_like(other->report, finding, true);
      if (has_it && other > point) text_item(&others, "; ", "%s", other->set);
    }
    Finding folded = *finding;
    if (!is_everywhere)
      folded.message =
          str_printf(report->arena, "with %s: %s%s%s%s", point->set, finding->message,
                     others.size ? " (also with " : "", text_string(&others), others.size ? ")" : "");
    if (!is_told) report_add(report, folded);
  }
}

static void fold_checks(Report *report, const Report *own) {
  report->has_checks |= own->has_checks;
  FOR_EACH (check, own->checks) {
    CheckResult *total = NULL;
    FOR_EACH (earlier, report->checks)
      if (str_equal(earlier->buffer, check->buffer) && earlier->is_property == check->is_property)
        total = earlier;
    if (!total) {
      LIST_PUSH(report->arena, &report->checks, *check);
      continue;
    }
    total->passed &= check->passed;
    total->checked += check->checked, total->wrong += check->wrong;
    total->max_error = fmax(total->max_error, check->max_error);
  }
}

static void fold(Report *report) {
  size_t counts[VERDICT_INCOMPLETE + 1] = {0};
  FOR_EACH (point, report->sweep) {
    const Report *own = point->report;
    counts[report_verdict(own)]++;
    report->incomplete |= own->incomplete;
    if (!report->ran_on)
      report->ran_on = own->ran_on, report->device = own->device, report->target = own->target;
    if (!report->next || report_verdict(own) == VERDICT_FAIL) report->next = own->next;
    fold_findings(report, point);
    fold_checks(report, own);
  }
  Text summary = {report->arena};
  text_printf(&summary, "%zu of %s passed", counts[VERDICT_PASS],
              str_count(report->arena, report->sweep.count, "run"));
  if (counts[VERDICT_FAIL]) text_printf(&summary, ", %zu failed", counts[VERDICT_FAIL]);
  if (counts[VERDICT_INCOMPLETE]) text_printf(&summary, ", %zu incomplete", counts[VERDICT_INCOMPLETE]);
  if (counts[VERDICT_PASS] && !report->checks.count) text_add(&summary, "; the results were not checked");
  report->summary = summary.data;
}

bool sweep_run(Task *task, const Request *request, Report *report, ToolWork *work) {
  task->steps *= (int)request->sweep.count;
  FOR_EACH (settings, request->sweep) {
    Request one = *request;
    one.set = settings_overlay(task->arena, request->set, *settings);
    one.sweep.items = settings, one.sweep.count -= report->sweep.count;
    Report *own = arena_copy(task->arena, &(Report){report->arena, report->agent}, sizeof *own);
    SweepPoint point = {settings_text(task->arena, *settings), own};
    if (task_seconds_left(task) <= 0) {
      task_record_failure(task, FAILURE_TIMEOUT, "the time ran out before this run");
      own->summary = "it was not run";
    }
    if ((task->failure.kind || !work(task, &one, own)) && !report_interruption(task, own))
      return FAIL_AS(task, task->failure.kind, "with %s: %s", point.set, task->failure.message);
    LIST_PUSH(task->arena, &report->sweep, point);
  }
  fold(report);
  return true;
}
