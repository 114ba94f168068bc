#include "engine/launch/tensor_maps.h"

#include <inttypes.h>

// From the driver's reference for cuTensorMapEncodeTiled, whose refusal does not say which was passed.
enum { MOST_BOX = 256, ALIGNMENT = 16, MOST_MAPS = 4096 };
static const uint64_t MOST_EXTENT = 1ULL << 32, MOST_STRIDE_BYTES = (1ULL << 40) - 1;

static const char FORM[] =
    "write `tensor_map(a, box(64, 64))`; `swizzle(128)`, `shape(...)` and `strides(...)` may follow";

const Type TENSOR_MAP_TYPE = {TYPE_OPAQUE, "CUtensorMap", TENSOR_MAP_BYTES};

typedef struct {
  const Token *at; // NULL if it is not given.
  LIST(uint64_t) numbers;
} Option;

typedef struct {
  Scope *scope;
  const Token *at;
  Option box, swizzle, shape, strides;
  bool is_pending;
} Options;

static bool read_option(Options *options, const Expression *given) {
  const Token *at = given->span.first;
  Option *option = token_is(at, "box")       ? &options->box
                   : token_is(at, "swizzle") ? &options->swizzle
                   : token_is(at, "shape")   ? &options->shape
                   : token_is(at, "strides") ? &options->strides
                                             : NULL;
  if (!option || option->at || given->kind != EXPRESSION_CALL)
    return SCOPE_FAIL(options->scope, at, "%s", FORM);
  option->at = at;
  for (size_t i = 1; i < given->operands.count; i++) {
    Value value =
        evaluate_count(options->scope, given->operands.items[i], option != &options->swizzle, "this");
    if (value.kind == VALUE_FAILED) return false;
    options->is_pending |= value.kind == VALUE_PENDING;
    LIST_PUSH(options->scope->task->arena, &option->numbers, value.number);
  }
  return true;
}

static bool plan_view(Options *options, Value start, PlanTensorMap *map) {
  Scope *scope = options->scope;
  Option shape = options->shape, strides = options->strides;
  for (const Type *type = start.type->element; !shape.at && type->kind == TYPE_ARRAY; type = type->element)
    LIST_PUSH(scope->task->arena, &shape.numbers, type->count);
  size_t rank = shape.numbers.count;
  if (!rank || rank > MOST_TENSOR_RANK)
    return SCOPE_FAIL(scope, options->at, "a tensor map has 1 to %d dimensions; give them with `shape(...)`",
                      MOST_TENSOR_RANK);
  if (strides.at && strides.numbers.count != rank - 1 &&
      (strides.numbers.count != rank || *LIST_LAST(strides.numbers) != 1))
    return SCOPE_FAIL(scope, strides.at,
                      "give a stride, in elements, for each of the %s; the last is 1, and may be left out",
                      str_count(scope->task->arena, rank, "dimension"));
  map->rank = (uint32_t)rank;
  double element_bytes = format_bytes(map->format), stride = element_bytes;
  for (size_t i = 0; i < rank; i++) {
    if (i && strides.at) stride = (double)strides.numbers.items[rank - 1 - i] * element_bytes;
    map->extents[i] = shape.numbers.items[rank - 1 - i];
    if (map->extents[i] > MOST_EXTENT || stride > (double)MOST_STRIDE_BYTES)
      return SCOPE_FAIL(scope, options->at,
                        "a tensor map's extents are at most 2^32, and its strides under 2^40 bytes");
    map->stride_bytes[i] = (uint64_t)stride;
    if (i && map->stride_bytes[i] % ALIGNMENT)
      return SCOPE_FAIL(
          scope, strides.at ? strides.at : options->at,
          "a tensor map's strides must be multiples of %d bytes, and one is %.0f; pad the rows, and "
          "give the true extents with `shape(...)` and `strides(...)`",
          ALIGNMENT, stride);
    stride *= (double)map->extents[i];
  }
  return true;
}

static bool check_place(Options *options, const PlanTensorMap *map) {
  Scope *scope = options->scope;
  if (map->offset % ALIGNMENT)
    return SCOPE_FAIL(scope, options->at,
                      "a tensor map must start at a multiple of %d bytes, not at %" PRId64, ALIGNMENT,
                      map->offset);
  double end = (double)map->offset + format_bytes(map->format);
  for (size_t i = 0; i < map->rank; i++) end += (double)(map->extents[i] - 1) * (double)map->stride_bytes[i];
  FOR_EACH (symbol, scope->symbols) {
    Value buffer = symbol->declared;
    if (symbol->kind != SYMBOL_BUFFER || !value_is_known(buffer) || buffer.buffer != map->buffer) continue;
    if (map->offset < 0 || end > (double)buffer.type->element->bytes)
      return SCOPE_FAIL(scope, options->at, "this view covers bytes %" PRId64 " to %.0f of a buffer of %zu",
                        map->offset, end, buffer.type->element->bytes);
  }
  return true;
}

static bool plan_box(Options *options, PlanTensorMap *map) {
  Scope *scope = options->scope;
  Option box = options->box, swizzle = options->swizzle;
  if (box.numbers.count != map->rank)
    return SCOPE_FAIL(scope, box.at, "the box needs an extent for each of the %s",
                      str_count(scope->task->arena, map->rank, "dimension"));
  for (size_t i = 0; i < map->rank; i++) {
    if (box.numbers.items[i] > MOST_BOX)
      return SCOPE_FAIL(scope, box.at, "a box's extents are at most %d", MOST_BOX);
    map->box[map->rank - 1 - i] = (uint32_t)box.numbers.items[i];
  }
  uint32_t row_bytes = *map->box * format_bytes(map->format);
  if (row_bytes % ALIGNMENT)
    return SCOPE_FAIL(scope, box.at, "a row of the box must be a multiple of %d bytes, and is %u", ALIGNMENT,
                      row_bytes);
  if (!swizzle.at) return true;
  uint64_t span = swizzle.numbers.count == 1 ? *swizzle.numbers.items : 1;
  if (span && span != 32 && span != 64 && span != 128)
    return SCOPE_FAIL(scope, swizzle.at, "a swizzle spans 32, 64 or 128 bytes, or 0 for none");
  map->swizzle_bytes = (uint32_t)span;
  return !span || row_bytes <= span ||
         SCOPE_FAIL(scope, box.at, "a row of the box is %u bytes, and must fit in the swizzle's %" PRIu64,
                    row_bytes, span);
}

// `number` counts from 1.
static bool plan_map(Options *options, Value start, int *number) {
  Scope *scope = options->scope;
  if (start.kind != VALUE_POINTER || start.buffer == NULL_BUFFER || !options->box.at)
    return SCOPE_FAIL(scope, options->at, "%s", FORM);
  const Type *element = buffer_element(start);
  if (element->kind != TYPE_NUMBER)
    return SCOPE_FAIL(scope, options->at,
                      "a tensor map's elements are numbers, not %s; cast the buffer, and give `shape(...)`",
                      element->name);
  PlanTensorMap map = {start.offset, .buffer = start.buffer, .format = element->format};
  if (!plan_view(options, start, &map) || !check_place(options, &map) || !plan_box(options, &map))
    return false;
  TensorMaps *maps = scope->tensor_maps;
  size_t index = 0;
  while (index < maps->count && memcmp(&maps->items[index], &map, sizeof map) != 0) index++;
  if (index == MOST_MAPS)
    return SCOPE_FAIL(scope, options->at, "a script has at most %d tensor maps", MOST_MAPS);
  if (index == maps->count) LIST_PUSH(scope->task->arena, maps, map);
  *number = (int)index + 1;
  return true;
}

Value tensor_map_evaluate(Scope *scope, const Expression *call) {
  Arena *arena = scope->task->arena;
  const Value failed = {VALUE_FAILED};
  Options options = {scope, call->at};
  Value start =
      call->operands.count > 1 ? evaluate(scope, call->operands.items[1]) : value_integer(FORMAT_I32, 0);
  if (start.kind == VALUE_FAILED) return failed;
  for (size_t i = 2; i < call->operands.count; i++)
    if (!read_option(&options, call->operands.items[i])) return failed;
  if (options.is_pending || start.kind == VALUE_PENDING) return (Value){VALUE_PENDING};
  BufferAddress address = {.buffer = start.buffer};
  if (!plan_map(&options, start, &address.tensor_map)) return failed;
  Value map = {VALUE_RECORD, &TENSOR_MAP_TYPE, .bytes = arena_alloc(arena, TENSOR_MAP_BYTES)};
  LIST_PUSH(arena, &map.addresses, address);
  return map;
}

Value tensor_map_address(Arena *arena, Value map) {
  Value pointer = {VALUE_RECORD, type_pointer_to(arena, map.type), .bytes = map.bytes};
  LIST_PUSH(arena, &pointer.addresses, *map.addresses.items);
  pointer.addresses.items->is_indirect = true;
  return pointer;
}
