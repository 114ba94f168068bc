#include "engine/compiler/unit.h"

#include "engine/arch/arch.h"
#include "engine/base/embedded.h"
#include "engine/base/toolkit.h"

static void file_codec(Wire *wire, void *value) {
  UnitFile *file = value;
  wire_string(wire, &file->name);
  wire_string(wire, &file->text);
}

void unit_codec(Wire *wire, void *value) {
  Unit *unit = value;
  WIRE_LIST(wire, unit->files, file_codec);
  wire_strings(wire, &unit->options);
  wire_strings(wire, &unit->names);
  wire_string(wire, &unit->prelude);
  WIRE(wire, unit->is_ptx);
  WIRE(wire, unit->needs_nvcc);
  WIRE(wire, unit->product);
}

void build_codec(Wire *wire, void *value) {
  Build *build = value;
  WIRE(wire, build->ok);
  wire_string(wire, &build->log);
  wire_string(wire, &build->ptx);
  wire_bytes(wire, &build->cubin);
  wire_strings(wire, &build->symbols);
  WIRE(wire, build->seconds);
  WIRE(wire, build->was_precompiled);
}

void unit_add_embedded(Arena *arena, Unit *unit, const char *prefix) {
  for (const EmbeddedFile *file = embedded_files; file->path; file++)
    if (str_starts(file->path, prefix)) LIST_PUSH(arena, &unit->files, {file->path, file->text});
}

void unit_add_line_info(Arena *arena, Unit *unit) {
  LIST_PUSH(arena, &unit->options, "-lineinfo");
  // For sm_90, CUDA 11.8's assembler crashes or hangs on the lines of some inlined calls. The PTX keeps them.
  bool may_inline = !unit->is_ptx || strstr(unit->files.items->text, "inlined_at");
  if (may_inline && toolkit_find()->version < 12000 && strings_find(unit->options, "-arch=sm_90") >= 0)
    LIST_PUSH(arena, &unit->options, unit->is_ptx ? "-suppress-debug-info" : "-Xptxas=-suppress-debug-info");
}

const char *unit_target_advice(Task *task, const Unit *unit) {
  Target target;
  const char *problem = NULL;
  FOR_EACH (option, unit->options)
    if (str_starts(*option, "-arch=") && target_parse(task, strchr(*option, '=') + 1, &target, &(bool){0}))
      problem = target_toolkit_problem(task->arena, target, toolkit_find()->version);
  return problem ? str_printf(task->arena, ". %s", problem) : "";
}

const char *option_included_file(const char *option) {
  return str_starts(option, "-include=") ? option + strlen("-include=") : NULL;
}

bool option_includes_implicit_header(const char *option) {
  return str_equal(option, "-include=kernels/standins/implicit.h");
}

void unit_make_debug(Arena *arena, Unit *unit) {
  Strings options = {0};
  FOR_EACH (option, unit->options)
    if (!str_starts(*option, "-Xptxas")) LIST_PUSH(arena, &options, *option); // They may not go with -G.
  strings_intern(arena, &options, "-G");
  strings_intern(arena, &options, "-w");
  unit->options = options;
}
