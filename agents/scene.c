#include "agents/scene.h"

#include "engine/base/table.h"
#include "engine/compiler/cubin.h"
#include "engine/compiler/ptx_lines.h"

#include <inttypes.h>

static bool is_assembly(const Scene *scene, const PtxLine *line) {
  if (source_is_ptx(&scene->program->source)) return true;
  if (!str_starts(line->opcode, "bar") || line->is_librarys || !line->location.file) return false;
  const char *text = source_line_text(scene->arena, &scene->program->source, line->location);
  return strstr(text, "asm") || strstr(text, "\"bar");
}

static void find_places(Scene *scene, bool is_optimised) {
  Arena *arena = scene->arena;
  PtxLines lines = ptx_lines_read(arena, &scene->program->source, scene->program->build.ptx);
  size_t count = lines.count ? (size_t)LIST_LAST(lines)->ptx_line + 1 : 1;
  scene->locations.items = NEW_ARRAY(arena, Location, scene->locations.count = count);
  scene->inspection.places.items = NEW_ARRAY(arena, PtxPlace, scene->inspection.places.count = count);
  Table numbers = {arena};
  uint32_t last_number = 0;
  FOR_EACH (line, lines) {
    if (!line->location.file) continue;
    uint32_t *number =
        TABLE_GET(&numbers, (uintptr_t)line->location.file, (uint64_t)line->location.line, uint32_t);
    if (!*number) *number = ++last_number;
    scene->locations.items[line->ptx_line] = line->location;
    scene->inspection.places.items[line->ptx_line] =
        (PtxPlace){*number, !line->is_librarys, is_optimised || line->is_inlined, is_assembly(scene, line)};
  }
}

Scene scene_of(Arena *arena, const Program *program) {
  Scene scene = {arena, program};
  // The optimised code has the same static variables as the debug build, but not the same stack.
  bool is_debug_build = program->build.ptx == program->debug_build.ptx;
  find_places(&scene, !is_debug_build);
  Elf *elf = cubin_open(arena, program->debug_build.cubin);
  if (elf) scene.variables = debug_variables_read(arena, elf);
  elf_end(elf);
  FOR_EACH (variable, scene.variables) {
    if (variable->storage != STORAGE_STACK || !is_debug_build || !variable->type->bytes) continue;
    LIST_PUSH(arena, &scene.locals, variable);
    LIST_PUSH(arena, &scene.inspection.locals,
              {variable->symbol, (uint32_t)variable->position, (uint32_t)variable->type->bytes});
  }
  return scene;
}

const PlanLaunch *scene_launch(const Scene *scene, Actor actor) {
  return &scene->program->plan.execution.launches.items[actor.launch];
}

Location scene_location(const Scene *scene, Actor actor) {
  Location location = (size_t)actor.ptx_line < scene->locations.count ? scene->locations.items[actor.ptx_line]
                                                                      : (Location){0};
  return location.file ? location
                       : kernels_find(scene->program->kernels, scene_launch(scene, actor)->symbol)->location;
}

bool scene_is_own(const Scene *scene, Actor actor) {
  return (size_t)actor.ptx_line < scene->inspection.places.count &&
         scene->inspection.places.items[actor.ptx_line].is_own;
}

const char *scene_line(const Scene *scene, Actor actor, Location from) {
  Location location = scene_location(scene, actor);
  return location.file == from.file ? str_printf(scene->arena, "line %d", location.line)
                                    : str_printf(scene->arena, "%s:%d", location.file, location.line);
}

const char *scene_call(const Scene *scene, Actor actor) {
  Actor caller = actor;
  caller.ptx_line = actor.caller_ptx_line;
  Location call = scene_location(scene, caller);
  return caller.ptx_line && call.file != scene_location(scene, actor).file
             ? str_printf(scene->arena, " (in the call at %s:%d)", call.file, call.line)
             : "";
}

void scene_involve(const Scene *scene, Finding *finding, Actor actor) {
  for (; actor.ptx_line; actor.ptx_line = actor.caller_ptx_line, actor.caller_ptx_line = 0)
    finding_add_line(scene->arena, finding, scene_location(scene, actor));
}

static const char *position_text(Arena *arena, const uint32_t position[3], const uint32_t extents[3]) {
  if (extents[2] > 1) return str_printf(arena, "(%u,%u,%u)", position[0], position[1], position[2]);
  return extents[1] > 1 ? str_printf(arena, "(%u,%u)", position[0], position[1])
                        : str_printf(arena, "%u", position[0]);
}

const char *scene_thread(const Scene *scene, Actor actor, bool names_block) {
  const LaunchShape *shape = &scene_launch(scene, actor)->shape;
  Text text = {scene->arena};
  text_printf(&text, "thread %s", position_text(scene->arena, actor.thread, shape->block));
  if (names_block && volume_of(shape->grid) > 1)
    text_printf(&text, " of block %s", position_text(scene->arena, actor.block, shape->grid));
  return text.data;
}

// What the kernel calls the buffer, if it is given it once and whole; else NULL.
static const char *parameter_for(const Scene *scene, int buffer, Actor actor) {
  const PlanLaunch *launch = scene_launch(scene, actor);
  const BufferAddress *only = NULL;
  FOR_EACH (address, launch->addresses) {
    if (address->buffer != buffer) continue;
    if (only || address->offset) return NULL;
    only = address;
  }
  FOR_EACH (variable, scene->variables)
    if (only && variable->storage == STORAGE_PARAMETER && variable->position < launch->offsets.count &&
        launch->offsets.items[variable->position] == only->at && str_equal(variable->symbol, launch->symbol))
      return variable->name;
  return NULL;
}

static const Type *type_of_buffer(Arena *arena, const PlanBuffer *buffer) {
  Type *element = arena_copy(arena, &(Type){TYPE_STRUCT, "", buffer->shape.element_bytes}, sizeof *element);
  for (size_t i = 0; buffer->layout.lanes.count > 1 && i < buffer->layout.lanes.count; i++) {
    Lane lane = buffer->layout.lanes.items[i];
    const char *path = buffer->layout.paths.items[i];
    LIST_PUSH(arena, &element->fields, {path + (*path == '.'), type_of_format(lane.format), lane.offset});
  }
  const Type *type = element;
  for (size_t i = buffer->shape.rank; !buffer->is_scalar && i-- > 0;)
    type = type_array_of(arena, type, buffer->shape.extents[i]);
  return type;
}

// A name that the compiler made of a function's static variable ends with the source's.
static const char *plain_name(Arena *arena, const char *symbol) {
  const char *name = symbol_demangle(arena, symbol), *scope = strrchr(name, ':');
  return scope ? scope + 1 : name;
}

DebugVariable scene_variable(const Scene *scene, Datum datum) {
  if (datum.buffer >= 0) {
    const PlanBuffer *buffer = &scene->program->plan.problem.buffers.items[datum.buffer];
    return (DebugVariable){buffer->name, type_of_buffer(scene->arena, buffer)};
  }
  if (datum.local >= 0) return *scene->locals.items[datum.local];
  if (!datum.name)
    return (DebugVariable){datum.kind == DATUM_LOCAL ? "the thread's local memory"
                                                     : "the block's shared memory"};
  FOR_EACH (variable, scene->variables)
    if (variable->storage == STORAGE_STATIC && str_equal(variable->symbol, datum.name)) return *variable;
  const char *name = plain_name(scene->arena, datum.name);
  FOR_EACH (variable, scene->variables)
    if (variable->storage == STORAGE_SHARED && str_equal(variable->name, name) &&
        variable->type->bytes == datum.extent)
      return *variable;
  return (DebugVariable){name};
}

// Goes into the type for as long as one part holds all the bytes. The outermost index may be out of range.
static void add_path(Text *text, const Type *type, int64_t offset, uint64_t bytes) {
  if (type->kind == TYPE_ARRAY && type->element->bytes) {
    int64_t size = (int64_t)type->element->bytes, index = offset / size - (offset % size < 0);
    text_printf(text, "[%" PRId64 "]", index);
    return add_path(text, type->element, offset - index * size, bytes);
  }
  FOR_EACH (field, type->fields) {
    uint64_t inside = (uint64_t)offset - field->offset;
    if (type->kind != TYPE_STRUCT || inside >= field->type->bytes ||
        (bytes >= type->bytes && field->type->kind != TYPE_ARRAY))
      continue;
    text_printf(text, "%s%s", *field->name == '[' ? "" : ".", field->name);
    return add_path(text, field->type, (int64_t)inside, bytes);
  }
}

Naming scene_naming(const Scene *scene, Datum datum, Actor actor) {
  Arena *arena = scene->arena;
  DebugVariable variable = scene_variable(scene, datum);
  const Type *type = variable.type;
  Naming naming = {variable.name, .size = str_count(arena, datum.extent, "byte"), 1};
  Text element = {arena}, extents = {arena};
  bool is_array = type && type->kind == TYPE_ARRAY;
  if (is_array || (type && (uint64_t)datum.offset < type->bytes && type->kind != TYPE_OPAQUE)) {
    text_add(&element, variable.name);
    add_path(&element, type, datum.offset, datum.bytes);
  } else {
    text_printf(&element, "byte %" PRId64 " of %s", datum.offset, variable.name);
  }
  for (; type && type->kind == TYPE_ARRAY; type = type->element) text_printf(&extents, "[%zu]", type->count);
  if (is_array && type->bytes) naming.element_bytes = type->bytes;
  if (is_array && datum.kind != DATUM_DYNAMIC_SHARED)
    naming.size = variable.type->element == type ? str_count(arena, variable.type->count, "element")
                                                 : str_printf(arena, "the extents %s", extents.data);
  const char *parameter = datum.buffer >= 0 ? parameter_for(scene, datum.buffer, actor) : NULL;
  if (parameter && *parameter && !str_equal(parameter, variable.name))
    text_printf(&element, " (the kernel's %s)", parameter);
  naming.element = element.data;
  return naming;
}

bool is_same_variable(Datum a, Datum b) {
  if (a.kind != b.kind || a.buffer != b.buffer || a.local != b.local) return false;
  return a.kind == DATUM_DYNAMIC_SHARED || (a.name && b.name ? str_equal(a.name, b.name) : a.name == b.name);
}

const char *more_like_it(Arena *arena, uint64_t count) {
  return count > 1 ? str_printf(arena, "; %" PRIu64 " more like it", count - 1) : "";
}
