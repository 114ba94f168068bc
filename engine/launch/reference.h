// Writes the reference code: the kernels that make a script's contents and wanted values.
#pragma once

#include "engine/compiler/unit.h"
#include "engine/launch/device_code.h"

typedef struct {
  Scope *scope;
  Problem *problem; // Gains a step for each launch of these kernels.
  ReferenceTypes types;
  Spans slices;
  Text kernels;
  bool is_candidates;
} Reference;

// An expect, a setup or a verify.
typedef struct {
  const Statement *statement;
  LIST(Value) buffers;
  int first_check; // Each buffer has a check, in order.
  Axes axes;
  size_t first_lane, lane_count; // What the statement's member covers.
} Expectation;

Reference reference_begin(Scope *scope, Problem *problem, bool is_candidates);
bool reference_add_contents(Reference *reference, const Statement *statement, Value buffer);
bool reference_add_expectation(Reference *reference, const Expectation *expectation);
bool reference_add_setup(Reference *reference, const Expectation *setup);
bool reference_add_property(Reference *reference, const Expectation *property);
// For a statement that cannot be written yet: asks the source the questions that its code raises.
bool reference_ask_ahead(Reference *reference, Span code);

Unit reference_unit(const Reference *reference, Target target, bool is_ptx_enough);
// Fails the task with the first error of a build of that unit, placed in the script.
void reference_report_error(const Reference *reference, const Build *build);

// The items of a {...} list, at its top level.
Spans list_items(Arena *arena, Span braces);
