// Targets, occupancy, and what is known of a GPU without one.
#include "engine/arch/occupancy.h"
#include "engine/base/toolkit.h"
#include "engine/gpu/machine.h"

#include "tests/support/test.h"

static const struct {
  const char *name, *target; // NULL if it is refused.
} spellings[] = {
    {"sm_90a", "sm_90a"},
    {"SM100f", "sm_100f"},
    {"compute_86", "sm_86"},
    {"12.0", "sm_120"},
    {"NVIDIA H100 80GB HBM3", "sm_90"},
    {"h200", "sm_90"},
    {"A100-SXM4-40GB", "sm_80"},
    {"A100 80GB", "sm_80"},
    {"A10G", "sm_86"},
    {"A30", "sm_80"},
    {"A3000", "sm_86"},
    {"RTX A6000", "sm_86"},
    {"L40S", "sm_89"},
    {"Tesla T4", "sm_75"},
    {"GeForce RTX 2080 Ti", "sm_75"},
    {"RTX 2000 Ada Generation", "sm_89"},
    {"RTX 5000 Ada", "sm_89"},
    {"RTX 5090", "sm_120"},
    {"RTX PRO 6000", "sm_120"},
    {"GB200", "sm_100"},
    {"GB10", "sm_121"},
    {"B300", "sm_103"},
    {"GB100"},
    {"RTX 4000"},
    {"P1000"},
    {"MI300X"},
    {"sm_9"},
    {"sm_90b"},
    {""},
};

TEST_TABLE(target, spellings) {
  Target target;
  bool is_product, is_known = target_parse(new_task(), row->name, &target, &is_product);
  assert_string_equal(is_known ? target_name(test_arena, target) : "refused",
                      row->target ? row->target : "refused");
}

TEST(a_target_runs_on_its_own_family) {
  assert_true(target_runs_on((Target){80}, 89));
  assert_false(target_runs_on((Target){86}, 80));
  assert_false(target_runs_on((Target){80}, 90));
  assert_true(target_runs_on((Target){100, 'f'}, 103));
  assert_false(target_runs_on((Target){100, 'a'}, 103));
}

static const struct {
  const char *name;
  int capability;
  BlockNeeds needs;
  int blocks, warps;
  OccupancyLimit limit;
} launches[] = {
    {"full", 90, {256, 32}, 8, 64, LIMIT_WARPS},
    {"registers go in eights", 90, {256, 33}, 6, 48, LIMIT_REGISTERS},
    {"too many registers to launch", 90, {1024, 65}, 0, 0, LIMIT_REGISTERS},
    {"small blocks", 86, {32, 16}, 16, 16, LIMIT_BLOCKS},
    {"a part of a warp", 120, {33, 16}, 24, 48, LIMIT_WARPS},
    {"a block's reserved KiB", 90, {128, 16, 0, 0, 57 << 10}, 3, 12, LIMIT_SHARED_MEMORY},
    {"nothing reserved", 75, {128, 16, 0, 32 << 10}, 2, 8, LIMIT_SHARED_MEMORY},
    {"all that a block may have", 100, {128, 16, 0, 1 << 10, 226 << 10}, 1, 4, LIMIT_SHARED_MEMORY},
    {"more than that", 89, {128, 16, 0, 0, 100 << 10}, 0, 0, LIMIT_SHARED_MEMORY},
    {"barriers", 90, {64, 16, 16}, 4, 8, LIMIT_BARRIERS},
};

TEST_TABLE(occupancy, launches) {
  Occupancy occupancy = occupancy_of(row->capability, row->needs);
  assert_int_equal(occupancy.blocks, row->blocks);
  assert_int_equal(lround(occupancy.fraction * arch_of(row->capability)->sm_threads),
                   row->warps * WARP_THREADS);
  assert_string_equal(occupancy_limit_name(occupancy.limit), occupancy_limit_name(row->limit));
}

TEST(the_drivers_assertion_is_read) {
  Fault fault = {0};
  gpu_read_assertion(
      test_arena,
      "noise\n/a:b/k.cu:12: void n::k(int *) [with T = int]: block: [3,0,0], thread: [5,1,0] "
      "Assertion `x[i] < 4 && \"`\"` failed.\n"
      "/a:b/k.cu:13: void n::k(int *): block: [4,0,0], thread: [0,0,0] Assertion `0` failed.\n",
      &fault);
  assert_string_equal(fault.message, "assert(x[i] < 4 && \"`\") failed in thread (5,1,0) of block (3,0,0)");
  assert_string_equal(fault.path, "/a:b/k.cu");
  assert_int_equal(fault.line, 12);
}
