// Each tool as a subcommand: options, output and exit status.
#include "engine/base/files.h"
#include "tests/support/client.h"
#include "tools/catalogue.h"

static const char *workspace(void) {
  scratch_file("commands/bad.cu", "__global__ void k() {\n  nope();\n}\n");
  scratch_file("commands/endless.cu", text_at(endless_source(), "source"));
  scratch_file("commands/headers/size.h", "#define N 32\n");
  scratch_file("commands/includes.cu", "#include <size.h>\n#include \"good.cu\"\n");
  return path_directory(test_arena, scratch_file("commands/good.cu", "#ifndef N\n#define N 1\n#endif\n"
                                                                     "constexpr int M = 1;\n"
                                                                     "__global__ void k(int *y) {\n"
                                                                     "  __shared__ volatile int s[N * M];\n"
                                                                     "  s[y[0]] = 1;\n"
                                                                     "  y[1] = s[y[2]];\n"
                                                                     "}\n"));
}

static const char *run(const char *command, int *status) {
  return shell(FORMAT("cd %s; PATH=${CUDA_MCP%%/*}:$PATH; %s", workspace(), command), status);
}

TEST(the_demo_passes_and_then_finds_its_fault) {
  int status;
  const char *output = shell("scripts/demo.sh \"$CUDA_MCP\"", &status);
  assert_int_equal(status, 0);
  assert_contains(output, "pass: out is right");
  assert_contains(output, "error out-of-bounds at examples/transpose.cu:");
}

static const struct {
  const char *name;
  int status;
  const char *output;
} commands[] = {
    {"cuda-mcp --version", 0, "cuda-mcp 0."},
    {"cuda-mcp --help", 0, "  gpu-list "},
    {"cuda-mcp gpu-list", 0, "NVRTC: "},
    {"cuda-mcp cuda_gpu_list --pytorch=false --format json", 0,
     "{\"agent\":\"general\",\"verdict\":\"pass\""},
    {"cuda-mcp compile good.cu", 0, "pass: good.cu compiles for sm_"},
    {"cuda-mcp compile --target=H100 --file good.cu", 0, "compiles for sm_90"},
    {"cuda-mcp compile good.cu --set N=4 --set M=2", 0, " 32 B shared"},
    {"cuda-mcp compile good.cu --set 'N=4 M=1 + (1==1)'", 0, " 32 B shared"},
    {"cuda-mcp compile good.cu --set '{\"N\": 4}'", 0, " 16 B shared"},
    {"cuda-mcp compile -DN=3 good.cu --flags -w", 0, " 12 B shared"},
    {"cuda-mcp compile -D N=5 --use_fast_math -arch sm_80 good.cu", 0,
     "sm_80: 1 kernel\n\nk(int *y) at good.cu:5"},
    {"cuda-mcp compile -I headers includes.cu", 0, " 128 B shared"},
    {"cd headers; cuda-mcp --workspace .. compile good.cu", 0, "pass: good.cu"},
    {"cd headers; CLAUDE_PROJECT_DIR=.. cuda-mcp compile good.cu", 0, "pass: good.cu"},
    {"CLAUDE_PROJECT_DIR=headers cuda-mcp compile good.cu --workspace=.", 0, "pass: good.cu"},
    {"CUDA_MCP_TRACE=1 cuda-mcp compile good.cu", 0, " ms  compiling good.cu\n"},
    {"cuda-mcp compile bad.cu", 1, "error compile-error at bad.cu:2"},
    {"cuda-mcp run bad.cu --launch 'k<<<1, 1>>>();'", 1, "error compile-error at bad.cu:2"},
    {"cuda-mcp profile bad.cu --launch 'k<<<1, 1>>>();' --format json", 1, "\"agent\":\"analyzer\""},
    {"cuda-mcp compile endless.cu --timeout-s 0.2", 2, "incomplete: "},
    {"CUDA_MCP_TOOLKIT=$PWD cuda-mcp compile good.cu", 2, "warning environment: NVRTC"},
    {"cuda-mcp compile absent.cu > /dev/null", 2, "absent.cu"},
    {"cuda-mcp compile good.cu > /dev/full", 2, "cannot write the report"},
    {"cuda-mcp compile", 2, "cuda-mcp: send `file`"},
    {"cuda-mcp compile good.cu bad.cu", 2, "`file` is given twice"},
    {"cuda-mcp compile good.cu --target", 2, "--target needs a value"},
    {"cuda-mcp compile good.cu --traget sm_90", 2, "did you mean `target`?"},
    {"cuda-mcp compile good.cu --set N", 2, "`set` must be of type object"},
    {"cuda-mcp compile good.cu -Xcompiler", 2, "the flag \"-Xcompiler\" is not allowed"},
    {"cuda-mcp compile \"$(printf '\\377')\"", 2, "is not UTF-8"},
    {"cuda-mcp run good.cu --seed 1.5", 2, "`seed` must be of type integer"},
    {"cuda-mcp frobnicate", 2, "`frobnicate` is not a command"},
    {"cuda-mcp --target sm_90 compile good.cu", 2, "must come before its options"},
    {"cuda-mcp --target abacus", 2, "abacus"},
    {"cuda-mcp --listen", 2, "`--listen` is not a command, or an option with its value"},
    {"cuda-mcp --workspace good.cu", 2, "the workspace good.cu is not a folder"},
};

TEST_TABLE(command, commands) {
  int status;
  const char *output = run(row->name, &status);
  assert_contains(output, row->output);
  assert_int_equal(status, row->status);
}

TEST(each_tools_help_lists_its_arguments) {
  for (const Tool *tool = tools; tool < tools + tool_count; tool++) {
    int status;
    const char *help = run(FORMAT("cuda-mcp %s --help", tool->name), &status), *name;
    assert_int_equal(status, 0);
    json_t *rule;
    json_t *properties = at(keep(tool_schema(tool)), "properties");
    json_object_foreach(properties, name, rule)
        assert_contains(help, FORMAT("\n  --%.*s", (int)strcspn(name, "_"), name));
  }
}

TEST(a_server_keeps_to_its_workspace_and_target) {
  Client client = client_start("CUDA_VISIBLE_DEVICES=", FORMAT("--workspace %s --target A100", workspace()));
  assert_at(client_call(&client, "cuda_compile", json("{'file': 'good.cu'}")), "summary",
            "good.cu compiles for sm_80: 1 kernel");
  client_finish(&client);
}
