#include "agents/optimizer/contrasts.h"

#include "agents/analyzer/loads.h"

typedef enum {
  FIGURE_LAUNCHES,
  FIGURE_BLOCKS,
  FIGURE_REGISTERS,
  FIGURE_SPILLS,
  FIGURE_OCCUPANCY,
  FIGURE_DRAM, // From here on they are counted.
  FIGURE_REQUESTS,
  FIGURE_SECTORS,
  FIGURE_CONFLICTS,
  FIGURE_ATOMICS,
  FIGURE_INSTRUCTIONS,
  FIGURE_DOUBLES,
  FIGURE_TENSOR,
  FIGURE_COUNT
} Figure;

static const char *const names[FIGURE_COUNT] = {"launches",
                                                "blocks",
                                                "registers",
                                                "spilled bytes",
                                                "percent occupancy",
                                                "DRAM bytes",
                                                "global requests",
                                                "global sectors",
                                                "bank conflicts",
                                                "global atomics",
                                                "instructions",
                                                "FP64 instructions",
                                                "tensor-core operations"};

static void add_counts(const Study *study, double *figures) {
  double launches = (double)study->launches;
  figures[FIGURE_LAUNCHES] += launches;
  figures[FIGURE_DRAM] += launches * (study->traffic.dram_read_bytes + study->traffic.dram_written_bytes);
  figures[FIGURE_INSTRUCTIONS] += launches * study->work.slots,
      figures[FIGURE_DOUBLES] += launches * study->work.fp64;
  figures[FIGURE_TENSOR] += launches * study->work.tensor_flops;
  FOR_EACH (use, study->uses) {
    if (use->realm == REALM_SHARED) figures[FIGURE_CONFLICTS] += launches * (use->transactions - use->ideal);
    if (use->realm != REALM_GLOBAL) continue;
    figures[FIGURE_REQUESTS] += launches * use->requests,
        figures[FIGURE_SECTORS] += launches * use->transactions;
    if (use->verb == VERB_ATOMIC) figures[FIGURE_ATOMICS] += launches * use->lanes;
  }
}

// Resources are those of the launch that should take longest.
static void gather(const Survey *survey, const GpuModel *model, double *figures) {
  double most_us = -1;
  FOR_EACH (study, survey->studies) {
    add_counts(study, figures);
    double us = (double)study->launches * loads_estimate(study, model, SIZE_AS_GIVEN, 0).us;
    if (us <= most_us) continue;
    most_us = us, figures[FIGURE_BLOCKS] = (double)volume_of(study->launch->shape.grid);
    figures[FIGURE_REGISTERS] = study->kernel->registers,
    figures[FIGURE_SPILLS] = study->kernel->spill_store_bytes;
    figures[FIGURE_OCCUPANCY] = 100 * study->occupancy.fraction;
  }
}

Contrasts contrasts_of(Arena *arena, const Survey *own, const Survey *rival, const GpuModel *model) {
  double figures[ENTRANT_COUNT][FIGURE_COUNT] = {0};
  gather(own, model, figures[ENTRANT_OWN]), gather(rival, model, figures[ENTRANT_RIVAL]);
  Figure end = estimated_us(own, model) && estimated_us(rival, model) ? FIGURE_COUNT : FIGURE_DRAM;
  Contrasts contrasts = {0};
  for (Figure figure = 0; figure < end; figure++) {
    double mine = figures[ENTRANT_OWN][figure], theirs = figures[ENTRANT_RIVAL][figure];
    if (fabs(mine - theirs) > 0.1 * fmax(mine, theirs))
      LIST_PUSH(arena, &contrasts, {names[figure], {mine, theirs}});
  }
  return contrasts;
}
