// atom and red. Lanes act in order, and so do blocks.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/launch.h"
#include "engine/emulator/vector/arithmetic.h"

static u64 update_half(Action action, PtxType type, u32 old, u32 operand) {
  f32 a = type == PTX_F16 ? from_half(old) : f32_of(old << 16),
      b = type == PTX_F16 ? from_half(operand) : f32_of(operand << 16);
  f32 result = action == ACTION_ADD ? a + b : extreme_f32(a, b, action == ACTION_MAXIMUM, false);
  return type == PTX_F16 ? to_half(result) : to_bfloat(f32_bits(result));
}

// Global memory's unit flushes f32 subnormals and passes an f64 NaN on untouched. Shared memory's does
// neither.
LANE u32 add_singles(bool is_global, u32 old, u32 operand) {
  f32 a = f32_of(old), b = f32_of(operand);
  return f32_bits(canonical(is_global ? flush(flush(a) + flush(b)) : a + b));
}

static u64 update_float(Action action, PtxType type, bool is_global, u64 old, u64 operand) {
  f64 a = double_of(old), b = double_of(operand);
  if (type == PTX_F64 && is_global && (a != a || b != b)) return b != b ? operand : old;
  if (type == PTX_F64) return bits_of(with_nan_of(a + b, a, b, b));
  if (type == PTX_F32) return add_singles(is_global, (u32)old, (u32)operand);
  PtxType part = ptx_types[type].part;
  u64 low = update_half(action, part, (u32)old, (u32)operand);
  return is_packed(type) ? low | update_half(action, part, (u32)old >> 16, (u32)operand >> 16) << 16 : low;
}

LANE u64 update(Action action, PtxType type, bool is_global, u64 old, u64 operand) {
  if (action == ACTION_EXCHANGE) return operand;
  if (is_float(type)) return update_float(action, type, is_global, old, operand);
  u64 sign = (u64)is_signed(type) << (bits_in(type) - 1);
  switch (action) {
  case ACTION_ADD: return old + operand;
  case ACTION_MINIMUM: return (old ^ sign) < (operand ^ sign) ? old : operand;
  case ACTION_MAXIMUM: return (old ^ sign) > (operand ^ sign) ? old : operand;
  case ACTION_AND: return old & operand;
  case ACTION_OR: return old | operand;
  case ACTION_XOR: return old ^ operand;
  case ACTION_INCREMENT: return old >= operand ? 0 : old + 1;
  default: return !old || old > operand ? operand : old - 1;
  }
}

// One lane's elements, of `size` bytes each. Returns whether memory changed.
LANE bool update_lane(const Op *op, Warp *warp, unsigned lane, uint8_t *place, bool is_global, size_t size,
                      size_t count) {
  AccessForm form = {op->flags};
  u64 old[8] = {0}, new[8];
  bool is_equal = true, has_changed = false;
  for (size_t i = 0; i < count; i++) {
    memcpy(&old[i], place + i * size, size);
    u64 operand = input_lane(op, warp, 1 + i, lane) & low_ones(8 * (u32)size);
    is_equal &= old[i] == operand;
    new[i] = form.action == ACTION_COMPARE_AND_SWAP
                 ? input_lane(op, warp, 1 + count + i, lane)
                 : update(form.action, form.type, is_global, old[i], operand);
  }
  for (size_t i = 0; i < count; i++) {
    if (op->outputs) set_output_lane(op, warp, i, lane, old[i]);
    if (form.action == ACTION_COMPARE_AND_SWAP && !is_equal) continue;
    has_changed |= memcmp(&old[i], &new[i], size) != 0;
    memcpy(place + i * size, &new[i], size);
  }
  return has_changed;
}

// A constant `summed` says that the action is to add words of that type, which nearly all atomics do.
LANE void run_atomic(const Op *op, Warp *warp, size_t size, size_t count, PtxType summed) {
  Access access = access_of(op, warp, ACCESS_ATOMIC, 0, (u32)(size * count));
  uint8_t *places[WARP_THREADS];
  Mask global = warp->executor->launch->vector->locate(warp, &access, places), changed = 0;
  if (global) launch_take_turn(warp);
  if (op->outputs) access_poll(warp, global);
  u32 unread[WARP_THREADS], *results = op->outputs ? output(op, warp, 0) : unread;
  const u32 *operands = input(op, warp, 1);
  FOR_LANES (lane, warp->active) {
    bool is_global = global >> lane & 1;
    if (!summed) {
      changed |= (Mask)update_lane(op, warp, lane, places[lane], is_global, size, count) << lane;
      continue;
    }
    u32 *word = (u32 *)places[lane], old = *word;
    *word = summed == PTX_F32 ? add_singles(is_global, old, operands[lane]) : old + operands[lane];
    changed |= (Mask)(*word != old) << lane;
    results[lane] = old;
  }
  if (changed) access_changed(warp, changed & global);
}

static void run_integer_sum(const Op *op, Warp *warp) { run_atomic(op, warp, sizeof(u32), 1, PTX_U32); }
static void run_float_sum(const Op *op, Warp *warp) { run_atomic(op, warp, sizeof(u32), 1, PTX_F32); }
static void run_word(const Op *op, Warp *warp) { run_atomic(op, warp, sizeof(u32), 1, PTX_NO_TYPE); }

static void run_any(const Op *op, Warp *warp) {
  AccessForm form = {op->flags};
  run_atomic(op, warp, bits_in(form.type) / 8,
             (op->inputs - 1U) / (form.action == ACTION_COMPARE_AND_SWAP ? 2 : 1), PTX_NO_TYPE);
}

static Handler *word_handler(Action action, PtxType type) {
  return action != ACTION_ADD || is_packed(type) ? run_word
         : type == PTX_F32                       ? run_float_sum
                                                 : run_integer_sum;
}

static void add_operand(Decoder *decoder, size_t index, PtxType type, bool is_target, Terms *terms) {
  PtxOperands parts = operand_parts(decoder, operand(decoder, index));
  if (parts.count > 8) return (void)refuse(decoder, "of its size");
  FOR_EACH (part, parts) {
    LIST_PUSH(decoder->arena, terms,
              is_target ? register_of(decoder, part, width_for(type)) : value_of(decoder, part, type));
    if (type == PTX_B128) LIST_PUSH(decoder->arena, terms, *LIST_LAST(*terms) + 1);
  }
}

void decode_atomic(Decoder *decoder, int has_result) {
  AccessForm form = take_access_form(decoder);
  int action = take_choice(decoder, "add min max and or xor inc dec exch cas");
  take(decoder, "noftz"), take(decoder, "v2 v4 v8");
  PtxType type = take_type(decoder);
  if (action < 0) refuse(decoder, "of its operation");
  AddressOperand address = ordered_address(decoder, (size_t)has_result, form);
  address.form.type = (uint8_t)(type == PTX_B128 ? PTX_B64 : type), address.form.action = (uint8_t)action;
  if (!address.form.order) address.form.order = ORDER_RELAXED;
  Terms outputs = {0}, inputs = {0};
  if (has_result) add_operand(decoder, 0, type, true, &outputs);
  add_operand(decoder, 1 + (size_t)has_result, type, false, &inputs);
  bool is_word = inputs.count == 1 && bits_in(type) == 32;
  if (action == ACTION_COMPARE_AND_SWAP) add_operand(decoder, 3, type, false, &inputs);
  Op *op =
      emit_access(decoder, is_word ? word_handler((Action)action, type) : run_any, address, outputs, inputs);
  op->site->cost = 48;
  op->site->address = (AddressUse){USE_ATOMIC, address.form.space, address.base};
}
