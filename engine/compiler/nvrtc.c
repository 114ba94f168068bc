#include "engine/compiler/nvrtc.h"

#include "engine/base/files.h"
#include "engine/base/library.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/pch_heap.h"
#include "engine/compiler/prelude.h"
#include "engine/workers/scratch.h"
#include "engine/workers/worker.h"

#include <fcntl.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define NVRTC_FUNCTIONS(X)                                                                                   \
  X(nvrtcVersion, true)                                                                                      \
  X(nvrtcGetErrorString, true)                                                                               \
  X(nvrtcGetNumSupportedArchs, true)                                                                         \
  X(nvrtcGetSupportedArchs, true)                                                                            \
  X(nvrtcCreateProgram, true)                                                                                \
  X(nvrtcDestroyProgram, true)                                                                               \
  X(nvrtcAddNameExpression, true)                                                                            \
  X(nvrtcCompileProgram, true)                                                                               \
  X(nvrtcGetLoweredName, true)                                                                               \
  X(nvrtcGetProgramLogSize, true)                                                                            \
  X(nvrtcGetProgramLog, true)                                                                                \
  X(nvrtcGetPTXSize, true)                                                                                   \
  X(nvrtcGetPTX, true)                                                                                       \
  X(nvrtcGetCUBINSize, true)                                                                                 \
  X(nvrtcGetCUBIN, true)

static struct { NVRTC_FUNCTIONS(LIBRARY_FIELD) } nvrtc;

// This process's precompiled header. The file has no name, so it goes when the process does.
static struct {
  uint64_t key;
  int fd;
} precompiled;

static bool load(Task *task) {
#define SYMBOL(name, required) LIBRARY_SYMBOL(nvrtc, name, required)
  static const LibrarySymbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};
  static bool loaded;
  if (loaded) return true;
  if (!toolkit_require(task)) return false;
  // With a precompiled header, NVRTC opens a temporary file whose name can be guessed.
  const char *private_folder = directory_private(task->arena);
  if (private_folder) setenv("TMPDIR", private_folder, true);
  pch_heap_reserve();
  library_preload_beside(task->arena, toolkit_find()->nvrtc, "libnvrtc-builtins.so.*");
  loaded = library_load(task, toolkit_find()->nvrtc, symbols, COUNT_OF(symbols));
  return loaded;
}

static bool describe(Task *task, const void *request, void *reply) {
  (void)request;
  CompilerDescription *description = reply;
  if (!load(task)) return false;
  int count = 0;
  nvrtc.nvrtcVersion(&description->major, &description->minor);
  nvrtc.nvrtcGetNumSupportedArchs(&count);
  description->capabilities.count = (size_t)count;
  description->capabilities.items = NEW_ARRAY(task->arena, int, (size_t)count);
  nvrtc.nvrtcGetSupportedArchs(description->capabilities.items);
  return true;
}

static Bytes fetch(Arena *arena, nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                   nvrtcResult (*get)(nvrtcProgram, char *)) {
  size_t size = 0;
  if (get_size(program, &size) != NVRTC_SUCCESS) size = 0;
  char *data = arena_alloc(arena, size + 1);
  if (size) get(program, data);
  return (Bytes){(const uint8_t *)data, size};
}

// The log has a NUL between the assembler's notes and its errors.
static const char *fetch_log(Arena *arena, nvrtcProgram program) {
  Bytes raw = fetch(arena, program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
  Text log = {arena};
  for (const char *at = (const char *)raw.data, *end = at + raw.size; at < end; at += strlen(at) + 1)
    text_add(&log, at);
  return text_string(&log);
}

static Strings options_for(Arena *arena, const Unit *unit, const CompilerDescription *compiler) {
  Strings options = {0};
  FOR_EACH (option, unit->options)
    if (!option_included_file(*option) || option_includes_implicit_header(*option))
      LIST_PUSH(arena, &options, *option);
  bool has_dialect = false;
  FOR_EACH (option, unit->options) has_dialect |= str_starts(*option, "-std=");
  if (!has_dialect) LIST_PUSH(arena, &options, "-std=c++17"); // The default only since CUDA 12.
  if (unit->prelude) LIST_PUSH(arena, &options, "-include=" PRELUDE_FILE);
  LIST_PUSH(arena, &options, str_printf(arena, "-I%s", toolkit_find()->include));
  LIST_PUSH(arena, &options, str_printf(arena, "-I%s/cccl", toolkit_find()->include));
  // From 12.9 NVRTC has a cache of its own, for which it would start the driver.
  if (compiler->major * 100 + compiler->minor >= 1209) LIST_PUSH(arena, &options, "-no-cache");
  return options;
}

// What an -include option names would become part of a precompiled header, so the source includes it instead.
static const char *main_text(Arena *arena, const Unit *unit) {
  Text text = {arena};
  FOR_EACH (option, unit->options)
    if (option_included_file(*option) && !option_includes_implicit_header(*option))
      text_printf(&text, "#include \"%s\"\n", option_included_file(*option));
  text_printf(&text, "#line 1\n%s", unit->files.items->text);
  return text.data;
}

static nvrtcResult compile_program(Arena *arena, const Unit *unit, Strings options, Build *build) {
  Strings names = {0}, texts = {0};
  for (size_t i = 1; i < unit->files.count; i++) {
    LIST_PUSH(arena, &names, unit->files.items[i].name);
    LIST_PUSH(arena, &texts, unit->files.items[i].text);
  }
  if (unit->prelude) {
    LIST_PUSH(arena, &names, PRELUDE_FILE);
    LIST_PUSH(arena, &texts, unit->prelude);
  }
  nvrtcProgram program;
  nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, main_text(arena, unit), unit->files.items->name,
                                                (int)names.count, texts.items, names.items);
  if (result != NVRTC_SUCCESS) return result;
  FOR_EACH (name, unit->names) nvrtc.nvrtcAddNameExpression(program, *name);
  result = nvrtc.nvrtcCompileProgram(program, (int)options.count, options.items);
  *build = (Build){.ok = result == NVRTC_SUCCESS,
                   .log = fetch_log(arena, program),
                   .ptx = (const char *)fetch(arena, program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX).data,
                   .cubin = fetch(arena, program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)};
  FOR_EACH (name, unit->names) {
    const char *symbol = "";
    if (build->ok) nvrtc.nvrtcGetLoweredName(program, *name, &symbol);
    LIST_PUSH(arena, &build->symbols, str_copy(arena, symbol, strlen(symbol)));
  }
  nvrtc.nvrtcDestroyProgram(&program);
  return result;
}

// The assembler's errors name lines of the PTX, which a failed compile does not hand over.
static void recover_ptx(Arena *arena, const Unit *unit, Strings options, Build *build) {
  FOR_EACH (option, options)
    if (str_starts(*option, "-arch=sm_"))
      *option = str_printf(arena, "-arch=compute%s", strchr(*option, '_'));
  Build unassembled;
  if (compile_program(arena, unit, options, &unassembled) == NVRTC_SUCCESS) build->ptx = unassembled.ptx;
}

static bool refuse_target(Task *task, const Unit *unit, const CompilerDescription *compiler) {
  Text known = {task->arena};
  FOR_EACH (capability, compiler->capabilities) text_item(&known, ", ", "sm_%d", *capability);
  return FAIL(task,
              "NVRTC %d.%d does not know this target. It knows %s; with the suffix a from sm_90, and f from "
              "sm_100%s",
              compiler->major, compiler->minor, text_string(&known), unit_target_advice(task, unit));
}

// "name": using precompiled header file "path"
static void take_precompiled_notice(Build *build) {
  const char *notice = build->log ? strstr(build->log, "\": using precompiled header file") : NULL;
  build->was_precompiled = notice && !memchr(build->log, '\n', (size_t)(notice - build->log));
  if (build->was_precompiled) build->log = strchrnul(notice, '\n');
}

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static bool compile(Task *task, const void *request, void *reply) {
  const Unit *unit = request;
  Build *build = reply;
  CompilerDescription compiler = {0};
  if (!describe(task, NULL, &compiler)) return false;
  Strings options = options_for(task->arena, unit, &compiler);
  // NVRTC can keep this option for all of a process's later compiles, which would then be wrong.
  if (strings_find(options, "-restrict") >= 0) worker_retire();
  if (precompiled.key && prelude_of(task->arena, unit).key == precompiled.key)
    LIST_PUSH(task->arena, &options, str_printf(task->arena, "-use-pch=/proc/self/fd/%d", precompiled.fd));
  double started_s = processor_seconds();
  nvrtcResult result = compile_program(task->arena, unit, options, build);
  build->seconds = processor_seconds() - started_s;
  take_precompiled_notice(build);
  if (result == NVRTC_ERROR_COMPILATION && !*build->ptx && strstr(build->log, "ptx input, line"))
    recover_ptx(task->arena, unit, options, build);
  if (result == NVRTC_ERROR_COMPILATION && str_starts(build->log, "Command-line error") &&
      strstr(build->log, "--nv_arch")) // A suffix that the architecture does not have.
    return refuse_target(task, unit, &compiler);
  if (result == NVRTC_SUCCESS || result == NVRTC_ERROR_COMPILATION) return true;
  const char *log = str_trim(task->arena, build->log ? build->log : "");
  if (result != NVRTC_ERROR_INVALID_OPTION)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "NVRTC failed with %s. %s", nvrtc.nvrtcGetErrorString(result),
                   log);
  if (strstr(log, "--std")) return FAIL(task, "C++20 needs CUDA 12.0 or later; send -std=c++17 in `flags`");
  return strstr(log, "-arch") ? refuse_target(task, unit, &compiler) : FAIL(task, "%s", log);
}

typedef struct {
  Arena *arena;
  const Unit *unit;
  Strings options;
  Build build;
} Precompilation;

// On a thread of its own, because a thread that has lowered its priority cannot raise it again.
static void *compile_politely(void *value) {
  enum { NICENESS = 10 };
  Precompilation *work = value;
  setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
  compile_program(work->arena, work->unit, work->options, &work->build);
  return NULL;
}

// It never fails: a worker with no precompiled header compiles as any other does.
static bool precompile(Task *task, const void *request, void *reply) {
  (void)reply;
  Arena *arena = task->arena;
  CompilerDescription compiler = {0};
  Scratch scratch;
  if (!describe(task, NULL, &compiler) || !scratch_open(task, &scratch)) return true;
  const char *path = scratch_path(arena, &scratch, "prelude.pch");
  Precompilation work = {arena, request, options_for(arena, request, &compiler)};
  LIST_PUSH(arena, &work.options, str_printf(arena, "-create-pch=%s", path));
  pthread_t thread;
  if (pthread_create(&thread, NULL, compile_politely, &work) == 0) pthread_join(thread, NULL);
  precompiled.fd = work.build.ok ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  precompiled.key = precompiled.fd < 0 ? 0 : prelude_of(arena, request).key;
  if (precompiled.key) pch_heap_keep((size_t)lseek(precompiled.fd, 0, SEEK_END));
  scratch_close(&scratch);
  return true;
}

static void description_codec(Wire *wire, void *value) {
  CompilerDescription *description = value;
  WIRE(wire, description->major);
  WIRE(wire, description->minor);
  WIRE_LIST(wire, description->capabilities, NULL);
}

const Job nvrtc_compile_job = {"compile", unit_codec, build_codec, sizeof(Unit), sizeof(Build), compile};
const Job nvrtc_precompile_job = {"precompile", unit_codec, NULL, sizeof(Unit), 0, precompile};
const Job nvrtc_describe_job = {"describe", NULL, description_codec, 0, sizeof(CompilerDescription),
                                describe};
