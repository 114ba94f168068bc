// Names the instructions, threads and variables in what the checkers find, and counts the repeats.
#pragma once

#include "engine/emulator/inspect/state.h"

// What is worked out once for an instruction.
typedef struct {
  Spot *spots[DEED_COPY + 1]; // The latest, for each deed.
  const Op *join;             // For a branch; see branches.c.
  bool is_studied, leaves_loop;
  uint64_t search; // The last that passed it.
} SiteNotes;

static inline SiteNotes *site_notes(Inspector *inspector, const Op *op) {
  if (!op->site->notes) op->site->notes = NEW(&inspector->arena, SiteNotes);
  return op->site->notes;
}

const PtxPlace *place_of_op(const Inspector *inspector, const Op *op);
Spot *spot_at(Inspector *inspector, const Frame *frame, const Op *op, Deed deed);
Spot *spot_of_access(Inspector *inspector, const Warp *warp, const Access *access);

Actor actor_at(const Inspector *inspector, const Warp *warp, unsigned lane, const Spot *spot);
// The record's block is `ordinal`.
Actor actor_of_record(const Inspector *inspector, uint32_t ordinal, Record record);

Datum datum_of_allocation(Inspector *inspector, const Allocation *allocation, int64_t offset, uint64_t bytes);
// `offset` counts from the object's start.
Datum datum_of_object(Inspector *inspector, const Block *block, const Object *object, int64_t offset,
                      uint64_t bytes);
// Some of one lane's bytes, from `skipped` into its access.
Datum datum_visited(Inspector *inspector, const Visit *visit, unsigned lane, uint32_t skipped,
                    uint32_t bytes);
// A number for the variable that the lane visits.
uint32_t variable_visited(const Inspector *inspector, const Visit *visit, unsigned lane);

// Counts one more like those with the same arguments. If it is the first, the caller must describe it.
Hazard *suspect(Inspector *inspector, HazardKind kind, const Spot *spot, const Spot *other, uint64_t variety);
static inline bool is_first(const Hazard *hazard) { return hazard->count == 1; }

// The origin's place in a shadow. If it is new, `*undescribed` is set for the caller to fill in; else NULL.
Shadow origin_for(Inspector *inspector, OriginKind kind, Spot *spot, uint32_t variety, Origin **undescribed);
// Those that still count.
Hazards hazards_found(const Inspector *inspector, Arena *arena);
