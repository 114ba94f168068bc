#include "engine/launch/reference_types.h"

static Arena *arena_of(const ReferenceTypes *types) { return types->declarations.arena; }

// A vector can also be made from CUDA's own, which is what make_float4 returns.
static void add_vector_constructors(Text *text, const char *name, const Type *type) {
  Text parameters = {text->arena}, direct = {text->arena}, copied = {text->arena};
  FOR_EACH (field, type->fields) {
    text_item(&parameters, ", ", "decltype(%s) %s", field->name, field->name);
    text_item(&direct, ", ", "%s(%s)", field->name, field->name);
    text_item(&copied, ", ", "%s(v.%s)", field->name, field->name);
  }
  text_printf(text, "  %s() = default;\n  __device__ %s(%s) : %s {}\n", name, name, parameters.data,
              direct.data);
  text_printf(text, "  template <class V, class = decltype(V::x)> __device__ %s(const V &v) : %s {}\n", name,
              copied.data);
}

static const char *wide_struct(ReferenceTypes *types, const Type *type) {
  Arena *arena = arena_of(types);
  FOR_EACH (known, types->structs)
    if (types_match(*known, type)) return str_printf(arena, "Struct%td", known - types->structs.items);
  Text members = {arena};
  FOR_EACH (field, type->fields)
    text_printf(&members, "  cuda_mcp::Same<%s> %s;\n", reference_wide_type(types, field->type), field->name);
  const char *name = str_printf(arena, "Struct%zu", types->structs.count);
  LIST_PUSH(arena, &types->structs, type);
  if (type_builtin(arena, type->name)) add_vector_constructors(&members, name, type);
  text_printf(&types->declarations, "struct %s {\n%s};\n", name, text_string(&members));
  return name;
}

const char *reference_wide_type(ReferenceTypes *types, const Type *type) {
  if (type->kind == TYPE_STRUCT) return wide_struct(types, type);
  if (type->kind == TYPE_ARRAY)
    return str_printf(arena_of(types), "cuda_mcp::Same<%s>[%zu]", reference_wide_type(types, type->element),
                      type->count);
  return format_is_float(type->format) ? "double" : type_of_format(type->format)->name;
}

const char *reference_element(ReferenceTypes *types, const Type *type) {
  Arena *arena = arena_of(types);
  FOR_EACH (known, types->elements)
    if (types_match(*known, type)) return str_printf(arena, "Element%td", known - types->elements.items);
  const char *wide = reference_wide_type(types, type),
             *name = str_printf(arena, "Element%zu", types->elements.count);
  LIST_PUSH(arena, &types->elements, type);
  Layout layout;
  type_layout(arena, type, SIZE_MAX, &layout);
  Text visits = {arena};
  bool is_aligned = true;
  for (size_t i = 0; i < layout.lanes.count; i++) {
    Lane lane = layout.lanes.items[i];
    is_aligned &= (lane.offset | type->bytes) % format_bytes(lane.format) == 0;
    text_printf(&visits, "    visit(wide%s, Format(%d), %u, %zu);\n", layout.paths.items[i], lane.format,
                lane.offset, i);
  }
  text_printf(&types->declarations,
              "struct %s {\n  using Wide = %s;\n"
              "  static constexpr unsigned bytes = %zu, lanes = %zu, is_aligned = %d, is_number = %d;\n"
              "  template <class Visit> static __device__ __forceinline__ void each(Wide &wide, Visit visit) "
              "{\n%s  }\n};\n",
              name, wide, type->bytes, layout.lanes.count, is_aligned, type->kind == TYPE_NUMBER,
              text_string(&visits));
  return name;
}

const char *reference_literal(ReferenceTypes *types, Value value) {
  Arena *arena = arena_of(types);
  if (value.kind == VALUE_NUMBER) return value_literal(arena, value);
  if (value.kind == VALUE_POINTER) return "0";
  const Type *type = value.type;
  Text parts = {arena};
  FOR_EACH (field, type->fields)
    text_item(&parts, ", ", "%s",
              reference_literal(types, value_load(arena, field->type, value, field->offset)));
  for (size_t i = 0; i < type->count; i++)
    text_item(&parts, ", ", "%s",
              reference_literal(types, value_load(arena, type->element, value, i * type->element->bytes)));
  return str_printf(arena, "{%s}", text_string(&parts));
}
