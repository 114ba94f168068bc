#include "engine/device/instance.h"

static const Machine *machine_of(const Instance *instance) { return instance->problem->machine; }

static void unload(Instance *instance) {
  const Machine *machine = machine_of(instance);
  FOR_EACH (texture, instance->textures) machine->close_texture(texture);
  if (instance->tensor_map_copies.start) machine->release(instance->tensor_map_copies);
  if (instance->module && !instance->keeps_module) machine->unload(instance->module);
  instance->textures.count = 0, instance->tensor_map_copies = (Region){0};
  instance->module = NULL, instance->keeps_module = false;
}

void instance_close(Instance *instance) {
  if (!instance->problem) return;
  FOR_EACH (saved, instance->variables) machine_of(instance)->release(saved->initial);
  unload(instance);
  arena_free(&instance->arena);
  *instance = (Instance){0};
}

// Those that an earlier load of the code saved keep their first contents.
static bool find_variables(Task *task, Instance *instance) {
  const Machine *machine = machine_of(instance);
  size_t found = 0;
  FOR_EACH (symbol, instance->execution.variables) {
    SavedVariable saved;
    if (!machine->find_variable(instance->module, *symbol, &saved.variable)) continue;
    if (found++ < instance->variables.count) {
      instance->variables.items[found - 1].variable = saved.variable;
      continue;
    }
    if (!machine->allocate(task, saved.variable.bytes, false, &saved.initial)) return false;
    LIST_PUSH(&instance->arena, &instance->variables, saved);
    if (!machine->copy(task, saved.initial.start, saved.variable.start, saved.variable.bytes)) return false;
  }
  return true;
}

static bool place_buffers(Task *task, Instance *instance) {
  for (int i = 0; i < (int)instance->problem->buffer_count; i++)
    instance->buffers[i] = problem_buffer_address(instance->problem, i);
  FOR_EACH (each, instance->execution.externs) {
    Region variable;
    uint64_t bytes = instance->problem->buffers[each->buffer].bytes;
    if (!machine_of(instance)->find_variable(instance->module, each->symbol, &variable) ||
        variable.bytes < bytes)
      return FAIL(task,
                  "the compiled code has no variable %s of %s or more, for the script's `extern` to fill",
                  each->symbol, str_count(task->arena, bytes, "byte"));
    instance->buffers[each->buffer] = variable.start;
  }
  return true;
}

static bool open_textures(Task *task, Instance *instance) {
  FOR_EACH (planned, instance->execution.textures) {
    LIST_PUSH(&instance->arena, &instance->textures, {*planned, instance->buffers[planned->buffer]});
    if (!machine_of(instance)->open_texture(task, LIST_LAST(instance->textures))) return false;
  }
  return true;
}

static bool encode_tensor_maps(Task *task, Instance *instance) {
  const Machine *machine = machine_of(instance);
  TensorMaps maps = instance->execution.tensor_maps;
  size_t bytes = maps.count * TENSOR_MAP_BYTES;
  if (!bytes || !machine->encode_tensor_map) return true;
  uint8_t *encoded = instance->tensor_maps = arena_alloc_aligned(&instance->arena, bytes, TENSOR_MAP_BYTES);
  for (size_t i = 0; i < maps.count; i++)
    if (!machine->encode_tensor_map(task, &maps.items[i], instance->buffers[maps.items[i].buffer],
                                    encoded + i * TENSOR_MAP_BYTES))
      return false;
  return machine->allocate(task, bytes, false, &instance->tensor_map_copies) &&
         machine->write(task, instance->tensor_map_copies.start, encoded, bytes);
}

bool instance_reload(Task *task, Instance *instance) {
  unload(instance);
  return machine_of(instance)->load(task, instance->execution.code, &instance->module) &&
         find_variables(task, instance) && place_buffers(task, instance) && open_textures(task, instance) &&
         encode_tensor_maps(task, instance);
}

bool instance_open(Task *task, Instance *instance, const ResidentProblem *problem,
                   const Execution *execution) {
  instance_close(instance);
  instance->problem = problem;
  wire_decode(&instance->arena, wire_encode(&instance->arena, execution_codec, execution), execution_codec,
              &instance->execution);
  return instance_reload(task, instance);
}

static bool refresh(Task *task, const Instance *instance, const Texture *texture) {
  return !texture->copy.start || machine_of(instance)->refresh_texture(task, texture);
}

bool instance_reset(Task *task, Instance *instance, BufferSet buffers) {
  const Machine *machine = machine_of(instance);
  const ResidentProblem *problem = instance->problem;
  for (size_t i = 0; i < problem->buffer_count; i++)
    if (set_has(buffers, i) && !problem_reset_buffer(task, problem, i)) return false;
  FOR_EACH (saved, instance->variables)
    if (!machine->copy(task, saved->variable.start, saved->initial.start, saved->variable.bytes))
      return false;
  FOR_EACH (each, instance->execution.externs) {
    const ResidentBuffer *buffer = &problem->buffers[each->buffer];
    if (buffer->has_contents && !machine->copy(task, instance->buffers[each->buffer],
                                               problem_initial_address(problem, each->buffer), buffer->bytes))
      return false;
  }
  FOR_EACH (texture, instance->textures)
    if (!refresh(task, instance, texture)) return false;
  return true;
}

bool instance_keep_variables(Task *task, const Instance *instance) {
  FOR_EACH (saved, instance->variables)
    if (!machine_of(instance)->copy(task, saved->initial.start, saved->variable.start, saved->variable.bytes))
      return false;
  return true;
}

bool instance_collect_externs(Task *task, const Instance *instance) {
  FOR_EACH (each, instance->execution.externs)
    if (!machine_of(instance)->copy(task, problem_buffer_address(instance->problem, each->buffer),
                                    instance->buffers[each->buffer],
                                    instance->problem->buffers[each->buffer].bytes))
      return false;
  return true;
}

bool instance_fill(Task *task, const Instance *instance, size_t launches_before) {
  FOR_EACH (fill, instance->execution.fills)
    if (fill->launches_before == launches_before &&
        !machine_of(instance)->set_bytes(task, instance->buffers[fill->buffer] + fill->offset,
                                         (uint8_t)fill->value, fill->bytes))
      return false;
  return true;
}

static bool place_address(Task *task, const Instance *instance, const PlanLaunch *launch,
                          const BufferAddress *address, uint8_t *place) {
  const Execution *execution = &instance->execution;
  Bits bits = instance->buffers[address->buffer] + (Address)address->offset;
  if (address->tensor_map) {
    size_t offset = (size_t)(address->tensor_map - 1) * TENSOR_MAP_BYTES;
    if (!address->is_indirect) return memcpy(place, instance->tensor_maps + offset, TENSOR_MAP_BYTES);
    bits = instance->tensor_map_copies.start + offset;
  } else if (address->sampling) {
    const Texture *texture = &instance->textures.items[execution_texture(execution, address)];
    // The first launch finds it fresh, and a copy now would warm the cache for its timing.
    bool is_fresh = launch == execution->launches.items && !execution->fills.count;
    if (!is_fresh && !refresh(task, instance, texture)) return false;
    bits = texture->handle;
  }
  store_bits(place, FORMAT_U64, bits);
  return true;
}

bool instance_launch(Task *task, const Instance *instance, const PlanLaunch *launch, Call call,
                     Fault *fault) {
  uint8_t *bytes = arena_copy(task->arena, launch->arguments.data, launch->arguments.size);
  FOR_EACH (address, launch->addresses) {
    if (address->tensor_map && !instance->tensor_maps)
      return *fault = (Fault){FAULT_UNSUPPORTED, "tensor maps"}, true;
    if (!place_address(task, instance, launch, address, bytes + address->at)) return false;
  }
  void **arguments = NEW_ARRAY(task->arena, void *, launch->offsets.count);
  for (size_t i = 0; i < launch->offsets.count; i++) arguments[i] = bytes + launch->offsets.items[i];
  call.module = instance->module, call.symbol = launch->symbol, call.shape = launch->shape;
  call.arguments = arguments, call.is_users = true;
  return machine_of(instance)->launch(task, &call, fault);
}
