// Performance findings, from a study and how busy it keeps the GPU.
#pragma once

#include "agents/analyzer/loads.h"
#include "agents/compile_rules.h"

typedef struct {
  Report *report;
  const Survey *survey;
  const Study *study;
  GpuModel model;
  Loads loads;
  const Study *restricted; // The same compiled with -restrict, if that was tried and is as right; else NULL.
  const Profile *profile;  // With its bottleneck; NULL where only memory is looked at.
  MemoryAnalysis *memory;  // For the pictures of banks.
  double other_share;      // Of the script's time, which other launches take and no gain shortens.
} Inquiry;

void report_memory_rules(const Inquiry *inquiry);
void report_compute_rules(const Inquiry *inquiry);
// Last, since it takes away what would be busywork.
void report_roof(const Inquiry *inquiry);

// Whether threads make the same requests again often enough for -restrict to be tried.
bool study_repeats_itself(const Study *study);
bool could_be_wider(const Study *study, const AccessUse *use);

// These serve with or without a launch.

#define LOCAL_ARRAY_FIX                                                                                      \
  "an array stays in registers only if every index is known when it is compiled: unroll its loops fully, "   \
  "and pick with a chain of ?: or use shared memory where the index is data"
#define DOUBLES_FIX "unless the precision is needed, write 0.5f for 0.5, and tanhf for tanh"
#define DIVISION_FIX                                                                                         \
  "make the divisor a constant or a template's argument, or work out a reciprocal once and multiply; use "   \
  "32-bit and unsigned indices, and __fdividef where 2 ulp will do"
const char *occupancy_fix(OccupancyLimit limit);

// Amdahl's law, for a unit that is busy `percent` of the time and would be spared that share of its work.
double gain_from_relieving(double percent, double share);
// No change helps beyond the point where DRAM or the tensor cores are full.
double within_headroom(const Inquiry *inquiry, double gain);
// Sets its severity by its gain.
void report_gain(const Inquiry *inquiry, Finding finding);
