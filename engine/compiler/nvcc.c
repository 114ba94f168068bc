#include "engine/compiler/nvcc.h"

#include "engine/base/files.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/lexer.h"
#include "engine/compiler/unit.h"
#include "engine/workers/scratch.h"

#include <stdlib.h>
#include <unistd.h>

static const char MAIN_FILE[] = "main.cu", FIRST_HEADER[] = "first.h", PTX_FILE[] = "main.ptx",
                  RESULT_FILE[] = "result";
static const char NAME_PROBE[] = "cuda_mcp_name_";
static const char SHELL_SAFE[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,";
static const char NVRTC_ONLY[] =
    "-default-device -device-int128 -device-float128 -minimal -no-source-include";

bool nvcc_is_installed(void) { return toolkit_find()->nvcc && toolkit_find()->has_host_compiler; }

bool nvcc_require(Task *task, const char *purpose) {
  if (!toolkit_require_program(task, toolkit_find()->nvcc, purpose, "nvcc", "cuda-nvcc")) return false;
  return toolkit_find()->has_host_compiler ||
         FAIL_AS(task, FAILURE_ENVIRONMENT, "%s needs nvcc, which needs g++ on PATH; install it", purpose);
}

typedef struct {
  Task *task;
  const Unit *unit;
  Scratch scratch;
  Strings command; // nvcc and the options of every step.
  Text first_header;
  int links;
} Run;

static const char *private_name(Arena *arena, size_t file) {
  return file ? str_printf(arena, "file%zu.h", file) : MAIN_FILE;
}

// NULL if the unit has no file of that name.
static const char *private_name_of(const Run *run, const char *name) {
  FOR_EACH (file, run->unit->files)
    if (str_equal(file->name, name))
      return private_name(run->task->arena, (size_t)(file - run->unit->files.items));
  return NULL;
}

// The text under its own name, with each #include of the unit's files pointed at our copy.
static void add_redirected(const Run *run, Text *text, const char *name, const char *source) {
  Arena *arena = run->task->arena;
  text_printf(text, "#line 1 \"%s\"\n", name);
  Tokens tokens = lex(arena, source, 1, 1).tokens;
  FOR_EACH (token, tokens) {
    if (!token->in_directive || !token->starts_line || !token_is(token + 1, "include")) continue;
    const char *open = token[2].start;
    if (*open != '"' && *open != '<') continue;
    size_t length = strcspn(open + 1, *open == '"' ? "\"\n" : ">\n");
    const char *copy = private_name_of(run, str_copy(arena, open + 1, length));
    if (!copy || !open[1 + length]) continue;
    text_printf(text, "%.*s\"%s\"", (int)(open - source), source, copy);
    source = open + length + 2;
  }
  text_printf(text, "%s\n", source);
}

// A variable that points at each name instantiates it, and the PTX gives its symbol as the variable's value.
static void add_name_probes(const Unit *unit, Text *text) {
  text_printf(text, "#line 1 \"%s\"\n", NAMES_FILE);
  FOR_EACH (name, unit->names)
    text_printf(text, "__device__ void *%s%td = (void *)(%s);\n", NAME_PROBE, name - unit->names.items,
                *name);
}

static const char *take_name_probes(Arena *arena, const Unit *unit, const char *ptx, const char **symbols) {
  Text rest = {arena};
  Strings lines = str_split(arena, ptx, '\n');
  FOR_EACH (line, lines) {
    const char *probe = strstr(*line, NAME_PROBE), *value = probe ? strstr(probe, " = ") : NULL;
    size_t index = value ? strtoul(probe + strlen(NAME_PROBE), NULL, 10) : SIZE_MAX;
    if (index < unit->names.count) symbols[index] = str_copy(arena, value + 3, strcspn(value + 3, ";"));
    // Debugging information refers to the variables.
    if (index >= unit->names.count || strings_find(unit->options, "-G") >= 0) text_add(&rest, *line);
    text_add(&rest, "\n");
  }
  return text_string(&rest);
}

static bool link_folder(Run *run, const char *folder) {
  Arena *arena = run->task->arena;
  const char *name = str_printf(arena, "folder%d", run->links++);
  LIST_PUSH(arena, &run->command, str_printf(arena, "-I%s", name));
  return symlink(folder, scratch_path(arena, &run->scratch, name)) == 0 ||
         FAIL(run->task, "cannot use the folder %.200s: %m", folder);
}

static bool add_option(Run *run, const char *option) {
  if (str_starts(option, "-I")) return link_folder(run, option + 2);
  const char *included = option_included_file(option);
  if (included) {
    const char *copy = private_name_of(run, included);
    if (!option_includes_implicit_header(option))
      text_printf(&run->first_header, "#include \"%s\"\n", copy ? copy : included);
  } else if (str_starts(option, "-D")) {
    const char *name = option + 2, *equals = strchrnul(name, '=');
    text_printf(&run->first_header, "#define %.*s %s\n", (int)(equals - name), name,
                *equals ? equals + 1 : "1");
  } else if (option[0] != '-' || option[strspn(option, SHELL_SAFE)]) {
    return FAIL(run->task, "the option \"%.200s\" cannot be given to nvcc", option);
  } else if (!str_is_in(option, NVRTC_ONLY)) {
    LIST_PUSH(run->task->arena, &run->command, option);
  }
  return true;
}

static bool write_unit(Run *run) {
  Arena *arena = run->task->arena;
  const Unit *unit = run->unit;
  LIST_PUSH(arena, &run->command, toolkit_find()->nvcc);
  strings_add_words(arena, &run->command,
                    "--expt-relaxed-constexpr --extended-lambda -Wno-deprecated-gpu-targets");
  if (unit->prelude) add_redirected(run, &run->first_header, PRELUDE_FILE, unit->prelude);
  FOR_EACH (option, unit->options)
    if (!add_option(run, *option)) return false;
  if (unit->reads_disk && !link_folder(run, path_directory(arena, unit->files.items->name))) return false;
  for (size_t i = 0; i < unit->files.count; i++) {
    Text text = {arena};
    if (i == 0) text_printf(&text, "#include \"%s\"\n", FIRST_HEADER);
    add_redirected(run, &text, unit->files.items[i].name, unit->files.items[i].text);
    if (i == 0) add_name_probes(unit, &text);
    if (!scratch_write_text(run->task, &run->scratch, private_name(arena, i), text.data)) return false;
  }
  return scratch_write_text(run->task, &run->scratch, FIRST_HEADER, text_string(&run->first_header));
}

// What nvcc says when the fault is not the source's.
static bool check_log(Task *task, const Unit *unit, const char *log) {
  static const char *const complaints[] = {"unsupported GNU version", "unsupported clang version",
                                           "cannot execute", "cicc: not found", "nvcc fatal"};
  if (strstr(log, "Unsupported gpu architecture"))
    return FAIL(task, "this toolkit's nvcc does not know the target%s", unit_target_advice(task, unit));
  if (strstr(log, "' died due to signal"))
    return FAIL_AS(task, FAILURE_CRASH, "nvcc stopped without an answer. %.600s", log);
  for (size_t i = 0; i < COUNT_OF(complaints); i++)
    if (strstr(log, complaints[i]))
      return FAIL_AS(task, FAILURE_ENVIRONMENT, "nvcc does not work here: %.600s",
                     str_trim(task->arena, log));
  return true;
}

// Sets build->ok to whether the step made `output`, and adds to the log.
static bool run_step(Run *run, const char *mode, const char *input, const char *output, Build *build,
                     Bytes *made) {
  Task *task = run->task;
  Strings arguments = {0};
  FOR_EACH (word, run->command) LIST_PUSH(task->arena, &arguments, *word);
  strings_add_words(task->arena, &arguments, str_printf(task->arena, "%s %s -o %s", mode, input, output));
  const char *log;
  if (!scratch_run(task, &run->scratch, arguments, &log)) return false;
  build->log = str_printf(task->arena, "%s%s", build->log, log);
  build->ok = scratch_has(task->arena, &run->scratch, output);
  return build->ok ? scratch_read(task, &run->scratch, output, made) : check_log(task, run->unit, log);
}

static bool make_device_code(Run *run, Build *build) {
  Bytes ptx;
  if (!run_step(run, "-ptx", MAIN_FILE, PTX_FILE, build, &ptx)) return false;
  if (!build->ok) return true;
  build->ptx = take_name_probes(run->task->arena, run->unit, (const char *)ptx.data, build->symbols.items);
  return scratch_write_text(run->task, &run->scratch, PTX_FILE, build->ptx) &&
         run_step(run, "-cubin", PTX_FILE, RESULT_FILE, build, &build->cubin);
}

static bool compile(Task *task, const void *request, void *reply) {
  Run run = {task, request, .first_header = {task->arena}};
  Build *build = reply;
  *build = (Build){.log = "", .ptx = ""};
  build->symbols.count = run.unit->names.count;
  build->symbols.items = NEW_ARRAY(task->arena, const char *, build->symbols.count);
  FOR_EACH (symbol, build->symbols) *symbol = "";
  if (!nvcc_require(task, "this source") || !scratch_open(task, &run.scratch)) return false;
  Product product = run.unit->product;
  bool answered = write_unit(&run) &&
                  (product == PRODUCT_DEVICE_CODE ? make_device_code(&run, build)
                                                  : run_step(&run, product == PRODUCT_OBJECT ? "-c" : "-link",
                                                             MAIN_FILE, RESULT_FILE, build, &build->cubin));
  scratch_close(&run.scratch);
  return answered;
}

const Job nvcc_compile_job = {"nvcc", unit_codec, build_codec, sizeof(Unit), sizeof(Build), compile};
