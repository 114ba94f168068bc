#include "engine/device/tally.h"

void counting_codec(Wire *wire, void *value) {
  Counting *counting = value;
  WIRE_LIST(wire, counting->groups, NULL);
  WIRE_LIST(wire, counting->group_blocks, NULL);
  WIRE_LIST(wire, counting->fates, NULL);
}

// These travel whole, and then each pointer is replaced by what it points to.
static void site_codec(Wire *wire, void *value) {
  SiteTally *site = value;
  WIRE(wire, *site);
  wire_string(wire, &site->variable);
  WIRE_LIST(wire, site->shapes, NULL);
}

static void footage_codec(Wire *wire, void *value) {
  WIRE(wire, *(Footage *)value);
  wire_string(wire, &((Footage *)value)->variable);
}

static void tally_codec(Wire *wire, void *value) {
  Tally *tally = value;
  WIRE(wire, *tally);
  WIRE_LIST(wire, tally->sites, site_codec);
  WIRE_LIST(wire, tally->footages, footage_codec);
  WIRE_LIST(wire, tally->runs, NULL);
}

void tallies_codec(Wire *wire, void *value) { WIRE_LIST(wire, *(Tallies *)value, tally_codec); }

static void instruction_count_codec(Wire *wire, void *value) {
  WIRE(wire, *(InstructionCount *)value);
  wire_string(wire, &((InstructionCount *)value)->function);
}

void instruction_counts_codec(Wire *wire, void *value) {
  WIRE_LIST(wire, *(InstructionCounts *)value, instruction_count_codec);
}
