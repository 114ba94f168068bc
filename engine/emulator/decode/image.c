#include "engine/emulator/decode/image.h"

#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/decode/passes.h"

#include <sys/param.h>

typedef struct {
  Module *module;
  Image *image;
  bool *is_named; // By symbol.
} Linker;

static void add_function(Linker *linker, const PtxFunction *source) {
  Function *function = NEW(&linker->module->arena, Function);
  *function = (Function){source, linker->image->functions.count, .stack_alignment = sizeof(uint32_t)};
  LIST_PUSH(&linker->module->arena, &linker->image->functions, function);
  linker->image->by_symbol[source->symbol->index] = function;
}

static void add_name(Linker *linker, const PtxScope *scope, const char *name) {
  Image *image = linker->image;
  const PtxSymbol *symbol = name && *name != '%' ? ptx_find(image->module, scope, name, NULL) : NULL;
  if (!symbol || symbol->kind == PTX_LABEL || symbol->space == SPACE_REGISTER ||
      linker->is_named[symbol->index])
    return;
  linker->is_named[symbol->index] = true;
  if (!image->addresses[symbol->index])
    image->addresses[symbol->index] = module_address(linker->module, symbol);
  if (symbol->kind == PTX_VARIABLE) LIST_PUSH(&linker->module->arena, &image->variables, symbol);
  if (symbol->function && symbol->function->has_body && !symbol->function->is_kernel)
    add_function(linker, symbol->function);
  FOR_EACH (relocation, symbol->relocations) add_name(linker, symbol->scope, relocation->name);
}

static void add_operands(Linker *linker, const PtxScope *scope, PtxOperands operands) {
  FOR_EACH (operand, operands) {
    add_name(linker, scope, operand->name);
    add_operands(linker, scope, operand->items);
  }
}

// A pointer may have been made by another kernel, so a call through one may reach any function.
static void add_all_functions(Linker *linker) {
  FOR_EACH (symbol, linker->image->module->symbols)
    if ((*symbol)->function) add_name(linker, NULL, (*symbol)->name);
}

static bool calls_through_pointer(const Image *image, const PtxInstruction *instruction) {
  if (!instruction->opcode || !str_starts(instruction->opcode, "call")) return false;
  FOR_EACH (operand, instruction->operands) {
    if (!operand->name) continue;
    const PtxSymbol *target = ptx_find(image->module, instruction->scope, operand->name, NULL);
    return !target || !target->function;
  }
  return false;
}

static bool may_exit(const PtxInstruction *instruction) {
  FOR_EACH (operand, instruction->operands)
    if (operand->name && str_equal(operand->name, "__assertfail")) return true;
  return instruction->opcode && str_is_in(instruction->opcode, "exit trap brkpt");
}

static void gather(Linker *linker) {
  Image *image = linker->image;
  for (size_t i = 0; i < image->functions.count; i++) {
    FOR_EACH (instruction, image->functions.items[i]->source->instructions) {
      add_operands(linker, instruction->scope, instruction->operands);
      if (calls_through_pointer(image, instruction)) add_all_functions(linker);
      image->calls_may_exit |= i && may_exit(instruction);
    }
  }
}

static void place_kernel_parameters(Image *image, const PtxFunction *kernel) {
  FOR_EACH (parameter, kernel->parameters) {
    image->parameter_bytes = (uint32_t)roundup(image->parameter_bytes, (*parameter)->alignment);
    image->addresses[(*parameter)->index] = window_start(WINDOW_PARAMETERS) + image->parameter_bytes;
    image->parameter_bytes += (uint32_t)(*parameter)->bytes;
  }
}

// In the order of their declarations, and then the dynamic part, which all the extern arrays share.
static void place_shared(Linker *linker) {
  enum { DYNAMIC_ALIGNMENT = 16 };
  Image *image = linker->image;
  size_t end = image->shared_start = RESERVED_SHARED_BYTES, alignment = 1;
  FOR_EACH (each, image->module->symbols) {
    const PtxSymbol *variable = *each;
    if (variable->space != SPACE_SHARED || !linker->is_named[variable->index]) continue;
    if (variable->is_extern) alignment = MAX(MAX(alignment, DYNAMIC_ALIGNMENT), variable->alignment);
    if (variable->is_extern) continue;
    image->addresses[variable->index] = roundup(end, variable->alignment);
    end = image->addresses[variable->index] + variable->bytes;
  }
  image->dynamic_shared_start = (uint32_t)roundup(end, alignment);
  for (size_t i = 0; i < image->variables.count; i++)
    if (image->variables.items[i]->space == SPACE_SHARED && image->variables.items[i]->is_extern)
      image->addresses[image->variables.items[i]->index] = image->dynamic_shared_start;
}

static StackRanges place_passed(Linker *linker, Function *function, PtxSymbols symbols) {
  StackRanges ranges = {0};
  FOR_EACH (symbol, symbols) {
    LIST_PUSH(&linker->module->arena, &ranges,
              reserve_stack(function, (*symbol)->bytes, (*symbol)->alignment));
    linker->image->addresses[(*symbol)->index] = LIST_LAST(ranges)->offset;
  }
  return ranges;
}

// Each call declares its parameters in a scope of its own, so they can all lie in one place.
static void place_stack(Linker *linker, Function *function) {
  Image *image = linker->image;
  if (!function->source->is_kernel) {
    function->results = place_passed(linker, function, function->source->results);
    function->parameters = place_passed(linker, function, function->source->parameters);
  }
  PtxSymbols of_calls = {0};
  for (size_t i = 0; i < image->variables.count; i++) {
    const PtxSymbol *variable = image->variables.items[i];
    if (variable->owner != function->source || !is_on_stack(variable) || !variable->scope->outer) continue;
    if (variable->space == SPACE_PARAMETER && variable->scope->outer->outer &&
        !variable->scope->outer->outer->outer)
      LIST_PUSH(&linker->module->arena, &of_calls, variable);
    else
      image->addresses[variable->index] =
          reserve_stack(function, variable->bytes, variable->alignment).offset;
  }
  uint32_t start = function->stack_bytes, end = start;
  for (size_t i = 0; i < of_calls.count; i++) {
    const PtxSymbol *variable = of_calls.items[i];
    if (i && variable->scope != of_calls.items[i - 1]->scope) function->stack_bytes = start;
    image->addresses[variable->index] = reserve_stack(function, variable->bytes, variable->alignment).offset;
    end = MAX(end, function->stack_bytes);
  }
  function->stack_bytes = end;
}

static void find_objects(Arena *arena, Image *image, Locals locals) {
  LIST_PUSH(arena, &image->objects, {0});
  FOR_EACH (each, image->variables) {
    const PtxSymbol *variable = *each;
    if (variable->space != SPACE_SHARED && variable->space != SPACE_LOCAL) continue;
    if (!str_starts(variable->name, "__local_depot")) {
      LIST_PUSH(arena, &image->objects, {variable, 0, (uint32_t)variable->bytes, -1});
      continue;
    }
    FOR_EACH (local, locals)
      if (str_equal(local->function, variable->owner->symbol->name) &&
          local->offset + local->bytes <= variable->bytes)
        LIST_PUSH(arena, &image->objects,
                  {variable, local->offset, local->bytes, (int)(local - locals.items)});
  }
  image->objects.count = MIN(image->objects.count, MOST_OBJECTS);
}

const Image *image_decode(Module *module, const PtxFunction *kernel, const Observer *observer) {
  Arena *arena = &module->arena, scratch = {0};
  size_t symbols = module->ptx.symbols.count;
  Image *image = NEW(arena, Image);
  *image = (Image){&module->ptx, .by_symbol = NEW_ARRAY(arena, Function *, symbols),
                   .addresses = NEW_ARRAY(arena, uint64_t, symbols), .has_shadows = observer};
  Linker linker = {module, image, NEW_ARRAY(&scratch, bool, symbols)};
  add_function(&linker, kernel);
  place_kernel_parameters(image, kernel);
  gather(&linker);
  place_shared(&linker);
  if (observer) find_objects(arena, image, observer->locals);
  int *by_symbol = NEW_ARRAY(&scratch, int, symbols); // No two functions share a register or a label.
  FOR_EACH (function, image->functions) {
    place_stack(&linker, *function);
    Decoder decoder = {arena,
                       &scratch,
                       image,
                       *function,
                       vector_unit(),
                       memory_windows[WINDOW_PARAMETERS]->host,
                       .block = NO_BLOCK,
                       .by_symbol = by_symbol,
                       .instruction = &(*function)->source->header};
    temporary(&decoder, WIDTH_32); // Term 0 is none.
    decode_body(&decoder);
    simplify(&decoder);
    find_reach(&decoder);
    lay_out(&decoder, order_blocks(&decoder));
  }
  image->listens |= image->polls;
  image->may_wait |= image->listens;
  arena_free(&scratch);
  return image;
}
