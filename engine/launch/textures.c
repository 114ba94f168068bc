#include "engine/launch/textures.h"

#include "engine/compiler/ptx_lines.h"

// From the CUDA Programming Guide's table of compute capabilities.
enum { MOST_WIDTH = 131072, MOST_HEIGHT = 65000, MOST_PITCH_BYTES = 2097120, MOST_FETCHED = 1 << 28 };

static const struct {
  const char *name;
  Sampling sampling;
} options[] = {{"point", SAMPLING_POINT},
               {"linear", SAMPLING_LINEAR},
               {"normalized", SAMPLING_NORMALIZED},
               {"wrap", SAMPLING_WRAP}};

static bool read_option(Scope *scope, const Expression *option, Sampling *sampling) {
  for (size_t i = 0; i < COUNT_OF(options); i++)
    if (option->kind == EXPRESSION_NAME && token_is(option->at, options[i].name))
      return *sampling |= options[i].sampling;
  return SCOPE_FAIL(scope, option->span.first,
                    "a texture's options are `point` or `linear`, `normalized` and `wrap`");
}

static bool is_texel(const Type *element, const Layout *layout) {
  size_t channels = layout->lanes.count;
  Format format = layout->lanes.items->format;
  FOR_EACH (lane, layout->lanes)
    if (lane->format != format) return false;
  bool is_integer =
      !format_is_float(format) && format != FORMAT_BOOL && format_bytes(format) <= sizeof(uint32_t);
  return (is_integer || format == FORMAT_F16 || format == FORMAT_F32) && channels != 3 &&
         element->bytes == channels * format_bytes(format);
}

static bool check_texture(Scope *scope, const Token *at, Value buffer, Sampling sampling) {
  enum { MOST_CHANNELS = 4 };
  const Type *element = buffer_element(buffer), *row = buffer.type->element->element;
  Layout layout;
  if (row != element && row->element != element)
    return SCOPE_FAIL(scope, at, "a texture needs a buffer of 1 or 2 dimensions");
  if (!type_layout(scope->task->arena, element, MOST_CHANNELS, &layout) || !is_texel(element, &layout))
    return SCOPE_FAIL(
        scope, at,
        "a texture cannot hold %s: an element is 1, 2 or 4 of float, half or an integer of up to 32 bits",
        element->name);
  Format format = layout.lanes.items->format;
  if (sampling & SAMPLING_LINEAR && (format == FORMAT_I32 || format == FORMAT_U32))
    return SCOPE_FAIL(scope, at,
                      "32-bit integers cannot be filtered; leave out `linear`, or use a buffer of float");
  if (sampling & SAMPLING_LINEAR && sampling & SAMPLING_POINT)
    return SCOPE_FAIL(scope, at, "a texture is `point` or `linear`, not both");
  return !(sampling & SAMPLING_WRAP) || sampling & SAMPLING_NORMALIZED ||
         SCOPE_FAIL(scope, at, "`wrap` needs `normalized`: with other coordinates CUDA clamps instead");
}

Value texture_evaluate(Scope *scope, const Expression *call) {
  const Value failed = {VALUE_FAILED};
  const Expression *name = call->operands.count > 1 ? call->operands.items[1] : call;
  const Symbol *symbol = name->kind == EXPRESSION_NAME ? scope_find(scope, name->at) : NULL;
  if (!symbol || symbol->kind != SYMBOL_BUFFER) {
    script_error(scope->task, scope->script, name->span.first,
                 "a texture is over a whole buffer that is declared above, as in `texture(image, linear)`");
    return failed;
  }
  Sampling sampling = SAMPLING_TEXTURE;
  for (size_t i = 2; i < call->operands.count; i++)
    if (!read_option(scope, call->operands.items[i], &sampling)) return failed;
  if (!value_is_known(symbol->value)) return symbol->value;
  if (!check_texture(scope, name->at, symbol->value, sampling)) return failed;
  return value_texture(scope->task->arena, symbol->value.buffer, sampling);
}

// How a kernel's code reads textures.
typedef struct {
  bool fetches, samples, samples_1d;
} Reading;

static Reading reading_of(PtxLines lines) {
  Reading reading = {0};
  FOR_EACH (line, lines) {
    if (!str_starts(line->opcode, "tex.") && !str_starts(line->opcode, "tld4.")) continue;
    bool is_1d = strstr(line->opcode, ".1d."), fetches = is_1d && str_ends(line->opcode, ".s32");
    reading.fetches |= fetches, reading.samples |= !fetches, reading.samples_1d |= is_1d && !fetches;
  }
  return reading;
}

static bool add_texture(Task *task, const Script *script, Plan *plan, const BufferAddress *address) {
  if (execution_texture(&plan->execution, address) >= 0) return true;
  const PlanBuffer *buffer = &plan->problem.buffers.items[address->buffer];
  const BufferShape *shape = &buffer->shape;
  bool is_fetched = address->sampling & SAMPLING_FETCHED;
  uint64_t width = is_fetched ? shape->count : shape->extents[shape->rank - 1], height = shape->count / width;
  if (is_fetched
          ? width > MOST_FETCHED
          : width > MOST_WIDTH || height > MOST_HEIGHT || width * shape->element_bytes > MOST_PITCH_BYTES)
    return SCRIPT_FAIL(task, script, buffer->at,
                       "`%s` is too large for a texture, which has up to %d rows of %d elements and %d "
                       "bytes, or %d elements for tex1Dfetch",
                       buffer->name, MOST_HEIGHT, MOST_WIDTH, MOST_PITCH_BYTES, MOST_FETCHED);
  LIST_PUSH(task->arena, &plan->execution.textures,
            {address->buffer, address->sampling, buffer->layout.lanes.items->format,
             (unsigned)buffer->layout.lanes.count, (uint32_t)width, (uint32_t)height});
  return true;
}

// In a kernel that reads textures both ways, those for tex1Dfetch are the 1-D ones with no options.
static bool plan_launch_textures(Task *task, const Script *script, Plan *plan, PlanLaunch *launch,
                                 Reading reading) {
  bool has_sampled = false;
  FOR_EACH (address, launch->addresses) {
    if (!address->sampling) continue;
    bool is_plain =
        address->sampling == SAMPLING_TEXTURE && plan->problem.buffers.items[address->buffer].shape.rank == 1;
    if (reading.fetches && (is_plain || !reading.samples)) address->sampling |= SAMPLING_FETCHED;
    has_sampled |= !(address->sampling & SAMPLING_FETCHED);
    if (!add_texture(task, script, plan, address)) return false;
  }
  return has_sampled || !reading.samples_1d ||
         SCRIPT_FAIL(task, script, launch->at,
                     "%s has both tex1Dfetch and tex1D, and no texture serves both; write `texture(x, "
                     "point)` for those that tex1D reads",
                     launch->kernel);
}

bool textures_plan(Task *task, const Script *script, const Source *source, Plan *plan) {
  PtxLines lines = {0};
  FOR_LAUNCHES (launch, &plan->execution) {
    bool has_texture = false;
    FOR_EACH (address, launch->addresses) has_texture |= address->sampling != 0;
    if (!has_texture) continue;
    if (!lines.count) lines = ptx_lines_read(task->arena, source, plan->execution.code.ptx);
    Reading reading = reading_of(ptx_lines_of_kernel(task->arena, lines, launch->symbol));
    if (!plan_launch_textures(task, script, plan, launch, reading)) return false;
  }
  return true;
}
