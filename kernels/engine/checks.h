// What the engine's checks do with one value, on a GPU and in the emulator's worker. Both C and CUDA C++.
#pragma once

#include "kernels/engine/arguments.h"

// NOLINTBEGIN(performance-no-int-to-ptr): addresses are integers, since they may be a device's.

typedef struct {
  Format format;
  Bits offset;
} ValuePlace;

ANYWHERE ValuePlace place_of(const WantedValues *values, Bits index) {
  Bits element = values->lane_count == 1 ? index : index / values->lane_count;
  Lane lane = ((const Lane *)values->lanes)[index - element * values->lane_count];
  ValuePlace place = {lane.format, element * values->element_bytes + lane.offset};
  return place;
}

// Indices must come in rising order.
ANYWHERE void compare_value(const CompareArguments *in, Bits index, ValuePlace place, Comparison *totals) {
  Bits want = ((const Bits *)in->values.wanted)[index];
  if (want == UNCHECKED) return;
  Bits got = in->got ? load_bits((const unsigned char *)in->got + place.offset, place.format) : 0;
  Judgement judgement = judge(place.format, widen(place.format, got), want, in->tolerance);
  totals->checked++;
  if (is_finite(judgement.error) && bits_of(judgement.error) > totals->largest_error)
    totals->largest_error = bits_of(judgement.error);
  if (judgement.right) {
    // Of an integer, any error is far too much.
    double allowed = format_is_float(place.format)
                         ? default_tolerance(place.format) * (fabs(double_of(want)) + in->tolerance.scale)
                         : 1e-3;
    if (judgement.error > double_of(totals->largest_strain) * allowed)
      totals->largest_strain = bits_of(judgement.error / allowed);
    return;
  }
  if (!totals->wrong++) totals->first_wrong_inverted = ~index;
  totals->last_wrong = index;
  if (got == load_bits((const unsigned char *)in->initial + place.offset, place.format))
    totals->untouched++;
  else
    totals->not_a_number += judgement.error != judgement.error;
}

ANYWHERE void adopt_value(const AdoptArguments *in, Bits index, ValuePlace place) {
  Bits got = load_bits((const unsigned char *)in->got + place.offset, place.format);
  // A narrow integer is too often its poison by chance.
  bool can_tell = in->poison && (format_is_float(place.format) || format_bytes(place.format) >= 4);
  if (!can_tell || got != load_bits((const unsigned char *)in->poison + place.offset, place.format))
    ((Bits *)in->values.wanted)[index] = widen(place.format, got);
}

// -1 if the value is not counted.
ANYWHERE int histogram_bin(const HistogramArguments *in, Bits index) {
  Bits magnitude = ((const Bits *)in->values.wanted)[index] << 1 >> 1, digits = magnitude >> in->shift;
  bool counts = digits >> HISTOGRAM_BITS == in->prefix && magnitude && is_finite(double_of(magnitude)) &&
                format_is_float(place_of(&in->values, index).format);
  return counts ? (int)(digits % HISTOGRAM_BINS) : -1;
}

// NOLINTEND(performance-no-int-to-ptr)
