// A dump holds, for each form, a line with its threads, the size of its answer and its text; then the answer.
#include "tests/differential/tool/dump.h"

#include "engine/base/files.h"
#include "engine/base/process.h"
#include "engine/gpu/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { MODULE_FORMS = 200, MOST_THREADS = 64 };

typedef struct {
  Arena arena;
  Task task;
  Forms forms;
  Bytes cubin;
} Batch;

typedef struct {
  const char *ptxas, *directory;
  LIST(Batch) batches;
  atomic_size_t next;
} Assembly;

// Drops the forms whose lines have errors. False if there are none.
static bool drop_refused(Forms *forms, const char *errors) {
  for (const char *at = errors; (at = strstr(at, ", line ")); at++) {
    char *end;
    size_t index = strtoul(at + strlen(", line "), &end, 10) - FIRST_KERNEL_LINE;
    if (str_starts(end, "; error") && index < forms->count) forms->items[index].kernel = NULL;
  }
  size_t before = forms->count, kept = 0;
  FOR_EACH (form, *forms)
    if (form->kernel) forms->items[kept++] = *form;
  forms->count = kept;
  return kept < before;
}

static bool assemble(const Assembly *assembly, Batch *batch, size_t number) {
  Task *task = &batch->task;
  const char *source = str_printf(task->arena, "%s/%zu.ptx", assembly->directory, number), *output = "";
  const char *cubin = str_printf(task->arena, "%s.cubin", source);
  bool ok;
  do {
    const char *ptx = forms_ptx(task->arena, batch->forms);
    task_take_failure(task);
    ok = file_replace(source, (Bytes){(const uint8_t *)ptx, strlen(ptx)}) &&
         process_run(task, (const char *[]){assembly->ptxas, "-w", "-arch=sm_90", source, "-o", cubin, NULL},
                     &output) &&
         file_read(task, cubin, cubin, SIZE_MAX, &batch->cubin);
  } while (!ok && drop_refused(&batch->forms, output));
  unlink(source);
  unlink(cubin);
  return ok || FAIL(task, "ptxas failed on %s: %s", batch->forms.items->pattern->text, output);
}

static void *assemble_batches(void *shared) {
  Assembly *assembly = shared;
  for (size_t i; (i = assembly->next++) < assembly->batches.count;) {
    Batch *batch = &assembly->batches.items[i];
    batch->task = task_begin(&batch->arena, 600);
    assemble(assembly, batch, i);
  }
  return NULL;
}

static bool assemble_all(Task *task, Assembly *assembly) {
  char directory[] = "/tmp/differential-XXXXXX";
  if (!(assembly->ptxas = path_of_program(task->arena, "ptxas"))) return FAIL(task, "ptxas is not in PATH");
  if (!(assembly->directory = mkdtemp(directory))) return FAIL(task, "cannot make a folder in /tmp: %m");
  pthread_t threads[MOST_THREADS];
  int count = 0;
  while (count < MOST_THREADS && count + 1 < get_nprocs() &&
         !pthread_create(&threads[count], NULL, assemble_batches, assembly))
    count++;
  assemble_batches(assembly);
  while (count--) pthread_join(threads[count], NULL);
  rmdir(directory);
  assembly->directory = NULL;
  FOR_EACH (batch, assembly->batches)
    if (batch->task.failure.kind) return FAIL(task, "%s", batch->task.failure.message);
  return true;
}

static bool run_batch(Task *task, const Batch *batch, FILE *file) {
  if (!batch->forms.count) return true;
  bool ok = forms_run(task, session.runner.problem.machine, (Code){batch->cubin}, batch->forms);
  FOR_EACH (form, batch->forms) {
    if (form->fault) return FAIL(task, "%s: %s", form->text, form->fault);
    if (!ok) continue;
    fprintf(file, "%u %zu %s\n", form->pattern->threads, form->answer.size, form->text);
    fwrite(form->answer.data, 1, form->answer.size, file);
  }
  return ok;
}

bool dump_measure(Task *task, const char *path, const char *part) {
  Assembly assembly = {0};
  for (const Pattern *pattern = PATTERNS; pattern < PATTERNS + PATTERN_COUNT; pattern++) {
    if (!strstr(pattern->text, part)) continue;
    Strings texts = pattern_expand(task->arena, pattern);
    for (size_t i = 0; i < texts.count; i++) {
      if (i % MODULE_FORMS == 0) LIST_PUSH(task->arena, &assembly.batches, {0});
      LIST_PUSH(task->arena, &LIST_LAST(assembly.batches)->forms,
                form_build(task->arena, pattern, texts.items[i], i));
    }
  }
  bool ok = assemble_all(task, &assembly);
  ok = ok && session_open(task, 0);
  FILE *file = ok ? fopen(path, "wb") : NULL;
  if (ok && !file) ok = FAIL(task, "cannot write %s: %m", path);
  FOR_EACH (batch, assembly.batches) {
    ok = ok && run_batch(task, batch, file);
    arena_free(&batch->arena);
  }
  if (file && fclose(file)) return FAIL(task, "cannot write %s: %m", path);
  return ok;
}

static int compare_dumped(const void *first, const void *second) {
  const struct Dumped *a = first, *b = second;
  return a->threads != b->threads ? (int)(a->threads - b->threads) : strcmp(a->text, b->text);
}

bool dump_read(Task *task, const char *path, Dump *dump) {
  Bytes file;
  if (!file_read(task, path, path, SIZE_MAX, &file)) return false;
  for (char *at = (char *)file.data, *end = at + file.size; at < end;) {
    unsigned threads = (unsigned)strtoul(at, &at, 10);
    size_t size = strtoul(at, &at, 10);
    const char *text = at + 1;
    if (!(at = strchr(at, '\n')) || size >= (size_t)(end - at))
      return FAIL(task, "%s is not a whole dump", path);
    *at++ = 0;
    LIST_PUSH(task->arena, dump, {text, threads, {(uint8_t *)at, size}});
    at += size;
  }
  if (!dump->count) return FAIL(task, "%s is empty", path);
  qsort(dump->items, dump->count, sizeof *dump->items, compare_dumped);
  return true;
}

Bytes dump_find(Dump dump, const Pattern *pattern, const char *text) {
  const struct Dumped key = {text, pattern->threads};
  const struct Dumped *found = bsearch(&key, dump.items, dump.count, sizeof key, compare_dumped);
  return found ? found->answer : (Bytes){0};
}
