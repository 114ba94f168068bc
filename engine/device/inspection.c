#include "engine/device/inspection.h"

static void local_codec(Wire *wire, void *value) {
  Local *local = value;
  wire_string(wire, &local->function);
  WIRE(wire, local->offset);
  WIRE(wire, local->bytes);
}

void inspection_codec(Wire *wire, void *value) {
  Inspection *inspection = value;
  WIRE_LIST(wire, inspection->places, NULL);
  WIRE_LIST(wire, inspection->locals, local_codec);
}

// These travel whole, and then each pointer is replaced by what it points to.
static void hazard_codec(Wire *wire, void *value) {
  Hazard *hazard = value;
  WIRE(wire, *hazard);
  wire_string(wire, &hazard->datum.name);
  wire_string(wire, &hazard->origin.datum.name);
}

void hazards_codec(Wire *wire, void *value) { WIRE_LIST(wire, *(Hazards *)value, hazard_codec); }

void blame_codec(Wire *wire, void *value) {
  Blame *blame = value;
  WIRE(wire, *blame);
  wire_bytes(wire, &blame->elements);
  wire_string(wire, &blame->origin.datum.name);
}
