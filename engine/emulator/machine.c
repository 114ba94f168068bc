#include "engine/emulator/machine.h"

#include "engine/emulator/checks.h"
#include "engine/emulator/grid.h"
#include "engine/emulator/heap.h"
#include "engine/emulator/inspect/inspector.h"
#include "engine/emulator/textures.h"

#include <stdio.h>
#include <sys/param.h>

static Arena printed_arena;
static Printed printed = {{&printed_arena}};
static const Observer *observer;

static void begin_inspection(const Inspection *inspection) { observer = inspector_begin(inspection); }

static bool end_inspection(Arena *arena, Hazards *hazards) {
  observer = NULL;
  return inspector_end(arena, hazards);
}

static bool allocate(Task *task, size_t bytes, bool isolated, Region *region) {
  const Allocation *allocation =
      memory_allocate(task, bytes, isolated ? MEMORY_BUFFER : MEMORY_ENGINE, WINDOW_NULL);
  if (allocation) *region = (Region){allocation->start, bytes, isolated};
  return allocation;
}

static void release(Region region) { memory_release(memory_near(region.start)); }

static void label(Region region, const PlanBuffer *buffer, int index) {
  Allocation *allocation = memory_near(region.start);
  snprintf(allocation->name, sizeof allocation->name, "%s", buffer->name);
  allocation->element_bytes = buffer->shape.element_bytes;
  allocation->buffer = index, allocation->starts_unset = !buffer->has_contents;
}

static bool set(Task *task, Address to, uint32_t word, size_t bytes) {
  (void)task;
  uint32_t *words = memory_host(to);
  for (size_t i = 0; i < bytes / sizeof word; i++) words[i] = word;
  return true;
}

static bool set_bytes(Task *task, Address to, uint8_t byte, size_t bytes) {
  (void)task;
  Allocation *allocation = memory_near(to);
  memset(memory_host(to), byte, bytes);
  if (observer) inspector_note_set(allocation, to - allocation->start, bytes);
  if (allocation->unknown) bitmap_clear(allocation->unknown, to - allocation->start, bytes);
  return true;
}

static bool copy(Task *task, Address to, Address from, size_t bytes) {
  (void)task;
  memcpy(memory_host(to), memory_host(from), bytes);
  memory_copy_knowledge(to, from, bytes);
  return true;
}

static bool write_memory(Task *task, Address to, const void *from, size_t bytes) {
  (void)task;
  if (bytes) memcpy(memory_host(to), from, bytes);
  return true;
}

static bool read_memory(Task *task, void *to, Address from, size_t bytes) {
  (void)task;
  memcpy(to, memory_host(from), bytes);
  return true;
}

static bool is_known(Address at, size_t bytes) {
  const Allocation *allocation = memory_near(at);
  return !memory_is_unknown(allocation, at - allocation->start, bytes);
}

static bool load(Task *task, Code code, Module **module) {
  if (!memory_windows[WINDOW_PARAMETERS] &&
      !memory_allocate(task, MOST_PARAMETER_BYTES, MEMORY_CONSTANT, WINDOW_PARAMETERS))
    return false;
  strcpy(memory_windows[WINDOW_PARAMETERS]->name, "the kernel's parameters");
  return module_load(task, code.ptx, module);
}

// What a setup has allocated must outlast the reference code that runs after it.
static void unload(Module *module) {
  FOR_EACH (image, module->images)
    if ((*image)->uses_heap) heap_close();
  module_unload(module);
}

static bool find_variable(Module *module, const char *name, Region *region) {
  const PtxSymbol *symbol = ptx_find(&module->ptx, NULL, name, NULL);
  const Allocation *variable = symbol ? module->variables[symbol->index] : NULL;
  if (variable) *region = (Region){variable->start, variable->bytes};
  return variable;
}

static bool accepts(Arena *arena, const Launch *launch, Fault *fault) {
  const PtxFunction *kernel = (*launch->image->functions.items)->source;
  const LaunchShape *shape = &launch->shape;
  *fault = (Fault){FAULT_REFUSED};
  if (kernel->most_threads && volume_of(shape->block) > kernel->most_threads)
    fault->message =
        str_printf(arena, "its __launch_bounds__ allow %u threads a block", kernel->most_threads);
  else if (*kernel->required_threads &&
           memcmp(shape->block, kernel->required_threads, sizeof shape->block) != 0)
    fault->message =
        str_printf(arena, "it requires a block of %s", extents_text(arena, kernel->required_threads));
  else if (shape->is_cooperative && volume_of(shape->grid) > grid_resident_limit(launch))
    *fault = fault_not_resident(arena, shape, grid_resident_limit(launch));
  else if (volume_of(kernel->cluster) > 1 || volume_of(shape->cluster) > 1)
    *fault =
        (Fault){FAULT_UNSUPPORTED, "clusters of more than one block", .ptx_lines = {kernel->header.line}};
  else
    *fault = (Fault){0};
  return !fault->kind;
}

// Cooperative groups keep the grid's barrier here, after a word for the size.
static bool open_workspace(Task *task, Launch *launch) {
  Allocation *workspace = memory_allocate(task, 2 * sizeof(uint32_t), MEMORY_HEAP, WINDOW_NULL);
  if (!workspace) return false;
  launch->grid_workspace = workspace->start;
  snprintf(workspace->name, sizeof workspace->name, "the grid's barrier");
  return true;
}

static bool launch(Task *task, const Call *call, Fault *fault) {
  const Observer *listener = call->is_users ? observer : NULL;
  const Image *image = module_kernel(call->module, call->symbol, listener);
  if (!image || image->parameter_bytes > MOST_PARAMETER_BYTES)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "the PTX has no kernel %s that can be launched", call->symbol);
  if (image->uses_heap && !heap_open(task)) return false;
  PtxSymbols parameters = (*image->functions.items)->source->parameters;
  for (size_t i = 0; i < parameters.count; i++)
    memcpy(memory_host(image->addresses[parameters.items[i]->index]), call->arguments[i],
           parameters.items[i]->bytes);
  Launch running = {image,    vector_unit(), arch_of(image->module->capability),
                    listener, call->shape,   .printed = &printed};
  if (!accepts(task->arena, &running, fault)) return true;
  if (call->shape.is_cooperative && !open_workspace(task, &running)) return false;
  running.counter = counter_start_launch(&running, call);
  if (listener) listener->launch_started(listener->state, &running);
  grid_run(task, &running, call, fault, call->coverage ? call->coverage : &(Coverage){0});
  if (listener) listener->launch_ended(listener->state);
  memory_release(memory_near(running.grid_workspace));
  return true;
}

static bool finish(Task *task, Fault *fault) {
  (void)task, (void)fault;
  return true;
}

static const char *take_output(Arena *arena, size_t most_bytes, uint64_t *all_bytes) {
  size_t kept = MIN(most_bytes, printed.text.size);
  char *text = str_copy(arena, text_string(&printed.text), kept);
  for (char *at = text; (at = memchr(at, 0, kept - (size_t)(at - text)));) *at = ' ';
  *all_bytes = printed.bytes;
  arena_free(&printed_arena);
  printed = (Printed){{&printed_arena}};
  return text;
}

const Machine *emulator_machine(void) {
  static const Machine machine = {.resident_blocks = MOST_GRID_X,
                                  .allocate = allocate,
                                  .release = release,
                                  .set = set,
                                  .set_bytes = set_bytes,
                                  .copy = copy,
                                  .write = write_memory,
                                  .read = read_memory,
                                  .load = load,
                                  .unload = unload,
                                  .find_variable = find_variable,
                                  .open_texture = texture_open,
                                  .close_texture = texture_close,
                                  .launch = launch,
                                  .finish = finish,
                                  .take_output = take_output,
                                  .label = label,
                                  .is_known = is_known,
                                  .check = emulator_check,
                                  .begin_inspection = begin_inspection,
                                  .examine = inspector_examine,
                                  .end_inspection = end_inspection,
                                  .begin_counting = counter_begin,
                                  .end_counting = counter_end};
  return &machine;
}
