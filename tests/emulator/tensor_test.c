// Whole matrix products on the emulated tensor cores, and their misuse.
#include "tests/support/call.h"

static const struct {
  const char *name, *file, *target, *flags;
} products[] = {
    {"wmma through shared memory", "wmma_half", "H100"},
    {"wmma on Turing", "wmma_half", "sm_75"},
    {"wmma of every type", "wmma_types", "H100"},
    {"wmma on Blackwell", "wmma_types", "B200"},
    {"mma.sync", "mma_swizzled", "H100"},
    {"mma.sync on Ampere", "mma_swizzled", "sm_80"},
    {"wmma in a debug build", "wmma_half", "H100", "'-G'"},
};

TEST_TABLE(a_tensor_core_product_passes, products) {
  json_t *report =
      call("cuda_run", FORMAT("'file': 'tests/cases/tensor/%s.cu', 'target': '%s', 'flags': [%s]", row->file,
                              row->target, row->flags ? row->flags : ""));
  assert_at(report, "verdict", "pass");
  assert_at(report, "ran_on", "emulator");
  assert_at(report, "checks.0.passed", "true");
}

static const struct {
  const char *name, *file, *old, *new, *said;
} misuses[] = {
    {"the wrong layout", "wmma_half", "half, row_major> fb", "half, col_major> fb", "\"passed\":false"},
    {"a missing transposition", "mma_swizzled", "x2.trans", "x2", "\"passed\":false"},
    {"a stride that misaligns rows", "wmma_half", "&as[row][step], 40", "&as[row][step], 36", "misaligned"},
    {"a tile past the end", "wmma_half", "store_matrix_sync(tile,", "store_matrix_sync(tile + 8 * n,",
     "past the end of c"},
    {"half a warp", "wmma_half", "n / 32, m / 32), 128", "n / 32, m / 32), 112", "needs all 32 lanes"},
};

TEST_TABLE(a_misused_tensor_core_fails, misuses) {
  const char *source = replaced(read_file(FORMAT("tests/cases/tensor/%s.cu", row->file)), row->old, row->new);
  json_t *report = call_on("cuda_run", source, NULL, "'target': 'H100'");
  assert_at(report, "verdict", "fail");
  assert_contains(dump(report), row->said);
}
