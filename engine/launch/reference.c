#include "engine/launch/reference.h"

#include "engine/base/hash.h"
#include "engine/compiler/diagnostics.h"
#include "engine/launch/updates.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

// The body of one pass of a parallel loop, in which `continue` works.
#define PASS "{ do { %s } while (false); }"

static Arena *arena_of(const Reference *reference) { return reference->scope->task->arena; }

Reference reference_begin(Scope *scope, Problem *problem, bool is_candidates) {
  Arena *arena = scope->task->arena;
  return (Reference){.scope = scope,
                     .problem = problem,
                     .types.declarations = {arena},
                     .kernels = {arena},
                     .is_candidates = is_candidates};
}

static DeviceCode begin_kernel(Reference *reference, Axes axes) {
  Arena *arena = arena_of(reference);
  DeviceCode code = {reference->scope,   reference->problem,      &reference->types,
                     &reference->slices, .declarations = {arena}, .cleanup = {arena}};
  FOR_EACH (axis, axes)
    if (axis->name) LIST_PUSH(arena, &code.bound, axis->name);
  return code;
}

// Runs `body` once for each point of the axes, with cuda_mcp_element as the point's row-major position.
static PlanStep finish_kernel(Reference *reference, DeviceCode *code, Axes axes, const Token *at,
                              const char *body) {
  Arena *arena = arena_of(reference);
  uint64_t points = 1;
  FOR_EACH (axis, axes) points *= axis->name ? axis->extent : 1;
  const char *symbol = str_printf(arena, "script_%zu", reference->kernels.size);
  const char *index_type = points <= INT32_MAX ? "int" : "long long";
  Text *text = &reference->kernels;
  text_printf(text, "#line 1 \"/cuda-mcp/%s\"\n", symbol);
  text_printf(text, "extern \"C\" __global__ void %s(CUDA_MCP_IN_PLACE ReferenceArguments cuda_mcp_in) {\n%s",
              symbol, text_string(&code->declarations));
  text_printf(text,
              "  for (unsigned %s cuda_mcp_point : cuda_mcp::Points<unsigned %s>{%" PRIu64 "}) {\n"
              "    Bits cuda_mcp_element = 0;\n",
              index_type, index_type, points);
  uint64_t stride = points;
  FOR_EACH (axis, axes) {
    if (axis->name)
      text_printf(text, "    const %s %s = cuda_mcp_point / %" PRIu64 " %% %" PRIu64 ";\n", index_type,
                  axis->name, stride /= axis->extent, axis->extent);
    text_printf(text, "    cuda_mcp_element = cuda_mcp_element * %" PRIu64 " + %s;\n", axis->extent,
                axis->name ? axis->name : str_printf(arena, "%" PRIu64, axis->position));
  }
  text_printf(text, "    %s\n  }\n}\n%s", body, text_string(&code->cleanup));
  return (PlanStep){.symbol = symbol, .threads = points, .is_candidates = reference->is_candidates, .at = at};
}

static void add_step(Reference *reference, PlanStep step, int pass) {
  step.pass = pass;
  LIST_PUSH(arena_of(reference), &reference->problem->steps, step);
}

static const PlanBuffer *planned(const Reference *reference, Value buffer) {
  return &reference->problem->buffers.items[buffer.buffer];
}

static const char *element_of(Reference *reference, Value buffer) {
  return reference_element(&reference->types, buffer_element(buffer));
}

// The first three are i, j and k, where the script has not taken those names.
static Axes whole_buffer(Reference *reference, Value buffer) {
  static const char *const names[] = {"i", "j", "k"};
  Arena *arena = arena_of(reference);
  const BufferShape *shape = &planned(reference, buffer)->shape;
  Axes axes = {0};
  for (size_t i = 0; i < shape->rank; i++) {
    bool is_named = i < COUNT_OF(names) && !scope_find(reference->scope, &(Token){names[i], 1});
    LIST_PUSH(arena, &axes,
              {is_named ? names[i] : str_printf(arena, "cuda_mcp_index%zu", i), shape->extents[i]});
  }
  return axes;
}

Spans list_items(Arena *arena, Span braces) {
  return span_split(arena, (Span){braces.first + 1, braces.end - 1}, false);
}

// Writes a case for each item of a list that initialises `array`, whose first element is at `start`.
static bool add_list_cases(DeviceCode *code, Span list, const Type *array, uint64_t start, Text *cases) {
  size_t total;
  type_innermost(array, &total);
  uint64_t row = total / array->count, position = 0;
  Spans items = list_items(cases->arena, list);
  FOR_EACH (item, items) {
    bool is_row = token_is(item->first, "{") && array->element->kind == TYPE_ARRAY;
    if (is_row) position = roundup(position, row);
    if (position >= total)
      return SCOPE_FAIL(code->scope, item->first, "this list is too long for %s", array->name);
    if (is_row) {
      if (!add_list_cases(code, *item, array->element, start + position, cases)) return false;
      position += row;
      continue;
    }
    const char *value = device_code_translate(code, *item);
    if (!value) return false;
    text_printf(cases, "case %" PRIu64 ": return %s;\n", start + position++, value);
  }
  return true;
}

static const char *contents_function(DeviceCode *code, Span contents, Value buffer, const char *element) {
  Arena *arena = code->declarations.arena;
  if (token_is(contents.first, "{") && code->problem->buffers.items[buffer.buffer].is_scalar) {
    const char *members = device_code_translate(code, contents);
    return members ? str_printf(arena, "-> %s::Wide { return %s; }", element, members) : NULL;
  }
  if (!token_is(contents.first, "{")) {
    const char *value = device_code_translate(code, contents);
    return value ? str_printf(arena, "{ return %s; }", value) : NULL;
  }
  Text cases = {arena};
  if (!add_list_cases(code, contents, buffer.type->element, 0, &cases)) return NULL;
  return str_printf(arena, "-> %s::Wide { switch (cuda_mcp_element) {\n%s} return {}; }", element,
                    text_string(&cases));
}

typedef struct {
  const char *uniform, *normal;
} Generators;

// A buffer may be called `normal`, and then hides the function.
static const char *bind_generator(DeviceCode *code, const char *name) {
  if (scope_find(code->scope, &(Token){name, (int)strlen(name)})) return "";
  LIST_PUSH(code->declarations.arena, &code->bound, name);
  return name;
}

static Generators bind_generators(DeviceCode *code) {
  return (Generators){bind_generator(code, "random"), bind_generator(code, "normal")};
}

bool reference_add_contents(Reference *reference, const Statement *statement, Value buffer) {
  Arena *arena = arena_of(reference);
  Axes axes = whole_buffer(reference, buffer);
  DeviceCode code = begin_kernel(reference, axes);
  Generators generators = bind_generators(&code);
  const char *element = element_of(reference, buffer);
  const char *function = contents_function(&code, statement->buffer.contents, buffer, element);
  if (!function) return false;
  const char *body = str_printf(arena,
                                "cuda_mcp::fill<%s>(cuda_mcp_in.initial[%d] + cuda_mcp_element * %s::bytes,\n"
                                "      cuda_mcp::Random(cuda_mcp_in.seed, %" PRIu64
                                "ull, cuda_mcp_element), [&](auto %s, auto %s) %s);",
                                element, buffer.buffer, element,
                                XXH64(statement->at->start, (size_t)statement->at->length, 0),
                                generators.uniform, generators.normal, function);
  add_step(reference, finish_kernel(reference, &code, axes, statement->at, body), 0);
  return true;
}

static const char *check_argument(Reference *reference, int check) {
  int buffer = reference->problem->checks.items[check].buffer;
  return str_printf(arena_of(reference),
                    "{cuda_mcp_in.wanted[%d], cuda_mcp_in.scratch[%d], cuda_mcp_in.initial[%d], %s, "
                    "cuda_mcp_in.is_partial}",
                    check, check, buffer,
                    reference->problem->buffers.items[buffer].has_contents ? "true" : "false");
}

static PlanStep working_for(const Expectation *expectation, PlanStep step) {
  step.first_check = (size_t)expectation->first_check, step.check_count = expectation->buffers.count;
  return step;
}

static bool add_direct(Reference *reference, const Expectation *expectation) {
  Arena *arena = arena_of(reference);
  const ExpectStatement *expect = &expectation->statement->expect;
  DeviceCode code = begin_kernel(reference, expectation->axes);
  const char *value = device_code_translate(&code, expect->code);
  if (!value) return false;
  const char *element = element_of(reference, *expectation->buffers.items),
             *member = span_text(arena, expect->member);
  const char *body = str_printf(arena,
                                "%s::Wide cuda_mcp_wide{};\n"
                                "    cuda_mcp_wide%s = [&]() -> decltype(cuda_mcp_wide%s) { %s %s; }();\n"
                                "    cuda_mcp::want<%s>(%s, cuda_mcp_element, cuda_mcp_wide, %zu, %zu);",
                                element, member, member, expect->form == EXPECT_EXPRESSION ? "return" : "",
                                value, element, check_argument(reference, expectation->first_check),
                                expectation->first_lane, expectation->lane_count);
  PlanStep step = finish_kernel(reference, &code, expectation->axes, expectation->statement->at, body);
  step.kind = STEP_ELEMENTS;
  add_step(reference, working_for(expectation, step), 0);
  return true;
}

static PlanStep add_scratch_kernel(Reference *reference, const Expectation *expectation, size_t index,
                                   const char *function) {
  Value buffer = expectation->buffers.items[index];
  Axes axes = whole_buffer(reference, buffer);
  DeviceCode code = begin_kernel(reference, axes);
  const char *body = str_printf(
      arena_of(reference), "cuda_mcp::%s<%s>(%s, cuda_mcp_element, cuda_mcp_in.pass);", function,
      element_of(reference, buffer), check_argument(reference, expectation->first_check + (int)index));
  return finish_kernel(reference, &code, axes, expectation->statement->at, body);
}

static bool needs_second_pass(const PlanBuffer *buffer) {
  FOR_EACH (lane, buffer->layout.lanes)
    if (!format_is_float(lane->format) && !buffer->has_contents) return true;
  return false;
}

static bool add_assigning(Reference *reference, const Expectation *expectation) {
  Arena *arena = arena_of(reference);
  DeviceCode code = begin_kernel(reference, expectation->axes);
  LIST(PlanStep) steps = {0};
  int passes = 1;
  for (size_t i = 0; i < expectation->buffers.count; i++) {
    Value buffer = expectation->buffers.items[i];
    device_code_bind_buffer(&code, planned(reference, buffer)->name, buffer, COPY_SCRATCH,
                            expectation->first_check + (int)i);
    LIST_PUSH(arena, &steps, add_scratch_kernel(reference, expectation, i, "before_assigning"));
    if (needs_second_pass(planned(reference, buffer))) passes = 2;
  }
  if (!updates_find_shared(reference->scope, reference->problem, expectation, &code.atomic)) return false;
  const char *statements = device_code_translate(&code, expectation->statement->expect.code);
  if (!statements) return false;
  const char *body = str_printf(arena, "[&]() -> void " PASS "();", statements);
  LIST_PUSH(arena, &steps,
            finish_kernel(reference, &code, expectation->axes, expectation->statement->at, body));
  LIST_LAST(steps)->kind = strstr(statements, "atomic") ? STEP_UPDATES : STEP_ASSIGNS;
  for (size_t i = 0; i < expectation->buffers.count; i++)
    LIST_PUSH(arena, &steps, add_scratch_kernel(reference, expectation, i, "after_assigning"));
  for (int pass = 0; pass < passes; pass++)
    FOR_EACH (step, steps) add_step(reference, working_for(expectation, *step), pass);
  return true;
}

bool reference_add_expectation(Reference *reference, const Expectation *expectation) {
  bool assigns = expectation->statement->expect.form == EXPECT_ASSIGNMENTS;
  return assigns ? add_assigning(reference, expectation) : add_direct(reference, expectation);
}

static void add_staging(Reference *reference, const Expectation *setup, const char *function,
                        BufferSet staged) {
  FOR_EACH (buffer, setup->buffers) {
    Axes axes = whole_buffer(reference, *buffer);
    DeviceCode code = begin_kernel(reference, axes);
    const char *body =
        str_printf(arena_of(reference),
                   "cuda_mcp::%s<%s>(cuda_mcp_in.staged[%d], cuda_mcp_in.initial[%d], cuda_mcp_element);",
                   function, element_of(reference, *buffer), buffer->buffer, buffer->buffer);
    PlanStep step = finish_kernel(reference, &code, axes, setup->statement->at, body);
    step.staged = staged;
    add_step(reference, step, 0);
  }
}

static BufferSet bind_buffers(Reference *reference, DeviceCode *code, const Expectation *expectation,
                              BufferCopy copy) {
  BufferSet buffers = 0;
  FOR_EACH (buffer, expectation->buffers) {
    device_code_bind_buffer(code, planned(reference, *buffer)->name, *buffer, copy, buffer->buffer);
    buffers |= 1ULL << buffer->buffer;
  }
  return buffers;
}

bool reference_add_setup(Reference *reference, const Expectation *setup) {
  DeviceCode code = begin_kernel(reference, setup->axes);
  BufferSet staged = bind_buffers(reference, &code, setup, COPY_STAGED);
  Generators generators = bind_generators(&code);
  if (!updates_find_shared(reference->scope, reference->problem, setup, &code.atomic)) return false;
  const char *statements = device_code_translate(&code, setup->statement->expect.code);
  if (!statements) return false;
  const char *body =
      str_printf(arena_of(reference),
                 "cuda_mcp::Random cuda_mcp_random(cuda_mcp_in.seed, %zu, cuda_mcp_element);\n"
                 "    [&](cuda_mcp::Drawn %s, cuda_mcp::Normal %s) -> void " PASS
                 "({{cuda_mcp_random}}, {cuda_mcp_random});",
                 reference->problem->steps.count, generators.uniform, generators.normal, statements);
  add_staging(reference, setup, "stage", staged);
  PlanStep step = finish_kernel(reference, &code, setup->axes, setup->statement->at, body);
  step.staged = staged;
  add_step(reference, step, 0);
  add_staging(reference, setup, "unstage", staged);
  return true;
}

bool reference_add_property(Reference *reference, const Expectation *property) {
  Arena *arena = arena_of(reference);
  Span written = property->statement->expect.code;
  DeviceCode code = begin_kernel(reference, property->axes);
  code.is_verify = true;
  BufferSet buffers = bind_buffers(reference, &code, property, COPY_FINAL);
  const char *statements = device_code_translate(&code, written);
  if (!statements) return false;
  PlanStep step = finish_kernel(reference, &code, property->axes, property->statement->at,
                                str_printf(arena, "[&]() -> void " PASS "();", statements));
  LIST_PUSH(arena, &reference->problem->properties, {step, buffers, property->axes, written});
  return true;
}

bool reference_ask_ahead(Reference *reference, Span span) {
  DeviceCode code = begin_kernel(reference, (Axes){0});
  FOR_EACH (symbol, reference->scope->symbols)
    LIST_PUSH(arena_of(reference), &code.bound, token_text(arena_of(reference), symbol->name));
  device_code_translate(&code, span);
  task_take_failure(reference->scope->task); // It will fail again, with its indices bound, if it is real.
  return true;
}

Unit reference_unit(const Reference *reference, Target target, bool is_ptx_enough) {
  Arena *arena = arena_of(reference);
  Unit unit = {0};
  LIST_PUSH(arena, &unit.files,
            {"/cuda-mcp/reference.cu",
             str_printf(arena, "#include \"kernels/engine/reference.cuh\"\nnamespace script {\n%s%s}\n",
                        text_string(&reference->types.declarations), text_string(&reference->kernels))});
  unit_add_embedded(arena, &unit, "kernels/engine/");
  unit_add_embedded(arena, &unit, "kernels/standins/");
  LIST_PUSH(arena, &unit.options,
            str_printf(arena, "-arch=%s_%d", is_ptx_enough ? "compute" : "sm", target.capability));
  LIST_PUSH(arena, &unit.options, "-std=c++17");
  LIST_PUSH(arena, &unit.options, "-default-device");
  // A missing return, or a variable used before it is set, would make the reference itself wrong.
  LIST_PUSH(arena, &unit.options, "-diag-error=940,549,117");
  LIST_PUSH(arena, &unit.options, "-diag-suppress=2361,2362,2363,2364"); // Narrowing in braces, as in {i, 2}.
  return unit;
}

static const char *advice_for(const Reference *reference, const char *message, const Token *at) {
  Arena *arena = arena_of(reference);
  const char *name = token_text(arena, at);
  if (strstr(message, "cuda_mcp::View<") || strstr(message, "pointer-to-object type") ||
      strstr(message, "must be an lvalue"))
    return "a buffer is not a pointer here: it takes one index for each of its dimensions, as in `x[i][j]`";
  if (strstr(message, "cuda_mcp::Uniform<")) return "write random() or random(low, high)";
  if (strstr(message, "cuda_mcp::Normal")) return "write normal() or normal(mean, deviation)";
  if (strstr(message, "modifiable lvalue"))
    return "only the buffers that a reference names after `expect`, or those in a setup, can be assigned";
  if (!strstr(message, "is undefined")) return message;
  if (str_is_in(name, "random normal"))
    return str_printf(arena, "%s() makes contents; an expect must compute from them", name);
  if (str_equal(name, "initial"))
    return "only a verify has initial(x); here `x` itself means the first contents";
  if (str_equal(name, "load")) return "load(\"x.npy\") must be the whole of a buffer's contents";
  static const struct {
    const char *names, *advice;
  } habits[] = {
      {"rand randint uniform drand48", "write random() or random(low, high)"},
      {"randn gaussian", "write normal() or normal(mean, deviation)"},
      {"zeros ones full fill", "write the value itself, as in `float x[n] = 0;`"},
      {"arange iota linspace", "write an expression of the index, as in `float x[n] = i;`"},
      {"sum mean dot matmul", "write the loop, as in `expect y[i] { double s = 0; for (int t = 0; t < n; "
                              "t++) s += x[i][t]; return s; }`"},
  };
  for (size_t i = 0; i < COUNT_OF(habits); i++)
    if (str_is_in(name, habits[i].names) && token_is(at + 1, "(")) return habits[i].advice;
  if (token_is(at + 1, "("))
    return str_printf(arena,
                      "`%s` is not a <cmath> function; the source's functions cannot be called here, so that "
                      "the reference stays independent of the kernel",
                      name);
  if (token_is(at + 1, "["))
    return str_printf(
        arena, "`%s` is not a buffer that is declared above; the source's arrays cannot be read here", name);
  return str_printf(arena, "`%s` is declared neither in the script nor in the source", name);
}

void reference_report_error(const Reference *reference, const Build *build) {
  Scope *scope = reference->scope;
  const Diagnostic *error = diagnostics_read_errors(arena_of(reference), build).items;
  FOR_EACH (place, error->places) {
    size_t slice = str_starts(place->path, SLICE_PREFIX)
                       ? strtoul(place->path + strlen(SLICE_PREFIX), NULL, 10)
                       : SIZE_MAX;
    if (slice >= reference->slices.count) continue;
    Span span = reference->slices.items[slice];
    const Token *at = span.first + MIN(place->line - 1, span.end - span.first);
    return script_error(scope->task, scope->script, at, "%s", advice_for(reference, error->message, at));
  }
  FOR_EACH (step, reference->problem->steps)
    FOR_EACH (place, error->places)
      if (step->symbol && step->is_candidates == reference->is_candidates &&
          str_ends(place->path, step->symbol))
        return script_error(scope->task, scope->script, step->at, "%s",
                            advice_for(reference, error->message, step->at));
  task_record_failure(scope->task, FAILURE_REQUEST, "the script's contents and expects do not compile: %s",
                      error->message);
}
