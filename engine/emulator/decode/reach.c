// Which buffers a kernel may write, whatever way its branches go. Each 64-bit register gets the set of places
// that a pointer in it could have come from.
#include "engine/emulator/decode/passes.h"

typedef uint64_t Origins;

// The bits below these stand for arguments.
enum { FROM_NOT_GLOBAL = 61, FROM_VARIABLE, FROM_ANYTHING };

typedef struct {
  Decoder *decoder;
  Origins *registers;
  uint32_t argument_offsets[FROM_NOT_GLOBAL];
  size_t argument_count;
} Tracer;

static Origins origins_of(const Tracer *tracer, Term term) {
  const Constant *known = as_constant(tracer->decoder, term);
  if (!known) return tracer->registers[term];
  uint64_t window = known->bits >> WINDOW_SHIFT;
  if (window == WINDOW_SHARED || window == WINDOW_LOCAL) return 1ULL << FROM_NOT_GLOBAL;
  return window >= WINDOW_FIRST_FREE && memory_near(known->bits) ? 1ULL << FROM_VARIABLE : 0;
}

static Origins loaded_origins(Tracer *tracer, const AddressUse *address, size_t element) {
  const Constant *base = as_constant(tracer->decoder, address->base);
  if (address->space != SPACE_PARAMETER || !base) return 1ULL << FROM_ANYTHING;
  uint32_t offset = (uint32_t)(base->bits + (uint64_t)address->offset + element * sizeof(Address));
  size_t index = 0;
  while (index < tracer->argument_count && tracer->argument_offsets[index] != offset) index++;
  if (index == FROM_NOT_GLOBAL) return 1ULL << FROM_ANYTHING;
  if (index == tracer->argument_count) tracer->argument_offsets[tracer->argument_count++] = offset;
  return 1ULL << index;
}

// A pointer may be put together from 32-bit values, which are not traced.
static bool joins_halves(const Decoder *decoder, const Op *op) {
  const PtxInstruction *instruction = op->site->instruction;
  const char *opcode = instruction->opcode ? instruction->opcode : "";
  return op->run == decoder->vector->operations[OP_JOIN_32] || str_equal(opcode, "bfi.b64") ||
         (str_equal(opcode, "shl.b64") && instruction->operands.count &&
          LIST_LAST(instruction->operands)->number == 32);
}

static bool trace(Tracer *tracer, const Op *op) {
  if (is_dropped(op)) return false;
  Origins from_inputs = joins_halves(tracer->decoder, op) ? 1ULL << FROM_ANYTHING : 0;
  for (size_t i = op->outputs; i < (size_t)op->outputs + op->inputs; i++)
    from_inputs |= origins_of(tracer, op->slots[i]);
  bool has_grown = false, is_loaded = op->site->address.use || op->site->flow == FLOW_MEMORY;
  for (size_t i = 0; i < op->outputs; i++) {
    if (op->site->widths[i] != WIDTH_64) continue;
    Origins *origins = &tracer->registers[op->slots[i]];
    Origins all = *origins | (is_loaded ? loaded_origins(tracer, &op->site->address, i) : from_inputs);
    has_grown |= all != *origins;
    *origins = all;
  }
  return has_grown;
}

static void add_to_reach(const Tracer *tracer, Origins origins, Reach *reach) {
  reach->anything |= origins >> FROM_ANYTHING & 1;
  reach->variables |= origins >> FROM_VARIABLE & 1;
  for (size_t i = 0; i < tracer->argument_count; i++)
    if (origins >> i & 1) LIST_PUSH(tracer->decoder->arena, &reach->parameters, tracer->argument_offsets[i]);
}

void find_reach(Decoder *decoder) {
  Tracer tracer = {decoder, NEW_ARRAY(decoder->scratch, Origins, decoder->registers.count)};
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    FOR_EACH (op, decoder->ops) has_grown |= trace(&tracer, op);
  }
  Origins stored = 0, updated = 0;
  FOR_EACH (op, decoder->ops) {
    const AddressUse *address = &op->site->address;
    if (address->use < USE_WRITE || !may_be_global(address->space)) continue;
    Origins origins = origins_of(&tracer, address->base);
    *(address->use == USE_WRITE ? &stored : &updated) |= origins ? origins : 1ULL << FROM_ANYTHING;
  }
  add_to_reach(&tracer, stored, &decoder->image->stores);
  add_to_reach(&tracer, updated, &decoder->image->atomics);
}
