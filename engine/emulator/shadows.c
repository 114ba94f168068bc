// Carries unset bytes, and the origins of values, through operations, by each one's Flow.
#include "engine/emulator/observer.h"

enum { MOST_SLOTS = 24, TRIAL_ROW_BYTES = 2 * ROW_BYTES, MOST_VARIED = 4 };

typedef Shadow Shadows[WARP_THREADS];

static void write_shadows(const Op *op, const Warp *warp, size_t index, const Shadow *shadows) {
  Shadow *to = shadow_row(warp, op->slots[index]);
  FOR_LANES (lane, warp->active) to[lane] = shadows[lane];
}

void shadows_clear(const Op *op, Warp *warp) {
  for (size_t i = 0; i < op->outputs; i++) write_shadows(op, warp, i, (Shadows){0});
}

static size_t lane_bytes(Width width) { return width == WIDTH_64 ? 8 : 4; }

// A narrower value's shadow may have bits for bytes that it lacks.
static Shadow input_shadow(const Op *op, const Warp *warp, size_t index, unsigned lane) {
  Shadow shadow = input_shadows(op, warp, index)[lane];
  return op->site->widths[op->outputs + index] == WIDTH_64 ? shadow : shadow & ~(UNSET_BITS - UNSET_WORD);
}

static Shadow wholly(Shadow shadow) {
  return (shadow & UNSET_BITS ? UNSET_BITS : 0) | (shadow & ORIGIN_BITS);
}

// All the inputs' unset bytes, with the origin of an input that has some, if there is one.
static Shadow merged_inputs(const Op *op, const Warp *warp, unsigned lane) {
  Shadow unset = 0, strongest = 0, object = 0;
  for (size_t i = 0; i < op->inputs; i++) {
    Shadow shadow = input_shadow(op, warp, i, lane);
    unset |= shadow & UNSET_BITS, strongest = MAX(strongest, wholly(shadow));
    object = objects_merged(i ? op->site->flow : FLOW_SUM, object, shadow & OBJECT_BITS);
  }
  return unset | (strongest & ORIGIN_BITS) | (keeps_object(op->site->flow) ? object : 0);
}

// The operation, on rows of its own.
typedef struct {
  _Alignas(ROW_ALIGNMENT) char rows[MOST_SLOTS][TRIAL_ROW_BYTES];
} Trial;

// Unset bytes are all ones in the inputs that `ones` has a bit for, and zeros in the rest.
static void run_trial(const Op *op, Warp *warp, uint32_t ones, Trial *trial) {
  Slot slots[MOST_SLOTS];
  for (size_t i = 0; i < (size_t)op->outputs + op->inputs; i++) slots[i] = (Slot)(i * TRIAL_ROW_BYTES);
  memset(trial->rows, 0, (size_t)op->outputs * TRIAL_ROW_BYTES);
  for (size_t i = 0; i < op->inputs; i++) {
    Width width = op->site->widths[op->outputs + i];
    char *bytes = memcpy(trial->rows[op->outputs + i], input(op, warp, i), row_bytes(width));
    Mask filler = ones >> i & 1 ? ALL_LANES : 0;
    FOR_LANES (lane, warp->active) {
      Mask unset = input_shadow(op, warp, i, lane) >> UNSET_SHIFT;
      if (width != WIDTH_PREDICATE)
        FOR_LANES (byte, unset) bytes[lane * lane_bytes(width) + byte] = (char)filler;
      else if (unset)
        *(Mask *)bytes ^= (*(Mask *)bytes ^ filler) & 1U << lane;
    }
  }
  Op copy = *op;
  copy.slots = slots;
  char *registers = warp->registers;
  warp->registers = trial->rows[0];
  op->run(&copy, warp);
  warp->registers = registers;
}

static Shadow differing_bytes(const char *a, const char *b, const Site *site, size_t output, unsigned lane) {
  Width width = site->widths[output];
  if (width == WIDTH_PREDICATE) return (*(const Mask *)a ^ *(const Mask *)b) >> lane & 1 ? UNSET_BITS : 0;
  Shadow unset = 0;
  for (size_t byte = 0, at = lane * lane_bytes(width); byte < lane_bytes(width); byte++, at++)
    unset |= (Shadow)(site->flow == FLOW_CLEAR ? (uint8_t)(a[at] ^ b[at]) == UINT8_MAX : a[at] != b[at])
             << (UNSET_SHIFT + byte);
  return unset;
}

// Finds which bytes of the outputs depend on unset ones by trying other values for those. That is exact for
// shifts, masks and permutations; and for sums of products, since all ones is a NaN.
static void find_dependents(const Op *op, Warp *warp, uint32_t unset_inputs, Shadows *unset) {
  Trial zeros, other;
  run_trial(op, warp, 0, &zeros);
  bool tries_each = op->site->flow != FLOW_ACROSS && __builtin_popcount(unset_inputs) <= MOST_VARIED;
  for (uint32_t ones = unset_inputs; ones; ones = tries_each ? (ones - 1) & unset_inputs : 0) {
    run_trial(op, warp, ones, &other);
    for (size_t i = 0; i < op->outputs; i++)
      FOR_LANES (lane, warp->active)
        unset[i][lane] |= differing_bytes(zeros.rows[i], other.rows[i], op->site, i, lane);
  }
}

// `merged` has each lane's inputs together.
static void carry_bytes(const Op *op, Warp *warp, const Shadow *merged) {
  Shadows results[MOST_SLOTS];
  memset(results, 0, op->outputs * sizeof *results);
  uint32_t unset_inputs = 0;
  Shadow strongest = 0;
  FOR_LANES (lane, warp->active) {
    strongest = MAX(strongest, wholly(merged[lane]));
    for (size_t i = 0; merged[lane] & UNSET_BITS && i < op->inputs; i++)
      unset_inputs |= (uint32_t)(input_shadow(op, warp, i, lane) >= 1U << UNSET_SHIFT) << i;
  }
  if (unset_inputs) find_dependents(op, warp, unset_inputs, results);
  for (size_t i = 0; i < op->outputs; i++) {
    FOR_LANES (lane, warp->active) {
      Shadow from = op->site->flow == FLOW_ACROSS ? strongest : merged[lane];
      bool keeps_origin = results[i][lane] || !(from & UNSET_BITS);
      results[i][lane] |= (from & OBJECT_BITS) | (keeps_origin ? from & ORIGIN_BITS : 0);
    }
    write_shadows(op, warp, i, results[i]);
  }
}

static Shadow selected(const Op *op, const Warp *warp, unsigned lane) {
  Shadow value = input_shadow(op, warp, !input_lane(op, warp, 2, lane), lane),
         choice = wholly(input_shadow(op, warp, 2, lane));
  return choice & UNSET_BITS || (choice && value <= OBJECT_BITS) ? choice | (value & OBJECT_BITS) : value;
}

// A copy of a variable that was never set is no use of it.
static Shadow with_origin(const Op *op, const Warp *warp, unsigned lane, Shadow shadow) {
  bool is_copy = op->site->flow == FLOW_COPY && op->inputs == 1;
  if (!(shadow & UNSET_BITS) || shadow & ORIGIN_BITS || is_copy) return shadow;
  return shadow | warp->observer->uses_unset(warp->observer->state, warp, op, lane);
}

static bool is_cancelled(const Op *op, const Warp *warp, unsigned lane) {
  return input_shadow(op, warp, 0, lane) & UNSET_BITS && input_shadow(op, warp, 1, lane) & UNSET_BITS &&
         warp->observer->cancels(warp->observer->state, op);
}

void shadows_carry(const Op *op, Warp *warp) {
  Flow flow = op->site->flow;
  if (flow == FLOW_NONE || !op->outputs) return shadows_clear(op, warp);
  Shadows results;
  FOR_LANES (lane, warp->active)
    results[lane] = with_origin(
        op, warp, lane, flow == FLOW_SELECT ? selected(op, warp, lane) : merged_inputs(op, warp, lane));
  bool is_by_bytes = flow == FLOW_BYTES || flow == FLOW_COPY || flow == FLOW_CLEAR || flow == FLOW_ACROSS;
  if (is_by_bytes && op->outputs + op->inputs <= MOST_SLOTS) return carry_bytes(op, warp, results);
  FOR_LANES (lane, flow == FLOW_SELECT ? 0 : warp->active) {
    Shadow unset = results[lane] & UNSET_BITS;
    results[lane] = keeps_object(flow) ? results[lane] | -unset : wholly(results[lane]);
    if (unset && flow == FLOW_DIFFERENCE && is_cancelled(op, warp, lane)) results[lane] = 0;
  }
  for (size_t i = 0; i < op->outputs; i++) write_shadows(op, warp, i, results);
}

static Shadow shuffled(const Op *op, const Warp *warp, unsigned lane, Mask members) {
  unsigned from = warp->shuffled_from[lane];
  Shadow choice = wholly(input_shadow(op, warp, 1, lane));
  if (choice & UNSET_BITS) return choice;
  if (members >> from & 1) return input_shadow(op, warp, 0, from);
  return UNSET_BITS | warp->observer->reads_absent(warp->observer->state, warp, op, lane, from);
}

void shadows_carry_among_lanes(const Op *op, Warp *warp) {
  Flow flow = op->site->flow;
  const Mask *named = input(op, warp, op->inputs - 1U);
  Shadows results = {0};
  Mask last_members = 0;
  Shadow vote = 0;
  FOR_LANES (lane, warp->active) {
    Mask members = (named[lane] ? named[lane] | 1U << lane : ALL_LANES) & warp->active;
    if (flow == FLOW_VOTE && members != last_members) {
      vote = 0, last_members = members;
      FOR_LANES (other, members) vote = MAX(vote, wholly(input_shadow(op, warp, 0, other)));
    }
    results[lane] =
        with_origin(op, warp, lane, flow == FLOW_SHUFFLE ? shuffled(op, warp, lane, members) : vote);
  }
  for (size_t i = 0; i < op->outputs; i++)
    write_shadows(op, warp, i, i && flow == FLOW_SHUFFLE ? (Shadows){0} : results);
}

static double float_at(const void *row, PtxType type, unsigned lane) {
  Format format = type == PTX_F64 ? FORMAT_F64 : type == PTX_F32 ? FORMAT_F32 : FORMAT_F16;
  return double_of(
      widen(format, load_bits((const uint8_t *)row + lane * lane_bytes(type == PTX_F64 ? WIDTH_64 : WIDTH_32),
                              format)));
}

void shadows_mark_not_finite(const Op *op, Warp *warp) {
  const Observer *observer = warp->observer;
  for (size_t i = 0; i < op->outputs; i++) {
    Shadow *shadows = shadow_row(warp, op->slots[i]);
    FOR_LANES (lane, warp->active) {
      if (shadows[lane] & UNSET_BITS) continue;
      double value = float_at(output(op, warp, i), op->site->result, lane);
      shadows[lane] = is_finite(value) ? 0
                                       : observer->is_not_finite(observer->state, warp, op, lane,
                                                                 value != value, shadows[lane]);
    }
  }
}
