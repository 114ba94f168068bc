#include "engine/compiler/debug_types.h"

#include "engine/compiler/kernels.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
  Dwarf_Off offset;
  const Type *type;
} KnownStruct;

typedef struct {
  Arena *arena;
  LIST(KnownStruct) structs; // A struct may point to its own kind.
} Reader;

#define FOR_EACH_CHILD(child, parent)                                                                        \
  for (int more = dwarf_child(parent, child); more == 0; more = dwarf_siblingof(child, child))

static const Type *read_type(Reader *reader, Dwarf_Die *die);

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

static const char *entry_name(Reader *reader, Dwarf_Die *die) {
  const char *name = dwarf_diename(die);
  // CUDA 12 names a type in a namespace by its symbol.
  return symbol_demangle(reader->arena, str_printf(reader->arena, "%s", name ? name : ""));
}

static const Type *type_attribute(Reader *reader, Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type))
    return type_builtin(reader->arena, "void");
  return read_type(reader, &type);
}

static Type *new_type(Reader *reader, TypeKind kind, Dwarf_Die *die) {
  Type type = {
      .kind = kind, .name = entry_name(reader, die), .bytes = number_attribute(die, DW_AT_byte_size)};
  return arena_copy(reader->arena, &type, sizeof type);
}

static size_t member_offset(Dwarf_Die *member) {
  Dwarf_Attribute attribute;
  Dwarf_Op *operations;
  size_t count;
  if (dwarf_getlocation(dwarf_attr(member, DW_AT_data_member_location, &attribute), &operations, &count) ||
      !count)
    return 0;
  return operations->number;
}

static void read_member(Reader *reader, Type *owner, Dwarf_Die *die) {
  Field field = {entry_name(reader, die), type_attribute(reader, die), member_offset(die)};
  bool is_base =
      dwarf_tag(die) == DW_TAG_inheritance || str_starts(field.name, "__b_"); // As NVRTC names one.
  if (dwarf_hasattr(die, DW_AT_bit_size) || !(is_base || *field.name) ||
      (is_base && field.type->kind != TYPE_STRUCT))
    owner->kind = TYPE_OPAQUE;
  if (!is_base) LIST_PUSH(reader->arena, &owner->fields, field);
  if (!is_base) return;
  FOR_EACH (inherited, field.type->fields)
    LIST_PUSH(reader->arena, &owner->fields,
              {inherited->name, inherited->type, field.offset + inherited->offset});
}

static const Type *read_struct(Reader *reader, Dwarf_Die *die) {
  FOR_EACH (known, reader->structs)
    if (known->offset == dwarf_dieoffset(die)) return known->type;
  Type *type = new_type(reader, TYPE_STRUCT, die);
  const Type *builtin = type_builtin(reader->arena, type->name);
  if (builtin && (builtin->bytes == type->bytes || !type->bytes)) return builtin;
  LIST_PUSH(reader->arena, &reader->structs, {dwarf_dieoffset(die), type});
  Dwarf_Die child;
  FOR_EACH_CHILD(&child, die) {
    bool is_data = dwarf_tag(&child) == DW_TAG_member || dwarf_tag(&child) == DW_TAG_inheritance;
    if (is_data && !dwarf_hasattr(&child, DW_AT_declaration)) read_member(reader, type, &child);
  }
  return type;
}

static const Type *read_array(Reader *reader, Dwarf_Die *die) {
  LIST(size_t) extents = {0};
  Dwarf_Die range;
  FOR_EACH_CHILD(&range, die) {
    bool has_bound = dwarf_hasattr(&range, DW_AT_upper_bound);
    LIST_PUSH(reader->arena, &extents,
              has_bound ? number_attribute(&range, DW_AT_upper_bound) + 1
                        : number_attribute(&range, DW_AT_count));
  }
  const Type *type = type_attribute(reader, die);
  for (size_t i = extents.count; i-- > 0;) type = type_array_of(reader->arena, type, extents.items[i]);
  return type;
}

static const Type *read_function(Reader *reader, Dwarf_Die *die) {
  Type *function = new_type(reader, TYPE_FUNCTION, die);
  Dwarf_Die parameter;
  FOR_EACH_CHILD(&parameter, die) {
    if (dwarf_tag(&parameter) == DW_TAG_formal_parameter)
      LIST_PUSH(reader->arena, &function->fields, {"", type_attribute(reader, &parameter), 0});
  }
  return function;
}

static const Type *read_enumeration(Reader *reader, Dwarf_Die *die) {
  const Type *underlying = type_attribute(reader, die);
  if (underlying->kind == TYPE_NUMBER) return underlying;
  return type_of_format(FORMAT_I8 + __builtin_ctzll(number_attribute(die, DW_AT_byte_size) | 8));
}

static const Type *read_type(Reader *reader, Dwarf_Die *die) {
  const Type *builtin;
  switch (dwarf_tag(die)) {
  case DW_TAG_typedef:
  case DW_TAG_const_type:
  case DW_TAG_volatile_type:
  case DW_TAG_restrict_type: return type_attribute(reader, die);

  case DW_TAG_reference_type:
  case DW_TAG_rvalue_reference_type:
  case DW_TAG_pointer_type: return type_pointer_to(reader->arena, type_attribute(reader, die));
  case DW_TAG_array_type: return read_array(reader, die);
  case DW_TAG_subroutine_type: return read_function(reader, die);
  case DW_TAG_enumeration_type: return read_enumeration(reader, die);
  case DW_TAG_structure_type:
  case DW_TAG_class_type: return read_struct(reader, die);
  default:
    builtin = type_builtin(reader->arena, entry_name(reader, die));
    return builtin ? builtin : new_type(reader, TYPE_OPAQUE, die);
  }
}

TypedVariables debug_types_read(Arena *arena, Elf *elf, const char *prefix) {
  Reader reader = {.arena = arena};
  TypedVariables variables = {0};
  Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  Dwarf_Die root, die;
  for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
    FOR_EACH_CHILD(&die, &root) {
      const char *name = dwarf_tag(&die) == DW_TAG_variable ? entry_name(&reader, &die) : "";
      if (str_starts(name, prefix)) LIST_PUSH(arena, &variables, {name, type_attribute(&reader, &die)});
    }
  }
  dwarf_end(dwarf);
  return variables;
}

static const char *symbol_of(Arena *arena, Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  const char *symbol = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
  if (!symbol) symbol = dwarf_diename(die);
  return str_printf(arena, "%s", symbol ? symbol : "");
}

// The assembler turns "the function's local variables, plus an offset" into the frame's base plus that
// offset.
static bool read_storage(Dwarf_Die *die, DebugVariable *variable) {
  Dwarf_Attribute attribute;
  Dwarf_Op *operations;
  size_t count;
  if (dwarf_getlocation(dwarf_attr(die, DW_AT_location, &attribute), &operations, &count) || !count)
    return false;
  variable->storage = operations->atom == DW_OP_fbreg ? STORAGE_STACK : STORAGE_STATIC;
  variable->position = operations[count - 1].atom == DW_OP_plus_uconst ? operations[count - 1].number : 0;
  return operations->atom == DW_OP_fbreg || operations->atom == DW_OP_addr;
}

static void read_scope(Reader *reader, Dwarf_Die *scope, const char *function, DebugVariables *variables) {
  Arena *arena = reader->arena;
  size_t parameters = 0;
  Dwarf_Die die;
  FOR_EACH_CHILD(&die, scope) {
    int tag = dwarf_tag(&die);
    if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) {
      if (dwarf_haschildren(&die) > 0)
        read_scope(reader, &die, tag == DW_TAG_subprogram ? symbol_of(arena, &die) : function, variables);
      continue;
    }
    DebugVariable variable = {entry_name(reader, &die), .symbol = function};
    if (tag == DW_TAG_formal_parameter && dwarf_tag(scope) == DW_TAG_subprogram)
      LIST_PUSH(arena, variables, {variable.name, NULL, STORAGE_PARAMETER, function, parameters++});
    if (str_starts(variable.name, SHARED_TYPE_PREFIX)) {
      const Type *type = type_attribute(reader, &die)->element;
      if (type)
        LIST_PUSH(arena, variables,
                  {variable.name + strlen(SHARED_TYPE_PREFIX), type, STORAGE_SHARED, function});
    } else if (read_storage(&die, &variable)) {
      variable.type = type_attribute(reader, &die);
      if (variable.storage == STORAGE_STATIC) variable.symbol = symbol_of(arena, &die);
      LIST_PUSH(arena, variables, variable);
    }
  }
}

DebugVariables debug_variables_read(Arena *arena, Elf *elf) {
  Reader reader = {.arena = arena};
  DebugVariables variables = {0};
  Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  Dwarf_Die root;
  for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
    read_scope(&reader, &root, "", &variables);
  dwarf_end(dwarf);
  return variables;
}
