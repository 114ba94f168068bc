// A unit gives the same build through NVRTC, through a precompiled header and through nvcc.
#include "engine/base/files.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/compile.h"
#include "engine/compiler/diagnostics.h"
#include "engine/compiler/kernels.h"
#include "engine/compiler/nvcc.h"
#include "tests/support/test.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAIN_PATH "/my $HOME/it's `a`; b.cu"
#define HEADER_PATH "/my $(dir)/h (1).h"

static Unit unit_of(const char *text, const char *header, const char *defines) {
  Unit unit = {.reads_disk = true}; // Not from the cache.
  LIST_PUSH(test_arena, &unit.files, {MAIN_PATH, text});
  LIST_PUSH(test_arena, &unit.files, {HEADER_PATH, header});
  LIST_PUSH(test_arena, &unit.files, {"/cuda-mcp/flags", defines});
  unit_add_embedded(test_arena, &unit, "kernels/standins/");
  strings_add_words(
      test_arena, &unit.options,
      "-arch=sm_80 -lineinfo -Xptxas=-v -include=kernels/standins/implicit.h -include=/cuda-mcp/flags");
  return unit;
}

static Build build_of(const Unit *unit) {
  Task *task = new_task();
  Build build;
  require(compile_now(task, unit, &build), "%s", task->failure.message);
  return build;
}

static Build nvcc_build_of(Unit unit) {
  if (!nvcc_is_installed()) skip();
  unit.needs_nvcc = true;
  return build_of(&unit);
}

TEST(nvcc_takes_host_code_and_instantiates_names) {
  Unit unit = unit_of("#include <vector>\n#include \"" HEADER_PATH "\"\n"
                      "__global__ void spill(int *x) { int a[64]; a[*x] = 1; *x = a[x[1]]; }\n"
                      "int main() { std::vector<int> v(4); spill<<<1, 1>>>(v.data()); }\n",
                      "namespace n { template <class T> __global__ void fill(T *x) { *x = INFINITY; } }", "");
  LIST_PUSH(test_arena, &unit.names, "n::fill<float>");
  LIST_PUSH(test_arena, &unit.names, "spill");
  Build build = nvcc_build_of(unit);
  require(build.ok, "%s", build.log);
  assert_string_equal(build.symbols.items[0], "_ZN1n4fillIfEEvPT_");
  assert_string_equal(build.symbols.items[1], "_Z5spillPi");
  assert_contains(build.ptx, "\"" HEADER_PATH "\"");
  assert_lacks(build.ptx, "cuda_mcp");
  Kernels kernels = kernels_read(test_arena, &(Source){0}, &build);
  assert_int_equal(kernels.count, 2);
  assert_int_equal(kernels_find(kernels, "_Z5spillPi")->stack_bytes, 256);
}

TEST(nvcc_keeps_defines_and_folders_from_the_shell) {
  const char *folder = scratch_file("a $HOME \"b\" `c` 'd", NULL);
  mkdir(folder, 0700);
  scratch_file("a $HOME \"b\" `c` 'd/seven.h", "#define SEVEN 7\n");
  Unit unit = unit_of("#include <seven.h>\nstatic_assert(sizeof A == SEVEN && sizeof B == 12, \"\");\n", "",
                      "#define A \"$HOME'\"\n");
  LIST_PUSH(test_arena, &unit.options, FORMAT("-I%s", folder));
  LIST_PUSH(test_arena, &unit.options, "-DB=\"$(id) `id`;\"");
  Build build = nvcc_build_of(unit);
  require(build.ok, "%s", build.log);

  LIST_PUSH(test_arena, &unit.options, "-maxrregcount=$HOME");
  unit.needs_nvcc = true;
  Task *task = new_task();
  assert_false(compile_now(task, &unit, &build));
  assert_contains(task->failure.message, "cannot be given to nvcc");
}

static const struct {
  const char *name, *text, *header, *kernel, *path, *message;
  int line;
} faults[] = {
    {"in the source", "\n__global__ void k() { y; }", "", NULL, MAIN_PATH, "\"y\" is undefined", 2},
    {"in a header", "#include \"" HEADER_PATH "\"", "\n\nint x = y;", NULL, HEADER_PATH, "\"y\"", 3},
    {"from the preprocessor", "\n#include \"absent.h\"", "", NULL, MAIN_PATH, "absent.h: No such file", 2},
    {"in a name", "", "", "absent<1>", NAMES_FILE, "\"absent\" is undefined", 1},
};

TEST_TABLE(nvcc_error, faults) {
  Unit unit = unit_of(row->text, row->header, "");
  if (row->kernel) LIST_PUSH(test_arena, &unit.names, row->kernel);
  Build build = nvcc_build_of(unit);
  assert_false(build.ok);
  const Diagnostic *first = diagnostics_read(test_arena, &build).items;
  require(first->is_error && first->places.count, "%s", build.log);
  assert_string_equal(first->places.items->path, row->path);
  assert_int_equal(first->places.items->line, row->line);
  assert_contains(first->message, row->message);
}

TEST(instantiations_are_read_as_cuda_11_writes_them) {
  Build build = {.log = "/a (1)/f.h(3): error: static assertion failed\n"
                        "          detected during:\n"
                        "            instantiation of \"void f<N>() [with N=1]\" \n(4): here\n"
                        "            instantiation of \"void g<N>() [with N=1]\" \n/a (1)/k.cu(2): here\n"};
  Text places = {test_arena};
  const Diagnostic *error = diagnostics_read(test_arena, &build).items;
  FOR_EACH (place, error->places) text_item(&places, ", ", "%s:%d", place->path, place->line);
  assert_string_equal(text_string(&places), "/a (1)/f.h:3, /a (1)/f.h:4, /a (1)/k.cu:2");
}

// The working directory of some process that was started with `word`, or NULL.
static const char *folder_of_process_with(const char *word) {
  glob_t processes;
  const char *folder = NULL;
  assert_int_equal(glob("/proc/[0-9]*/cmdline", 0, NULL, &processes), 0);
  for (size_t i = 0; i < processes.gl_pathc && !folder; i++) {
    char words[8192];
    FILE *file = fopen(processes.gl_pathv[i], "re");
    if (!file) continue;
    if (memmem(words, fread(words, 1, sizeof words, file), word, strlen(word)))
      folder = path_real(test_arena, FORMAT("%s/cwd", path_directory(test_arena, processes.gl_pathv[i])));
    fclose(file);
  }
  globfree(&processes);
  return folder;
}

TEST(nvcc_ends_with_its_worker_and_leaves_nothing) {
  if (!nvcc_is_installed()) skip();
  const char *fifo = scratch_file("endless.h", NULL), *mark = FORMAT("-fmax-errors=9%d9", getpid()), *folder;
  assert_int_equal(mkfifo(fifo, 0600), 0);
  Unit unit = unit_of(FORMAT("#include \"%s\"\n", fifo), "", "");
  LIST_PUSH(test_arena, &unit.options, FORMAT("-Xcompiler=%s", mark));
  unit.needs_nvcc = true;
  Task *task = new_task();
  Compilation compilation;
  assert_true(compile_start(task, &unit, &compilation));
  while (!(folder = folder_of_process_with(mark))) assert_true(task_pause(task, 20));
  compile_abandon(task, &compilation);
  while (folder_of_process_with(mark) || access(folder, F_OK) == 0) assert_true(task_pause(task, 20));
}

static Unit groups_unit(const char *value, const char *defines) {
  Unit unit =
      unit_of("#include <cooperative_groups.h>\n#include \"" HEADER_PATH "\"\n"
              "namespace n { __global__ void k(int *x) {\n"
              "  x[cooperative_groups::this_thread_block().thread_rank()] = VALUE + MORE + __LINE__; } }\n",
              FORMAT("#define VALUE %s\n", value), defines);
  unit.prelude = "#include <cooperative_groups.h>\n";
  LIST_PUSH(test_arena, &unit.names, "n::k");
  return unit;
}

TEST(precompiled_prelude_changes_nothing) {
  skip_before_cuda(12080);
  workers_stop_idle(0);
  Unit unit = groups_unit("1000", "#define MORE 200\n");
  Build plain = build_of(&unit), fast;
  assert_true(plain.ok && !plain.was_precompiled);
  Task *task = new_task();
  while (!(fast = build_of(&unit)).was_precompiled) assert_true(task_pause(task, 500));
  // Before the kernel are variables whose names differ with each compile.
  assert_string_equal(strstr(fast.ptx, ".entry"), strstr(plain.ptx, ".entry"));
  assert_string_equal(fast.symbols.items[0], plain.symbols.items[0]);
  assert_contains(fast.ptx, ", 1204;");

  unit = groups_unit("3000", "#define MORE 400\n");
  fast = build_of(&unit);
  assert_true(fast.was_precompiled);
  assert_contains(fast.ptx, ", 3404;");

  unit = groups_unit("absent", "#define MORE 0\n");
  fast = build_of(&unit);
  assert_true(fast.was_precompiled && !fast.ok);
  assert_int_equal(diagnostics_read(test_arena, &fast).items->places.items->line, 4);
}

TEST(prelude_key_follows_what_the_prelude_sees) {
  skip_before_cuda(12080);
  Unit unit = groups_unit("1", ""), other = groups_unit("2", "#define A\n");
  uint64_t key = prelude_of(test_arena, &unit).key;
  assert_int_equal(prelude_of(test_arena, &other).key, key);
  other.prelude = "#include <cuda_fp16.h>\n";
  assert_int_not_equal(prelude_of(test_arena, &other).key, key);
  other = groups_unit("1", "");
  LIST_LAST(other.files)->text = "";
  assert_int_not_equal(prelude_of(test_arena, &other).key, key);

  mkdir(scratch_file("shadow", NULL), 0700);
  LIST_PUSH(test_arena, &unit.options, FORMAT("-I%s", scratch_file("shadow", NULL)));
  uint64_t with_folder = prelude_of(test_arena, &unit).key;
  assert_true(with_folder && with_folder != key);
  scratch_file("shadow/cuda_fp16.h", "");
  assert_int_equal(prelude_of(test_arena, &unit).key, 0);
}
