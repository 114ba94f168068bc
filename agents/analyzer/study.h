// What is known of a script's launches from their code and from counts, in the source's own terms.
#pragma once

#include "agents/scene.h"

// One line's accesses of one kind to one variable, in one launch.
typedef struct {
  Location location;
  Realm realm;
  Verb verb;
  const char *name; // Of the variable; or NULL.
  const Type *type; // The same.
  bool is_spill;
  double requests, lanes, transactions, ideal, fewest, cycles, used_bytes;
  double repeats;                // Requests that the same lanes had made before.
  LIST(const SiteTally *) sites; // None if the counts are a GPU's.
  const SiteTally *worst;        // The one that wastes most; or NULL.
} AccessUse;

typedef LIST(AccessUse) AccessUses;

// What one line, or a whole launch, gives the SMs to do, in instructions of a warp.
typedef struct {
  Location location;
  double slots,
      sure_slots;    // To issue. The second leaves out the integer work, which the assembler may halve.
  double idle_slots; // The share of them that inactive lanes stand for.
  double division_slots;
  double fp32, fp64, special;
  double flops, fp64_flops, tensor_flops;
  double tensor_load; // In FP16 operations, which other types take more or fewer of.
} Work;

// Launches that have one kernel and one shape. Its figures are for one of them, on average.
typedef struct {
  const PlanLaunch *launch; // The first.
  size_t launches;
  const Kernel *kernel;
  Location launch_location;
  KernelCode code;
  BlockNeeds needs;
  Occupancy occupancy;

  const Tally *tally;        // NULL unless the emulator finished one of its blocks.
  double scale, trace_scale; // From what was counted, and from what was traced.
  AccessUses uses;           // From the tally; without one, as measured.
  AccessUses measured;
  bool is_measured; // By a GPU.
  Traffic traffic;
  Work work;
  LIST(Work) line_work;
} Study;

typedef struct {
  Arena *arena;
  const Program *program;
  Scene scene;
  BuildCode code;
  Counting counting;
  LIST(Study) studies; // By group.

} Survey;

// Ready for the emulator to count.
Survey *survey_begin(Arena *arena, const Program *program);
void survey_take_tallies(Survey *survey, const RunEvidence *evidence);
void survey_take_measurements(const Survey *survey, Study *study, InstructionCounts counts);

static inline bool study_is_counted(const Study *study) { return study->tally || study->is_measured; }

static inline Study *study_of_launch(const Survey *survey, size_t launch) {
  return &survey->studies.items[survey->counting.groups.items[launch]];
}

// The kernel's own line, if the PTX does not say.
Location study_locate(const Survey *survey, const Study *study, int ptx_line);
static inline bool is_same_location(Location a, Location b) { return a.file == b.file && a.line == b.line; }
// What the launch needs of that buffer from DRAM.
Traffic footage_traffic(const Study *study, const Footage *footage);
// The sum of the uses' cycles in L1.
double study_cycles(const Study *study);
