#include "agents/debugger/explain_codes.h"

#include "agents/debugger/error_advice.h"
#include "engine/gpu/error_codes.h"
#include "engine/workers/pool.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char NUMBER_WORDS[] = "error err code status result returned cudaerror cudaerror_t curesult";

typedef struct {
  Report *report;
  const char *text;
  Strings words;
  ErrorCodes codes;
  size_t found;
} Search;

static Strings words_of(Arena *arena, const char *text) {
  Strings words = {0};
  for (const char *at = text, *start = text; *start; at++) {
    if (isalnum((unsigned char)*at) || *at == '_' || (*at == '.' && isdigit((unsigned char)at[1]))) continue;
    if (at > start) LIST_PUSH(arena, &words, str_copy(arena, start, (size_t)(at - start)));
    start = *at ? at + 1 : at;
  }
  return words;
}

static const ErrorCode *code_numbered(const Search *search, ErrorFamily family, long number) {
  FOR_EACH (code, search->codes)
    if (code->family == family && code->number == number) return code;
  return NULL;
}

static const char *title_of(const Search *search, const ErrorCode *code) {
  const ErrorCode *twin =
      code->family == FAMILY_RUNTIME ? code_numbered(search, FAMILY_DRIVER, code->number) : NULL;
  Text facts = {search->report->arena};
  if (code->number) text_printf(&facts, "%d", code->number);
  if (twin) text_item(&facts, ", ", "%s", twin->name);
  if (*code->description) text_item(&facts, ", ", "\"%s\"", code->description);
  return facts.size ? str_printf(facts.arena, "%s (%s)", code->name, facts.data) : code->name;
}

static void explain(Search *search, const ErrorCode *code) {
  static const char LATE[] =
      ". The call that reports it may be a later one, and the process cannot use the GPU again";
  static const char FIND_KERNEL[] = ". CUDA_LAUNCH_BLOCKING=1 shows which launch it was; send that kernel to "
                                    "cuda_debug with a launch script for the line";
  Arena *arena = search->report->arena;
  const ErrorCode *runtimes =
      code->family == FAMILY_DRIVER ? code_numbered(search, FAMILY_RUNTIME, code->number) : NULL;
  if (runtimes) code = runtimes;
  const ErrorAdvice *advice = error_advice_for(code->name);
  const char *title = title_of(search, code);
  Finding finding = {advice ? advice->rule : RULE_API_ERROR, SEVERITY_ERROR};
  if (advice) {
    finding.message = str_printf(arena, "%s: %s%s", title, advice->meaning, advice->is_fault ? LATE : "");
    finding.fix = str_printf(arena, "%s%s", advice->fix, advice->is_fault ? FIND_KERNEL : "");
  } else {
    finding.message = *code->comment
                          ? str_printf(arena, "%s. The toolkit's header says: %s", title, code->comment)
                          : str_printf(arena, "%s: the toolkit's header says no more of it", title);
    finding.fix =
        "check each call's result to find the first that fails, and read that call's entry in its manual";
  }
  search->found++;
  report_add(search->report, finding);
}

static void explain_name(Search *search, const char *name) {
  Arena *arena = search->report->arena;
  Strings names = {0};
  FOR_EACH (code, search->codes) LIST_PUSH(arena, &names, code->name);
  int index = strings_find(names, name);
  if (index >= 0) return explain(search, &search->codes.items[index]);
  if (error_advice_for(name)) return explain(search, &(ErrorCode){error_family_of(name), 0, name, "", ""});
  const char *nearest = str_nearest(str_printf(arena, "%.80s", name), names);
  report_add(search->report,
             (Finding){RULE_API_ERROR, SEVERITY_NOTE,
                       .message = str_printf(arena, "the installed toolkit has no error called %.80s", name),
                       .fix = nearest ? str_printf(arena, "did you mean %s?", nearest) : NULL});
}

static void find_names(Search *search) {
  enum { MOST_NAMES = 16 };
  Strings names = {0};
  FOR_EACH (word, search->words)
    if (names.count < MOST_NAMES && error_family_of(*word) < FAMILY_COUNT &&
        !str_is_in(*word, "cudaError cudaError_t cudaError_enum CUBLAS_STATUS_SUCCESS"))
      strings_intern(search->report->arena, &names, *word);
  FOR_EACH (name, names) explain_name(search, *name);
}

static bool speaks_of_cuda(const char *line) { return strcasestr(line, "cuda") || strcasestr(line, "gpu"); }

// Any program may say "invalid argument".
static bool is_distinctive(const char *description) {
  enum { LEAST_BYTES = 24 };
  return strlen(description) >= LEAST_BYTES || str_equal(description, "misaligned address") ||
         str_starts(description, "invalid device");
}

// One description may be the start of another, so the longest counts.
static void find_descriptions(Search *search, const char *line) {
  const ErrorCode *best = NULL;
  bool is_cudas = speaks_of_cuda(line);
  size_t room = strlen(line);
  FOR_EACH (code, search->codes) {
    size_t length = strlen(code->description) - str_ends(code->description, ".");
    if (!length || length > room || (best && strlen(best->description) >= length)) continue;
    const char *description = code->description[length]
                                  ? str_copy(search->report->arena, code->description, length)
                                  : code->description;
    if (is_cudas || is_distinctive(description) ? strcasestr(line, description) != NULL
                                                : !strcasecmp(search->text, description))
      best = code;
  }
  if (best) explain(search, best);
}

static bool is_number_word(const char *word) {
  char lower[16] = "";
  for (size_t i = 0; word[i] && i + 1 < sizeof lower; i++) lower[i] = (char)tolower((unsigned char)word[i]);
  return str_is_in(lower, NUMBER_WORDS);
}

// Whose numbers a line gives. Other libraries have numbers of their own, and so has a process that ends.
static ErrorFamily family_in(const Search *search, const char *line) {
  enum { MOST_BARE_WORDS = 3 };
  static const char *const others[] = {"cudnn", "cufft", "cusparse", "cusolver", "curand", "nccl",
                                       "nvml",  "optix", "exit",     "***",      "errno"};
  for (size_t i = 0; i < COUNT_OF(others); i++)
    if (strcasestr(line, others[i])) return FAMILY_COUNT;
  if (strcasestr(line, "cublas")) return FAMILY_CUBLAS;
  if (strcasestr(line, "nvrtc")) return FAMILY_NVRTC;
  bool is_bare = search->words.count <= MOST_BARE_WORDS;
  for (size_t i = 0; is_bare && i < search->words.count; i++)
    is_bare = isdigit((unsigned char)*search->words.items[i]) || is_number_word(search->words.items[i]);
  for (const char *at = line; (at = strstr(at, "cu")); at++)
    if (isupper((unsigned char)at[2])) return FAMILY_RUNTIME;
  return is_bare || speaks_of_cuda(line) ? FAMILY_RUNTIME : FAMILY_COUNT;
}

static void find_numbers(Search *search, const char *line) {
  Strings words = words_of(search->report->arena, line);
  ErrorFamily family = family_in(search, line);
  for (size_t i = 0; i < words.count; i++) {
    char *end;
    long number = strtol(words.items[i], &end, 10);
    if (*end || !(i ? is_number_word(words.items[i - 1]) : search->words.count == 1)) continue;
    const ErrorCode *code = code_numbered(search, family, number);
    if (!code && family == FAMILY_RUNTIME) code = code_numbered(search, FAMILY_DRIVER, number);
    if (code) return explain(search, code);
  }
}

bool explain_codes(Task *task, const char *text, Report *report) {
  Search search = {report, text, words_of(task->arena, text)};
  if (!workers_run(task, (WorkerRole){WORKER_GPU}, &error_codes_job, NULL, &search.codes)) return false;
  Strings lines = str_split(task->arena, text, '\n');
  find_names(&search);
  FOR_EACH (line, lines) find_descriptions(&search, *line);
  FOR_EACH (line, lines)
    if (!search.found) find_numbers(&search, *line);
  return true;
}
