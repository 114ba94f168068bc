// The sample kernels of tests/cases, with what is expected of them.
#pragma once

#include "tests/support/call.h"

// Registers a test for each .cu file of the folder, whose state is the file's path.
void register_cases(const char *name, const char *folder, CMUnitTestFunction test);

#define TEST_CASES(test, folder)                                                                             \
  static void test(const char *file);                                                                        \
  static void run_##test(void **state) { test(*state); }                                                     \
  __attribute__((constructor)) static void register_##test(void) {                                           \
    register_cases(#test, folder, run_##test);                                                               \
  }                                                                                                          \
  static void test(const char *file)

// Its entry in the expected.json beside it.
json_t *expected_of(const char *file);
// A slow case's source, with its repair made.
const char *repaired_source(const char *file);
// The sum of a field over the report's accesses in that space.
double accesses_total(const json_t *report, const char *space, const char *field);
// Global sectors must be equal, and wavefronts within 5%.
void require_hardware_counts(const json_t *report, const char *file);
