#include "engine/device/evidence.h"

Fault fault_not_resident(Arena *arena, const LaunchShape *shape, uint64_t most_blocks) {
  return (Fault){
      FAULT_NOT_RESIDENT,
      str_printf(arena,
                 "a cooperative grid must fit on the GPU at once, which holds %s like these, and it has %s",
                 str_count(arena, most_blocks, "block"), str_count(arena, volume_of(shape->grid), "block"))};
}

const char *counter_metric(Counter counter) {
#define METRIC(name, metric, alternative) metric,
  static const char *const metrics[] = {COUNTERS(METRIC)};
  return metrics[counter];
}

static void excerpt_codec(Wire *wire, void *value) {
  Excerpt *excerpt = value;
  WIRE(wire, excerpt->buffer);
  WIRE(wire, excerpt->first);
  WIRE(wire, excerpt->count);
  WIRE(wire, excerpt->is_for_saving);
  wire_bytes(wire, &excerpt->contents);
  wire_bytes(wire, &excerpt->initial);
  wire_bytes(wire, &excerpt->is_known);
}

void excerpts_codec(Wire *wire, void *value) { WIRE_LIST(wire, *(Excerpts *)value, excerpt_codec); }

void run_evidence_codec(Wire *wire, void *value) {
  RunEvidence *evidence = value;
  WIRE(wire, evidence->part);
  WIRE(wire, evidence->failed_step);
  WIRE(wire, evidence->failed_launch);
  WIRE(wire, evidence->index_fault);
  WIRE(wire, evidence->fault.kind);
  wire_string(wire, &evidence->fault.message);
  wire_string(wire, &evidence->fault.path);
  WIRE(wire, evidence->fault.line);
  WIRE(wire, evidence->fault.ptx_lines);
  WIRE_LIST(wire, evidence->launches, NULL);
  WIRE(wire, evidence->running_s);
  wire_string(wire, &evidence->printed);
  WIRE(wire, evidence->printed_bytes);
  WIRE_LIST(wire, evidence->checks, NULL);
  WIRE_LIST(wire, evidence->properties, NULL);
  WIRE_LIST(wire, evidence->buffers, NULL);
  excerpts_codec(wire, &evidence->excerpts);
  hazards_codec(wire, &evidence->hazards);
  WIRE_LIST(wire, evidence->blames, blame_codec);
  WIRE(wire, evidence->was_overwhelmed);
  tallies_codec(wire, &evidence->tallies);
}

void timing_codec(Wire *wire, void *value) {
  Timing *timing = value;
  WIRE(wire, timing->runs);
  WIRE(wire, timing->total);
  WIRE_LIST(wire, timing->launches, NULL);
}

void counters_codec(Wire *wire, void *value) { WIRE(wire, *(Counters *)value); }

void readings_codec(Wire *wire, void *value) { WIRE_LIST(wire, *(Readings *)value, NULL); }

static void stall_sample_codec(Wire *wire, void *value) {
  StallSample *sample = value;
  wire_string(wire, &sample->function);
  wire_string(wire, &sample->reason);
  WIRE(wire, sample->offset);
  WIRE(wire, sample->samples);
}

void stall_samples_codec(Wire *wire, void *value) {
  WIRE_LIST(wire, *(StallSamples *)value, stall_sample_codec);
}
