#include "agents/general/targets.h"

#include <pthread.h>

typedef struct {
  Arena arena;
  Task task;
  Request request;
  Report report;
  Subject subject;
  bool (*work)(Subject *);
  pthread_t thread;
  bool has_thread, ok;
} Branch;

static void *run_branch(void *value) {
  Branch *branch = value;
  branch->ok = branch->work(&branch->subject);
  return NULL;
}

static void start_branch(const Task *task, const Request *request, const char *target, Branch *branch) {
  branch->task =
      (Task){&branch->arena, task->started_s, task->deadline_s, task->cancel_fd, .stage = task->stage};
  branch->request = *request;
  branch->request.target = target;
  branch->report = (Report){.arena = &branch->arena};
  branch->subject = (Subject){&branch->task, &branch->request, &branch->report};
  branch->has_thread = pthread_create(&branch->thread, NULL, run_branch, branch) == 0;
  if (!branch->has_thread) run_branch(branch);
}

static bool has_finding(const Report *report, const Finding *wanted) {
  const char *file = wanted->location.file;
  FOR_EACH (finding, report->findings)
    if (finding->rule == wanted->rule && finding->location.line == wanted->location.line &&
        str_equal(finding->location.file ? finding->location.file : "", file ? file : "") &&
        str_equal(finding->message, wanted->message))
      return true;
  return false;
}

static void merge_finding(Report *report, Subjects subjects, const Subject *owner, Finding finding) {
  Strings targets = {0};
  FOR_EACH (subject, subjects) {
    if (!has_finding(subject->report, &finding)) continue;
    if (subject < owner) return;
    LIST_PUSH(report->arena, &targets, subject->report->target);
  }
  if (targets.count < subjects.count)
    finding.message =
        str_printf(report->arena, "for %s: %s", str_join(report->arena, targets, ", "), finding.message);
  report_add(report, finding);
}

bool for_each_target(Task *task, const Request *request, Strings targets, bool (*work)(Subject *),
                     Report *report, Subjects *subjects) {
  Arena *arena = task->arena;
  task_step(task, str_printf(arena, "compiling for %s", str_count(arena, targets.count, "target")));
  Branch *branches = NEW_ARRAY(arena, Branch, targets.count);
  for (size_t i = 0; i < targets.count; i++) {
    branches[i].work = work;
    start_branch(task, request, targets.items[i], &branches[i]);
  }
  Strings seen = {0};
  for (Branch *branch = branches; branch < branches + targets.count; branch++) {
    if (branch->has_thread) pthread_join(branch->thread, NULL);
    arena_adopt(arena, &branch->arena);
    branch->task.arena = branch->report.arena = arena;
    if (!branch->ok && !task->failure.kind) task->failure = branch->task.failure;
    if (branch->ok && (size_t)strings_intern(arena, &seen, branch->report.target) == subjects->count)
      LIST_PUSH(arena, subjects, branch->subject);
  }
  if (task->failure.kind) return false;
  FOR_EACH (subject, *subjects) {
    report->incomplete |= subject->report->incomplete;
    FOR_EACH (finding, subject->report->findings) merge_finding(report, *subjects, subject, *finding);
  }
  report->target = str_join(arena, seen, ", ");
  return true;
}
