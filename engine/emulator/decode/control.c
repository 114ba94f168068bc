// Branches, calls and ends.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/frames.h"
#include "engine/emulator/launch.h"

void decode_branch(Decoder *decoder, int variant) {
  (void)variant;
  take(decoder, "uni");
  emit_branch(decoder, 0, false, label_block(decoder, operand(decoder, 0)), NO_BLOCK);
}

static void branch_among(Decoder *decoder, Term index, const PtxOperand *targets, uint32_t first,
                         uint32_t end) {
  if (end - first == 1)
    return emit_branch(decoder, 0, false, label_block(decoder, &targets[first]), NO_BLOCK);
  uint32_t middle = (first + end) / 2;
  int below = new_block(decoder), above = new_block(decoder);
  emit_branch(decoder, APPLY(decoder, OP_LESS_U32, index, constant_32(decoder, middle)), false, below, above);
  begin_block(decoder, below);
  branch_among(decoder, index, targets, first, middle);
  begin_block(decoder, above);
  branch_among(decoder, index, targets, middle, end);
}

void decode_branch_table(Decoder *decoder, int variant) {
  (void)variant;
  take(decoder, "idx"), take(decoder, "uni");
  const PtxSymbol *table = operand_symbol(decoder, operand(decoder, 1));
  if (!table || !table->targets.count) return (void)refuse(decoder, "of its targets");
  branch_among(decoder, source(decoder, 0, PTX_U32), table->targets.items, 0, (uint32_t)table->targets.count);
}

static AddressOperand on_stack(Decoder *decoder, StackRange range) {
  return (AddressOperand){stack_address(decoder, range.offset), 0, {.space = SPACE_LOCAL}};
}

// Hand-written code may pass registers and numbers. They go through the stack too.
static bool is_in_register(const PtxSymbol *symbol) { return !symbol || symbol->space == SPACE_REGISTER; }

static PtxType passed_type(const PtxSymbol *symbol) {
  return !symbol || symbol->type == PTX_PRED ? PTX_B64 : symbol->type;
}

static void move_passed(Decoder *decoder, const PtxOperand *passed, PtxType type, StackRange range,
                        bool is_load) {
  (is_load ? emit_load : emit_store)(decoder, on_stack(decoder, range), type, operand_parts(decoder, passed));
}

void decode_passed_registers(Decoder *decoder, PtxSymbols symbols, StackRanges ranges, bool is_load) {
  for (size_t i = 0; i < symbols.count; i++)
    if (is_in_register(symbols.items[i]))
      move_passed(decoder, &(PtxOperand){.name = symbols.items[i]->name}, symbols.items[i]->type,
                  ranges.items[i], is_load);
}

static StackRanges pass(Decoder *decoder, PtxOperands operands, PtxSymbols formals, bool are_results) {
  StackRanges ranges = {0};
  for (size_t i = 0; i < operands.count; i++) {
    const PtxSymbol *symbol = operand_symbol(decoder, &operands.items[i]);
    StackRange range =
        is_in_register(symbol)
            ? reserve_stack(decoder->function, 32, 32)
            : (StackRange){(uint32_t)decoder->image->addresses[symbol->index], (uint32_t)symbol->bytes};
    if (is_in_register(symbol) && !are_results)
      move_passed(decoder, &operands.items[i],
                  passed_type(symbol || i >= formals.count ? symbol : formals.items[i]), range, false);
    LIST_PUSH(decoder->arena, &ranges, range);
  }
  return ranges;
}

void decode_call(Decoder *decoder, int variant) {
  (void)variant;
  take(decoder, "uni");
  size_t at = operand(decoder, 0)->kind == OPERAND_LIST;
  PtxOperands results = at ? operand(decoder, 0)->items : (PtxOperands){0}, arguments = {0};
  if (at + 1 < operand_count(decoder)) arguments = operand(decoder, at + 1)->items;
  const PtxSymbol *target = operand_symbol(decoder, operand(decoder, at));
  const PtxFunction *callee = target ? target->function : NULL;
  PtxSymbols formals = callee ? callee->parameters : (PtxSymbols){0};
  CallSite site = {callee ? decoder->image->by_symbol[target->index] : NULL,
                   pass(decoder, results, formals, true), pass(decoder, arguments, formals, false)};
  Op *op = callee && !callee->has_body
               ? emit_builtin(decoder, target->name, arguments.count)
               : emit_control(decoder, CONTROL_CALL, NO_TERMS,
                              callee ? NO_TERMS : TERMS(source(decoder, at, PTX_U64)));
  op->detail = arena_copy(decoder->arena, &site, sizeof site);
  op->site->may_exit =
      callee && op->run ? str_equal(target->name, "__assertfail") : decoder->image->calls_may_exit;
  for (size_t i = 0; i < site.results.count; i++) {
    const PtxSymbol *symbol = operand_symbol(decoder, &results.items[i]);
    if (is_in_register(symbol))
      move_passed(decoder, &results.items[i], passed_type(symbol), site.results.items[i], true);
  }
}

void decode_end(Decoder *decoder, int control) {
  const Function *function = decoder->function;
  take(decoder, "uni");
  if (control == CONTROL_RETURN)
    decode_passed_registers(decoder, function->source->results, function->results, false);
  emit_end(decoder, function->source->is_kernel ? CONTROL_EXIT : (Control)control);
}

static Term allocated_bytes(Decoder *decoder) {
  if (!decoder->allocated) decoder->allocated = temporary(decoder, WIDTH_64);
  decoder->registers.items[decoder->allocated].is_temporary = false;
  return decoder->allocated;
}

static void run_stack_allocate(const Op *op, Warp *warp) {
  FOR_LANES (lane, warp->active) {
    uint64_t allocated = input_lane(op, warp, 1, lane);
    set_output_lane(op, warp, 0, lane,
                    frame_allocate(warp, op, lane, input_lane(op, warp, 0, lane), op->flags, &allocated));
    set_output_lane(op, warp, 1, lane, allocated);
  }
}

void decode_stack_allocate(Decoder *decoder, int variant) {
  enum { DEFAULT_ALIGNMENT = 8 };
  (void)variant;
  PtxType type = take_type(decoder);
  uint32_t alignment = operand_count(decoder) > 2 ? (uint32_t)literal(decoder, 2) : 0;
  Term bytes = source(decoder, 1, type), address = temporary(decoder, width_for(type));
  Op *op = emit(decoder, run_stack_allocate, FLOW_NONE, TERMS(address, allocated_bytes(decoder)),
                TERMS(bytes, allocated_bytes(decoder)));
  op->flags = alignment > DEFAULT_ALIGNMENT ? alignment : DEFAULT_ALIGNMENT;
  op->site->cost = 64;
  assign(decoder, address);
}

void decode_stack_mark(Decoder *decoder, int saves) {
  PtxType type = take_type(decoder);
  if (saves)
    assign(decoder, allocated_bytes(decoder));
  else
    assign_term(decoder, allocated_bytes(decoder), source(decoder, 0, type));
}

static void run_trap(const Op *op, Warp *warp) {
  warp_fault(warp, op, FAULT_TRAP, "%s reached a trap", thread_name(warp, first_lane(warp->active)));
}

void decode_trap(Decoder *decoder, int variant) {
  (void)variant;
  emit(decoder, run_trap, FLOW_VALUE, NO_TERMS, NO_TERMS);
  emit_end(decoder, CONTROL_EXIT);
}

static void run_sleep(const Op *op, Warp *warp) {
  enum { LONGEST_NS = 1000000 };
  uint64_t nanoseconds = input_lane(op, warp, 0, first_lane(warp->active));
  warp->clock += nanoseconds < LONGEST_NS ? nanoseconds : LONGEST_NS;
  warp->idle_polls++;
}

void decode_sleep(Decoder *decoder, int variant) {
  (void)variant;
  emit(decoder, run_sleep, FLOW_VALUE, NO_TERMS, TERMS(source(decoder, 0, take_type(decoder))));
}
