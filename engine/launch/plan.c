#include "engine/launch/plan.h"

#include <inttypes.h>

static void code_codec(Wire *wire, Code *code) {
  wire_bytes(wire, &code->cubin);
  wire_string(wire, &code->ptx);
}

static void buffer_codec(Wire *wire, void *value) {
  PlanBuffer *buffer = value;
  wire_string(wire, &buffer->name);
  WIRE(wire, buffer->shape);
  WIRE_LIST(wire, buffer->layout.lanes, NULL);
  WIRE(wire, buffer->has_contents);
  WIRE(wire, buffer->is_poisoned);
  wire_bytes(wire, &buffer->loaded);
}

// Field by field, since padding would change the problem's hash.
static void check_codec(Wire *wire, void *value) {
  PlanCheck *check = value;
  WIRE(wire, check->buffer);
  WIRE(wire, check->tolerance.is_custom);
  WIRE(wire, check->tolerance.relative);
  WIRE(wire, check->tolerance.absolute);
  WIRE(wire, check->needs_scratch);
}

static void step_codec(Wire *wire, void *value) {
  PlanStep *step = value;
  wire_string(wire, &step->symbol);
  WIRE(wire, step->threads);
  WIRE(wire, step->pass);
  WIRE(wire, step->kind);
  WIRE(wire, step->first_check);
  WIRE(wire, step->check_count);
  WIRE(wire, step->staged);
  WIRE(wire, step->is_candidates);
}

static void property_codec(Wire *wire, void *value) { step_codec(wire, &((PlanProperty *)value)->step); }

void problem_codec(Wire *wire, void *value) {
  Problem *problem = value;
  WIRE_LIST(wire, problem->buffers, buffer_codec);
  WIRE_LIST(wire, problem->checks, check_codec);
  WIRE_LIST(wire, problem->steps, step_codec);
  WIRE_LIST(wire, problem->properties, property_codec);
  code_codec(wire, &problem->reference);
  code_codec(wire, &problem->candidates_reference);
  WIRE(wire, problem->seed);
  WIRE(wire, problem->hides_poison);
  execution_codec(wire, &problem->baseline);
  WIRE(wire, problem->wants_baselines_outputs);
}

static void shape_codec(Wire *wire, LaunchShape *shape) {
  WIRE(wire, shape->grid);
  WIRE(wire, shape->block);
  WIRE(wire, shape->shared_bytes);
  WIRE(wire, shape->cluster);
  WIRE(wire, shape->is_cooperative);
  WIRE(wire, shape->has_carveout);
  WIRE(wire, shape->carveout);
}

static void address_codec(Wire *wire, void *value) {
  BufferAddress *address = value;
  WIRE(wire, address->at);
  WIRE(wire, address->buffer);
  WIRE(wire, address->offset);
  WIRE(wire, address->sampling);
  WIRE(wire, address->tensor_map);
  WIRE(wire, address->is_indirect);
}

static void extern_codec(Wire *wire, void *value) {
  PlanExtern *variable = value;
  WIRE(wire, variable->buffer);
  wire_string(wire, &variable->symbol);
}

static void launch_codec(Wire *wire, void *value) {
  PlanLaunch *launch = value;
  wire_string(wire, &launch->kernel);
  wire_string(wire, &launch->symbol);
  shape_codec(wire, &launch->shape);
  wire_bytes(wire, &launch->arguments);
  WIRE_LIST(wire, launch->offsets, NULL);
  WIRE_LIST(wire, launch->addresses, address_codec);
}

void execution_codec(Wire *wire, void *value) {
  Execution *execution = value;
  code_codec(wire, &execution->code);
  wire_strings(wire, &execution->variables);
  WIRE_LIST(wire, execution->launches, launch_codec);
  WIRE_LIST(wire, execution->setups, launch_codec);
  WIRE_LIST(wire, execution->externs, extern_codec);
  WIRE_LIST(wire, execution->fills, NULL);
  WIRE_LIST(wire, execution->textures, NULL);
  WIRE_LIST(wire, execution->tensor_maps, NULL);
  WIRE(wire, execution->holders);
}

void plan_codec(Wire *wire, void *value) {
  Plan *plan = value;
  problem_codec(wire, &plan->problem);
  execution_codec(wire, &plan->execution);
  code_codec(wire, &plan->checks_code);
}

PlanLaunch *execution_next(const Execution *execution, PlanLaunch *previous) {
  Launches setups = execution->setups, launches = execution->launches;
  if (!previous && setups.count) return setups.items;
  if (!previous || (setups.count && previous == LIST_LAST(setups)))
    return launches.count ? launches.items : NULL;
  return launches.count && previous == LIST_LAST(launches) ? NULL : previous + 1;
}

PlanBuffer plan_final_buffer(const Plan *plan, int buffer) {
  PlanBuffer named = plan->problem.buffers.items[buffer];
  named.has_contents = plan->problem.buffers.items[plan->execution.holders[buffer]].has_contents;
  return named;
}

BufferSet launch_buffers(const PlanLaunch *launch) {
  BufferSet buffers = 0;
  FOR_EACH (address, launch->addresses) buffers |= 1ULL << address->buffer;
  return buffers;
}

bool launch_repeats_a_buffer(const PlanLaunch *launch) {
  return (size_t)__builtin_popcountll(launch_buffers(launch)) < launch->addresses.count;
}

int execution_texture(const Execution *execution, const BufferAddress *address) {
  FOR_EACH (texture, execution->textures)
    if (texture->buffer == address->buffer && texture->sampling == address->sampling)
      return (int)(texture - execution->textures.items);
  return -1;
}

Lane buffer_lane(const PlanBuffer *buffer, uint64_t value) {
  return buffer->layout.lanes.items[value % buffer->layout.lanes.count];
}

uint64_t buffer_offset(const PlanBuffer *buffer, uint64_t value) {
  return value / buffer->layout.lanes.count * buffer->shape.element_bytes + buffer_lane(buffer, value).offset;
}

const char *buffer_element_name(Arena *arena, const PlanBuffer *buffer, uint64_t element) {
  Text name = {arena};
  text_add(&name, buffer->name);
  uint64_t stride = buffer->shape.count;
  for (size_t i = 0; i < buffer->shape.rank; i++) {
    stride /= buffer->shape.extents[i];
    text_printf(&name, "[%" PRIu64 "]", element / stride);
    element %= stride;
  }
  return name.data;
}

const char *buffer_value_name(Arena *arena, const PlanBuffer *buffer, uint64_t value) {
  size_t lanes = buffer->layout.lanes.count;
  return str_printf(arena, "%s%s", buffer_element_name(arena, buffer, value / lanes),
                    buffer->layout.paths.items[value % lanes]);
}

const char *extents_text(Arena *arena, const uint32_t extents[3]) {
  if (extents[2] != 1) return str_printf(arena, "(%u, %u, %u)", extents[0], extents[1], extents[2]);
  if (extents[1] != 1) return str_printf(arena, "(%u, %u)", extents[0], extents[1]);
  return str_printf(arena, "%u", extents[0]);
}

Plan plan_without_checks(Arena *arena, const Plan *whole) {
  Plan plan = *whole;
  plan.problem.checks.count = plan.problem.properties.count = 0, plan.problem.wants_baselines_outputs = false;
  memset(&plan.problem.steps, 0, sizeof plan.problem.steps);
  FOR_EACH (step, whole->problem.steps)
    if (!step->check_count) LIST_PUSH(arena, &plan.problem.steps, *step);
  return plan;
}
