// `sanitize`, in a server with a mock GPU and tests/unit/mock/sanitizer.sh.
#include "engine/base/files.h"
#include "tests/support/call.h"
#include "tests/unit/mock_gpu.h"

#include <signal.h>
#include <stdlib.h>

static const char SOURCE[] = "__global__ void k(int *y) {\n"
                             "  y[threadIdx.x] = 1;\n"
                             "}\n"
                             "/* launch int y[32]; k<<<1, 32>>>(y); expect y[i] = 1; */";
static const char OVERRUN[] = "========= Invalid __global__ write of size 4 bytes\n"
                              "=========     at k(int *)+0x50 in source.cu:2\n"
                              "=========     by thread (31,0,0) in block (0,0,0)\n"
                              "=========     Access to 0x7f0000000080 is out of bounds\n";

static json_t *arguments(void) { return keep(json_pack("{ss sb}", "source", SOURCE, "sanitize", true)); }

// Each test has a folder of logs, in which one tool may have one.
static const char *mock_setup(const char *folder, const char *tool, const char *log, const char *more) {
  scratch_file(FORMAT("%s/%s.log", folder, tool), log);
  return FORMAT("MOCK_RUNS=1 MOCK_LOGS='%s' CUDA_MCP_SANITIZER=tests/unit/mock/sanitizer.sh %s",
                scratch_file(folder, NULL), more);
}

static const char *arguments_of(const char *folder, const char *tool) {
  return read_file(scratch_file(FORMAT("%s/%s.arguments", folder, tool), NULL));
}

TEST(sanitizer_runs_four_tools_on_the_users_kernels) {
  json_t *report = call_with_mock(mock_setup("clean", "memcheck", "", ""), "cuda_debug", arguments());
  assert_at(report, "verdict", "pass");
  assert_contains(text_at(finding_of(report, "environment"), "message"),
                  "found nothing at full size on GPU 0, Mock A10");
  assert_contains(arguments_of("clean", "memcheck"), "--padding 65536");
  assert_contains(arguments_of("clean", "racecheck"), "--kernel-name kne=_Z1kPi /proc/");
  assert_lacks(arguments_of("clean", "synccheck"), "--strip-paths");
  assert_contains(arguments_of("clean", "initcheck"), "--check-api-memory-access no");
}

static const struct {
  const char *name, *tool, *log, *environment, *verdict, *rule, *expected;
} outcomes[] = {
    {"an error", "memcheck", OVERRUN, "MOCK_FILTER=--kernel-regex", "fail", "out-of-bounds",
     "memcheck: invalid __global__ write of size 4 bytes, in k, by thread (31,0,0)"},
    {"a race that the emulator did not see", "racecheck",
     "========= Error: Race reported between Write access at k(int *)+0x50 in source.cu:2\n"
     "=========     and Read access at k(int *)+0x60 in source.cu:2 [4 hazards]\n",
     "", "incomplete", "shared-race", "The emulator found no race"},
    {"an unset load that is not used", "initcheck",
     "========= Uninitialized __global__ memory read of size 4 bytes\n=========     at k(int *)+0x50 in "
     "source.cu:2\n",
     "", "pass", "uninitialized-read", "no unset value is used"},
    {"a tool that lost track", "synccheck", "========= Error: Device not supported\n", "", "incomplete",
     "environment", "synccheck did not check all of the run: Device not supported"},
    {"a GPU that does not open", "memcheck", "", "MOCK_CONTEXT=46", "incomplete", "environment",
     "cuDevicePrimaryCtxRetain failed"},
    {"a program that only fails", "memcheck", "", "CUDA_MCP_SANITIZER=/bin/false", "incomplete",
     "environment", "did not check all of the run"},
    {"no program", "memcheck", "", "CUDA_MCP_SANITIZER=/absent", "incomplete", "environment",
     "cuda-sanitizer-api"},
    {"no GPU", "memcheck", "", "MOCK_INIT=100", "incomplete", "environment", "it needs a GPU"},
};

TEST_TABLE(sanitizer_reports, outcomes) {
  json_t *report =
      call_with_mock(mock_setup(row->name, row->tool, row->log, row->environment), "cuda_debug", arguments());
  assert_at(report, "verdict", row->verdict);
  assert_contains(dump(finding_of(report, row->rule)), row->expected);
}

TEST(sanitizer_folds_into_the_emulators_finding) {
  json_t *request = arguments();
  json_object_set_new(request, "launch", json_string("int y[31]; k<<<1, 32>>>(y);"));
  json_t *report = call_with_mock(mock_setup("twice", "memcheck", FORMAT("%s%s", OVERRUN, OVERRUN), ""),
                                  "cuda_debug", request);
  assert_at(report, "findings.0.rule", "out-of-bounds");
  assert_contains(text_at(report, "findings.0.message"), "; compute-sanitizer saw it too");
  assert_lacks(dump(report), "memcheck");
}

// What compute-sanitizer printed on an H100; see tests/gpu/record_sanitizer.py.
static const struct {
  const char *name, *tool;
} recordings[] = {{"block_sum", "racecheck"},    {"causal_scores", "synccheck"}, {"column_sums", "initcheck"},
                  {"curvature", "memcheck"},     {"gemv", "memcheck"},           {"pack_values", "memcheck"},
                  {"reverse_runs", "racecheck"}, {"running_median", "memcheck"}, {"transpose", "racecheck"}};

TEST_TABLE(a_real_log_confirms_the_emulator, recordings) {
  const char *file = FORMAT("tests/cases/bugs/%s.cu", row->name);
  Text log = {test_arena};
  Strings lines =
      str_split(test_arena, read_file(FORMAT("tests/cases/sanitized/%s.%s.log", row->name, row->tool)), '\n');
  FOR_EACH (line, lines)
    text_printf(&log, "%s\n", strstr(*line, file) ? replaced(*line, file, "source.cu") : *line);
  json_t *report = call_with_mock(mock_setup(row->name, row->tool, log.data, ""), "cuda_debug",
                                  keep(json_pack("{ss sb}", "source", read_file(file), "sanitize", true)));
  assert_at(report, "verdict", "fail");
  assert_contains(text_at(report, "findings.0.message"), "; compute-sanitizer saw it too");
  assert_lacks(dump(report), row->tool);
}

static pid_t hanging_tool(const char *folder) {
  const char *path = scratch_file(FORMAT("%s/memcheck.pid", folder), NULL);
  for (Task *patience = new_task(); !file_is_regular(path);)
    require(task_pause(patience, 5), "the mock did not start");
  return (pid_t)strtol(read_file(path), NULL, 10);
}

TEST(sanitizer_is_killed_on_cancellation) {
  Client client = start_with_mock(mock_setup("cancelled", "memcheck", "", "MOCK_HANG=memcheck"));
  client_send_call(&client, 1, "cuda_debug", arguments());
  pid_t tool = hanging_tool("cancelled");
  client_send(&client, "'method':'notifications/cancelled','params':{'requestId':1}");
  require_ended(tool);
  client_finish(&client);
}

TEST(sanitizer_keeps_what_was_logged_before_it_died) {
  Client client = start_with_mock(mock_setup("killed", "memcheck", OVERRUN, "MOCK_HANG=memcheck"));
  client_send_call(&client, 1, "cuda_debug", arguments());
  assert_int_equal(kill(hanging_tool("killed"), SIGKILL), 0);
  json_t *report = at(client_receive(&client), "result.structuredContent");
  client_finish(&client);
  assert_at(finding_of(report, "out-of-bounds"), "line", "2");
}
