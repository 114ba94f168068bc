// Loads, stores and addresses.
#include "engine/emulator/decode/instructions.h"

#include "engine/emulator/observer.h"

#include <sys/param.h>

AccessForm take_access_form(Decoder *decoder) {
  take_hints(decoder, "L1:: L2::");
  take(decoder, "mmio");
  int order = take_choice(decoder, "weak volatile relaxed acquire release acq_rel");
  int scope = take_choice(decoder, "cta cluster gpu sys");
  return (AccessForm){.space = (uint8_t)take_space(decoder),
                      .order = (unsigned)MAX(order, 0) % 8,
                      .scope = (unsigned)(scope < 0 ? SCOPE_GPU : scope) % 4};
}

AddressOperand ordered_address(Decoder *decoder, size_t index, AccessForm form) {
  AddressOperand address = address_of(decoder, operand(decoder, index), form.space);
  address.form.order = form.order, address.form.scope = form.scope;
  return address;
}

static Handler *by_shape(Decoder *decoder, Handler *const handlers[4][4], PtxType type, size_t count) {
  size_t size_log2 = (size_t)__builtin_ctz(MAX(bits_in(type) / 8, 1)),
         count_log2 = (size_t)__builtin_ctzl(MAX(count, 1));
  Handler *handler =
      size_log2 < 4 && count_log2 < 4 && powerof2(count) ? handlers[size_log2][count_log2] : NULL;
  if (!handler || type == PTX_PRED) refuse(decoder, "of its size");
  return handler;
}

// A scalar parameter of the kernel is the same for all lanes, and needs no checks.
static bool fill_from_arguments(Decoder *decoder, AddressOperand address, PtxType type, Terms rows) {
  const Constant *base = as_constant(decoder, address.base);
  if (address.form.space != SPACE_PARAMETER || !base || rows.count != 1 || bits_in(type) < 32 ||
      decoder->image->has_shadows)
    return false;
  uint64_t offset = base->bits + (uint64_t)address.offset - window_start(WINDOW_PARAMETERS),
           bytes = bits_in(type) / 8;
  if (offset >= decoder->image->parameter_bytes || offset % bytes) return false;
  emit(decoder, decoder->vector->fill[width_for(type)], FLOW_VALUE, rows, NO_TERMS)->detail =
      decoder->arguments + offset;
  return true;
}

void emit_load(Decoder *decoder, AddressOperand address, PtxType type, PtxOperands targets) {
  Terms rows = {0};
  FOR_EACH (target, targets) {
    const PtxSymbol *symbol = operand_symbol(decoder, target);
    bool fits =
        symbol && (type == PTX_B128 || (width_for(symbol->type) == width_for(type) &&
                                        (!is_signed(type) || bits_in(symbol->type) == bits_in(type))));
    LIST_PUSH(decoder->arena, &rows,
              fits ? register_of(decoder, target, 0) : temporary(decoder, width_for(type)));
    if (type == PTX_B128) LIST_PUSH(decoder->arena, &rows, *LIST_LAST(rows) + 1);
  }
  if (!fill_from_arguments(decoder, address, type, rows))
    emit_access(decoder,
                by_shape(decoder, decoder->vector->load, type == PTX_B128 ? PTX_B64 : type, rows.count),
                address, rows, NO_TERMS);
  LIST_LAST(decoder->ops)->site->address =
      (AddressUse){USE_READ, address.form.space, address.base, address.offset};
  decoder->image->polls |= address.form.order && may_be_global(address.form.space);
  for (size_t i = 0; type != PTX_B128 && i < rows.count; i++)
    if (decoder->registers.items[rows.items[i]].is_temporary)
      assign_extended(decoder, &targets.items[i], rows.items[i], type);
}

void emit_store(Decoder *decoder, AddressOperand address, PtxType type, PtxOperands sources) {
  Terms rows = {0};
  FOR_EACH (each, sources) {
    LIST_PUSH(decoder->arena, &rows, value_of(decoder, each, type));
    if (type == PTX_B128) LIST_PUSH(decoder->arena, &rows, *LIST_LAST(rows) + 1);
  }
  Op *op = emit_access(
      decoder, by_shape(decoder, decoder->vector->store, type == PTX_B128 ? PTX_B64 : type, rows.count),
      address, NO_TERMS, rows);
  op->site->address = (AddressUse){USE_WRITE, address.form.space, address.base};
}

// A whole scalar among a call's parameters, of which code built with -G is mostly made.
static bool move_passed_scalar(Decoder *decoder, const PtxOperand *address, const PtxOperand *value,
                               PtxType type, bool is_load) {
  const PtxSymbol *parameter = operand_symbol(decoder, address), *target = operand_symbol(decoder, value);
  if (!parameter || parameter->space != SPACE_PARAMETER || !is_on_stack(parameter)) return false;
  size_t bytes = bits_in(type) / 8;
  if ((bytes != 4 && bytes != 8) || value->kind == OPERAND_LIST ||
      (target && (target->vector > 1 || bits_in(target->type) != bits_in(type))) || address->number % bytes ||
      address->number >= parameter->bytes / bytes * bytes)
    return false;
  Width width = width_for(type);
  Op *op = is_load ? emit(decoder, decoder->vector->load_passed[width], FLOW_MEMORY,
                          TERMS(register_of(decoder, value, width)), NO_TERMS)
                   : emit(decoder, decoder->vector->store_passed[width], FLOW_MEMORY, NO_TERMS,
                          TERMS(value_of(decoder, value, type)));
  op->immediate = (int64_t)(decoder->image->addresses[parameter->index] + address->number);
  return true;
}

void decode_load(Decoder *decoder, int variant) {
  (void)variant;
  AccessForm form = take_access_form(decoder);
  decoder->image->may_wait |= take(decoder, "cg");
  take(decoder, "nc"), take(decoder, "ca cs lu"), take(decoder, "v2 v4 v8");
  if (take(decoder, "cv")) form.order = ORDER_VOLATILE;
  PtxType type = take_type(decoder);
  if (!move_passed_scalar(decoder, operand(decoder, 1), operand(decoder, 0), type, true))
    emit_load(decoder, ordered_address(decoder, 1, form), type, operand_parts(decoder, operand(decoder, 0)));
}

void decode_store(Decoder *decoder, int variant) {
  (void)variant;
  AccessForm form = take_access_form(decoder);
  take(decoder, "wb cg cs wt"), take(decoder, "v2 v4 v8");
  PtxType type = take_type(decoder);
  if (!move_passed_scalar(decoder, operand(decoder, 0), operand(decoder, 1), type, false))
    emit_store(decoder, ordered_address(decoder, 0, form), type, operand_parts(decoder, operand(decoder, 1)));
}

// Global, constant and parameter addresses are generic already.
static Address window_of(Space space) {
  return space == SPACE_SHARED  ? window_start(WINDOW_SHARED)
         : space == SPACE_LOCAL ? window_start(WINDOW_LOCAL)
                                : 0;
}

void decode_convert_address(Decoder *decoder, int variant) {
  (void)variant;
  bool is_from_generic = take(decoder, "to");
  Space space = take_space(decoder);
  if (take_type(decoder) != PTX_U64) refuse(decoder, "it has 32-bit addresses");
  if (space == SPACE_PARAMETER && !decoder->function->source->is_kernel) space = SPACE_LOCAL;
  Term address = source(decoder, 1, PTX_U64);
  Operation operation = is_from_generic ? OP_SUBTRACT_64 : OP_ADD_64;
  assign(decoder, window_of(space)
                      ? APPLY(decoder, operation, address, constant_64(decoder, window_of(space)))
                      : address);
}

static bool is_in_space(Address address, Space space) {
  uint64_t window = address >> WINDOW_SHIFT;
  const Allocation *allocation = memory_near(address);
  if (window == WINDOW_SHARED || window == WINDOW_LOCAL)
    return space == (window == WINDOW_SHARED ? SPACE_SHARED : SPACE_LOCAL);
  // The constant and parameter windows lie inside the global one.
  if (space == SPACE_PARAMETER) return window == WINDOW_PARAMETERS;
  return space == SPACE_CONSTANT ? allocation && allocation->kind == MEMORY_CONSTANT : space == SPACE_GLOBAL;
}

static void run_is_space(const Op *op, Warp *warp) {
  Mask result = 0;
  FOR_LANES (lane, warp->active)
    result |= (Mask)is_in_space(input_lane(op, warp, 0, lane), (Space)op->flags) << lane;
  set_predicate(op, warp, 0, result);
}

void decode_is_space(Decoder *decoder, int variant) {
  (void)variant;
  Term address = source(decoder, 1, PTX_U64), result = temporary(decoder, WIDTH_PREDICATE);
  emit(decoder, run_is_space, FLOW_VALUE, TERMS(result), TERMS(address))->flags = take_space(decoder);
  assign(decoder, result);
}

static void run_fence(const Op *op, Warp *warp) {
  warp->observer->fencing(warp->observer->state, warp, (AccessForm){op->flags});
}

// Memory is always consistent here, so only an observer cares.
void decode_fence(Decoder *decoder, int variant) {
  (void)variant;
  bool is_for_threads = !take(decoder, "proxy mbarrier_init");
  AccessForm form = take_access_form(decoder);
  if (form.order < ORDER_ACQUIRE) form.order = ORDER_BOTH;
  if (is_for_threads && decoder->image->has_shadows)
    emit(decoder, run_fence, FLOW_NONE, NO_TERMS, NO_TERMS)->flags = form.flags;
  decoder->modifier_count = 0;
  decoder->image->may_wait = true;
}

void decode_without_effect(Decoder *decoder, int has_result) {
  decoder->modifier_count = 0;
  if (has_result) assign(decoder, constant_64(decoder, 0));
}
