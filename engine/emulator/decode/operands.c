#include "engine/emulator/decode/decoder.h"

#include "engine/emulator/ptx/scanner.h"

#include <sys/param.h>

const PtxOperand *operand(Decoder *decoder, size_t index) {
  static const PtxOperand missing = {.kind = OPERAND_INTEGER};
  if (index < operand_count(decoder)) return &decoder->instruction->operands.items[index];
  refuse(decoder, "it lacks an operand");
  return &missing;
}

const PtxSymbol *operand_symbol(const Decoder *decoder, const PtxOperand *operand) {
  unsigned number;
  return operand->name ? ptx_find(decoder->image->module, decoder->instruction->scope, operand->name, &number)
                       : NULL;
}

PtxOperands operand_parts(Decoder *decoder, const PtxOperand *operand) {
  static const char *const components[] = {"x", "y", "z", "w"};
  if (operand->kind == OPERAND_LIST || operand->kind == OPERAND_PAIR) return operand->items;
  const PtxSymbol *symbol = operand->selector ? NULL : operand_symbol(decoder, operand);
  if (!symbol || symbol->space != SPACE_REGISTER || symbol->vector == 1)
    return (PtxOperands){(PtxOperand *)operand, 1};
  PtxOperands parts = {0};
  for (size_t i = 0; i < MIN(symbol->vector, COUNT_OF(components)); i++)
    LIST_PUSH(decoder->arena, &parts, {.name = operand->name, .selector = components[i]});
  return parts;
}

// 0 if it names none.
static Term find_register(Decoder *decoder, const PtxOperand *operand) {
  unsigned number = 0;
  const PtxSymbol *symbol =
      operand->name ? ptx_find(decoder->image->module, decoder->instruction->scope, operand->name, &number)
                    : NULL;
  if (!symbol || symbol->space != SPACE_REGISTER) return 0;
  unsigned rows = symbol->type == PTX_B128 ? 2 : symbol->vector, component = 0;
  if (operand->selector && symbol->vector > 1)
    component = (unsigned)strcspn("xyzwrgba", operand->selector) % 4 % rows;
  else if (operand->selector)
    refuse(decoder, "of the selector .%s", operand->selector);
  Term *first = &decoder->by_symbol[symbol->index];
  if (!*first) {
    *first = (Term)decoder->registers.count;
    for (size_t i = 0; i < (size_t)rows * MAX(symbol->numbered, 1); i++)
      LIST_PUSH(decoder->scratch, &decoder->registers, {width_for(symbol->type)});
  }
  return *first + (Term)(number * rows + component);
}

Term register_of(Decoder *decoder, const PtxOperand *operand, Width width) {
  Term found = find_register(decoder, operand);
  if (!found && !(operand->name && str_equal(operand->name, "_"))) refuse(decoder, "of its destination");
  return found ? found : temporary(decoder, width);
}

StackRange reserve_stack(Function *function, size_t bytes, size_t alignment) {
  alignment = MAX(alignment, sizeof(uint32_t));
  StackRange range = {(uint32_t)roundup(function->stack_bytes, alignment), (uint32_t)bytes};
  function->stack_bytes = range.offset + (uint32_t)roundup(bytes, sizeof(uint32_t));
  function->stack_alignment = MAX(function->stack_alignment, (uint32_t)alignment);
  return range;
}

static void run_stack_address(const Op *op, Warp *warp) {
  uint64_t *result = output(op, warp, 0),
           address = warp->frame->stack_start + *(const uint64_t *)input(op, warp, 0);
  if (warp->active == ALL_LANES)
    for (size_t lane = 0; lane < WARP_THREADS; lane++) result[lane] = address;
  else
    FOR_LANES (lane, warp->active) result[lane] = address;
}

static Term from_frame_start(Decoder *decoder, Term offset) {
  if (decoder->function->source->is_kernel) return offset;
  Term address = temporary(decoder, WIDTH_64);
  emit(decoder, run_stack_address, FLOW_SUM, TERMS(address), TERMS(offset));
  return address;
}

Term stack_address(Decoder *decoder, uint64_t offset) {
  return from_frame_start(decoder, constant_64(decoder, offset));
}

static uint16_t object_of(const Image *image, const PtxSymbol *variable) {
  FOR_EACH (object, image->objects)
    if (object->symbol == variable && object->local < 0) return (uint16_t)(object - image->objects.items);
  return 0;
}

// Compiled code takes a local variable's address by adding its offset to the stack pointer.
static uint16_t local_at(const Decoder *decoder, const PtxOperand *offset) {
  PtxOperands operands = decoder->instruction->operands;
  if (!decoder->image->has_shadows || operands.count != 3 || offset != &operands.items[2] ||
      !operands.items[1].name || !str_is_in(operands.items[1].name, "%SP %SPL"))
    return 0;
  const Object *objects = decoder->image->objects.items, *largest = objects;
  FOR_EACH (object, decoder->image->objects)
    if (object->symbol && object->local >= 0 && object->symbol->owner == decoder->function->source &&
        object->offset == offset->number && object->bytes > largest->bytes)
      largest = object;
  return (uint16_t)(largest - objects);
}

Term variable_address(Decoder *decoder, const PtxSymbol *variable, PtxType type) {
  Constant address = {width_for(type), decoder->image->addresses[variable->index],
                      object_of(decoder->image, variable)};
  if (is_on_stack(variable)) {
    address.width = WIDTH_64;
    return from_frame_start(decoder, constant_of(decoder, address));
  }
  if (!address.bits) return refuse(decoder, "%s is not defined in this source", variable->name);
  if (variable->space != SPACE_SHARED && address.width != WIDTH_64)
    return refuse(decoder, "it has 32-bit addresses");
  return constant_of(decoder, address);
}

static Term named_value(Decoder *decoder, const PtxOperand *operand, PtxType type) {
  Term value = find_register(decoder, operand);
  if (value) return value;
  const PtxSymbol *symbol = operand_symbol(decoder, operand);
  if (symbol && symbol->kind != PTX_LABEL) return variable_address(decoder, symbol, type);
  value = special_register(decoder, operand);
  return value ? value : refuse(decoder, "of the operand %s", operand->name);
}

Term value_of(Decoder *decoder, const PtxOperand *operand, PtxType type) {
  Width width = width_for(type);
  if (operand->kind >= OPERAND_ADDRESS) return refuse(decoder, "of its operands");
  if (operand->kind != OPERAND_NAME)
    return constant_of(decoder, (Constant){width,
                                           type == PTX_PRED ? -(uint64_t)(operand->number != 0)
                                                            : ptx_literal_bits(operand, type),
                                           local_at(decoder, operand)});
  Term value = named_value(decoder, operand, type);
  if (width_of(decoder, value) == WIDTH_64 && width == WIDTH_32) value = APPLY(decoder, OP_LOW_HALF, value);
  if (width_of(decoder, value) != width) return refuse(decoder, "of its operands' sizes");
  if (operand->number)
    value =
        APPLY(decoder, sized(decoder, OP_ADD_32, value), value, constant(decoder, width, operand->number));
  if (operand->is_negated && type != PTX_PRED) refuse(decoder, "of its negated operand");
  return operand->is_negated ? combine_predicates(decoder, LOGIC_NOT_FIRST, value, value) : value;
}

Term source_extended(Decoder *decoder, size_t index, PtxType type) {
  return extended(decoder, source(decoder, index, type), type);
}

uint64_t literal(Decoder *decoder, size_t index) {
  if (operand(decoder, index)->kind != OPERAND_INTEGER)
    refuse(decoder, "its operand %zu is not a number", index + 1);
  return operand(decoder, index)->number;
}

static bool was_just_made(const Decoder *decoder, Term value) {
  if (value <= 0 || !decoder->registers.items[value].is_temporary || decoder->block == NO_BLOCK ||
      decoder->ops.count == decoder->blocks.items[decoder->block].first)
    return false;
  return LIST_LAST(decoder->ops)->outputs == 1 && *LIST_LAST(decoder->ops)->slots == value;
}

void assign_term(Decoder *decoder, Term target, Term value) {
  Width width = width_of(decoder, value);
  if (width != width_of(decoder, target)) refuse(decoder, "of its destination's size");
  if (!was_just_made(decoder, value) && width == WIDTH_PREDICATE)
    combine_predicates(decoder, LOGIC_FIRST, value, value);
  else if (!was_just_made(decoder, value))
    APPLY(decoder, sized(decoder, OP_MOVE_32, value), value);
  *(Slot *)LIST_LAST(decoder->ops)->slots = target;
}

void assign_to(Decoder *decoder, const PtxOperand *operand, Term value) {
  assign_term(decoder, register_of(decoder, operand, width_of(decoder, value)), value);
}

void assign_extended(Decoder *decoder, const PtxOperand *operand, Term value, PtxType type) {
  const PtxSymbol *symbol = operand_symbol(decoder, operand);
  unsigned bits = symbol ? bits_in(symbol->type) : 0;
  if (bits > bits_in(type))
    value = bits > 32 ? widened(decoder, value, type) : extended(decoder, value, type);
  assign_to(decoder, operand, value);
}

AddressOperand address_of(Decoder *decoder, const PtxOperand *operand, Space space) {
  AddressOperand address = {find_register(decoder, operand), (int64_t)operand->number};
  const PtxSymbol *symbol = operand_symbol(decoder, operand);
  if (operand->kind != OPERAND_ADDRESS || (operand->name && !symbol)) refuse(decoder, "of its address");
  if (!address.base && symbol) {
    space = symbol->space;
    address.base = variable_address(decoder, symbol, space == SPACE_SHARED ? PTX_U32 : PTX_U64);
  }
  if (!address.base) address.base = constant_64(decoder, 0);
  // Only a kernel's own parameters can have their address taken there.
  bool is_passed =
      symbol && symbol->space != SPACE_REGISTER ? is_on_stack(symbol) : !decoder->function->source->is_kernel;
  if (space == SPACE_PARAMETER && is_passed) space = SPACE_LOCAL;
  address.form =
      (AccessForm){.space = (uint8_t)space, .is_narrow = width_of(decoder, address.base) != WIDTH_64};
  return address;
}
