#include "engine/launch/draft.h"

#include "engine/compiler/kernels.h"
#include "engine/compiler/lookup.h"
#include "engine/launch/parameters.h"

#include <ctype.h>

typedef struct {
  Arena *arena;
  const Source *source;
  const Declaration *kernel;
  const char *instance; // Its name, with any template arguments.
  Span body;
  Strings taken;   // Names.
  Strings sizes;   // The integers that look like extents,
  Strings pitches; // and those that look like the length of a row.
  Text scalars, buffers;
  const char *count, *output;
} Draft;

// What the indices of integer buffers stay below is not known until the sizes are.
#define FIRST_SIZE "\1"

static Span body_of(const Declaration *kernel) {
  const Token *open = kernel->whole.end;
  while (open->kind != TOKEN_END && !token_is_in(open, "{ ;")) open++;
  return (Span){open, token_is(open, "{") ? token_closing(open) : open};
}

static const Declaration *choose_kernel(Arena *arena, const Source *source, const char *name) {
  if (name) return kernel_declaration(arena, source, name);
  FOR_EACH (each, source->outline.declarations)
    if (declares_kernel(each)) return each;
  return NULL;
}

// Whether the name, without case and underscores, holds one of the space-separated `parts`.
static bool sounds_like(Arena *arena, const char *name, const char *parts) {
  Text plain = {arena};
  for (; *name; name++) text_repeat(&plain, (char)tolower((unsigned char)*name), *name != '_');
  Strings words = str_split(arena, parts, ' ');
  FOR_EACH (word, words)
    if (strstr(text_string(&plain), *word)) return true;
  return false;
}

static const char *template_value(Arena *arena, const Parameter *parameter) {
  if (parameter_is_type(parameter)) return "float";
  if (span_find(parameter->declarator, "bool")) return "false";
  const char *name = parameter->name ? token_text(arena, parameter->name) : "";
  if (sounds_like(arena, name, "unroll vec item per radius")) return "4";
  return sounds_like(arena, name, "thread") ? "256" : "32";
}

static const char *instance_name(const Draft *draft, const char *asked) {
  const Declaration *kernel = draft->kernel;
  const char *name = str_printf(draft->arena, "%s%s", kernel->scope, kernel->name);
  if (asked && (strchr(asked, '<') || source_is_ptx(draft->source))) return asked;
  if (kernel->kind == DECLARED_KERNEL) return name;
  Text arguments = {draft->arena};
  Parameters parameters = parameters_split(draft->arena, kernel->template_parameters);
  FOR_EACH (parameter, parameters)
    if (!parameter_has_default(parameter))
      text_item(&arguments, ", ", "%s", template_value(draft->arena, parameter));
  FOR_EACH (instance, draft->source->instances)
    if (arguments.size && str_starts(*instance, name) && (*instance)[strlen(name)] == '<') return *instance;
  return str_printf(draft->arena, "%s<%s>", name, text_string(&arguments));
}

static const char *fresh_name(Draft *draft, const char *wish) {
  const char *name = wish;
  for (int i = 2; strings_find(draft->taken, name) >= 0; i++)
    name = str_printf(draft->arena, "%s%d", wish, i);
  LIST_PUSH(draft->arena, &draft->taken, name);
  return name;
}

// ---- Arguments

typedef struct {
  bool is_assigned, is_added_to, is_read;
} Use;

static Use use_of(const Draft *draft, const char *name) {
  Use use = {0};
  for (const Token *token = draft->body.first; token < draft->body.end; token++) {
    if (!token_is(token, name)) continue;
    const Token *end = token + 1, *call = token - 2 - token_is(token - 1, "&");
    while (end < draft->body.end && token_is_in(end, "[ ."))
      end = (token_is(end, "[") ? token_closing(end) : end + 1) + 1;
    if (token_is(end, "=") && (end > token + 1 || token_is(token - 1, "*")))
      use.is_assigned = true;
    else if (call > draft->body.first && str_starts(call->start, "atomic"))
      use.is_added_to = true;
    else
      use.is_read = true;
  }
  return use;
}

static const char *buffer_for(Draft *draft, const char *wish, const Type *pointed) {
  const Type *element = type_innermost(pointed, &(size_t){0});
  Layout layout;
  // A struct that is only pointed to has a name and nothing more.
  bool is_plain = element->kind != TYPE_POINTER &&
                  (!element->bytes || type_layout(draft->arena, element, UINT16_MAX, &layout));
  if (!is_plain && element->kind != TYPE_VOID) return "nullptr";
  const char *name = fresh_name(draft, wish);
  Use use = use_of(draft, wish);
  bool is_index = is_plain && element->kind == TYPE_NUMBER && !format_is_float(element->format) &&
                  element->bytes >= sizeof(int);
  const char *contents = use.is_added_to                   ? " = 0"
                         : use.is_assigned && !use.is_read ? ""
                         : is_index                        ? " = random(0, " FIRST_SIZE ")"
                                                           : " = random()";
  if ((use.is_assigned || use.is_added_to) && !draft->output) draft->output = name;
  text_printf(&draft->buffers, "%s %s[%s]%s%s;\n",
              is_plain ? type_spelling(draft->arena, &draft->source->outline, element) : "float", name,
              draft->count, pointed->name + strcspn(pointed->name, "["), contents);
  return name;
}

static const char *number_for(Draft *draft, const char *wish, const Type *type) {
  Arena *arena = draft->arena;
  const char *name = fresh_name(draft, wish), *value = NULL;
  if (format_is_float(type->format))
    value = sounds_like(arena, name, "eps") ? "1e-5" : "1";
  else if (type->format == FORMAT_BOOL)
    value = "false";
  else if (sounds_like(arena, name, "offset start begin shift pad seed flag mode"))
    value = "0";
  else if (type->bytes == 1 ||
           sounds_like(arena, name, "stride step iter round dilation repeat radius value incx incy"))
    value = "1";
  if (value)
    text_printf(&draft->scalars, "%s %s = %s;\n", type->name, name, value);
  else if (str_is_in(name, "ld lda ldb ldc ldd") || sounds_like(arena, name, "pitch"))
    LIST_PUSH(arena, &draft->pitches, name);
  else
    LIST_PUSH(arena, &draft->sizes, name);
  return name;
}

static const char *argument_for(Draft *draft, const char *name, const Type *type) {
  if (type->kind == TYPE_POINTER) return buffer_for(draft, name, type->element);
  if (type->kind == TYPE_NUMBER) return number_for(draft, name, type);
  Text members = {draft->arena};
  FOR_EACH (field, type->fields)
    text_item(&members, ", ", "%s",
              type_builtin(draft->arena, type->name) ? "1" : argument_for(draft, field->name, field->type));
  return str_printf(draft->arena, "{%s}", text_string(&members));
}

static const char *handle_for(Draft *draft, const char *wish, bool is_texture) {
  const char *name = fresh_name(draft, wish);
  text_printf(&draft->buffers, "float %s[256]%s = random();\n", name,
              is_texture && !span_find(draft->body, "tex2D") ? "" : "[256]");
  return str_printf(draft->arena, is_texture ? "texture(%s)" : "tensor_map(%s, box(32, 32))", name);
}

static const char *arguments_for(Draft *draft, const Type *function) {
  Arena *arena = draft->arena;
  bool is_ptx = source_is_ptx(draft->source);
  Parameters parameters = is_ptx ? (Parameters){0} : parameters_split(arena, draft->kernel->parameters);
  Text all = {arena};
  for (size_t i = 0; i < function->fields.count; i++) {
    Parameter parameter = parameters.count == function->fields.count ? parameters.items[i] : (Parameter){0};
    const Type *type = function->fields.items[i].type;
    if (parameter_has_default(&parameter) && type->kind != TYPE_POINTER) break;
    const char *name = parameter.name ? token_text(arena, parameter.name) : str_printf(arena, "p%zu", i);
    // PTX does not tell an address from a number.
    if (is_ptx && type->kind == TYPE_NUMBER && type->bytes == sizeof(Bits) && !format_is_float(type->format))
      type = type_pointer_to(arena, type_of_format(FORMAT_F32));
    if (is_ptx && type->kind == TYPE_NUMBER) type = type_of_format(type->format);
    const Token *handle = span_find(parameter.declarator, "cudaTextureObject_t CUtensorMap");
    text_item(&all, ", ", "%s%s", handle && type->kind == TYPE_POINTER ? "&" : "",
              handle ? handle_for(draft, name, !token_is(handle, "CUtensorMap"))
                     : argument_for(draft, name, type));
  }
  return text_string(&all);
}

// ---- The launch's shape

// The first use of such as blockIdx.y, or NULL.
static const Token *coordinate(const Draft *draft, const char *names, const char *axis) {
  for (const Token *token = draft->body.first; token < draft->body.end; token++)
    if (token_is_in(token, names) && token_is(token + 1, ".") && token_is(token + 2, axis)) return token;
  return NULL;
}

static bool is_multiplied(const Token *first, const Token *end) {
  return token_is(first - 1, "*") || token_is(end, "*");
}

// One number or one name, as the script can know it; else NULL.
static const char *constant_at(const Draft *draft, const Token *token) {
  Arena *arena = draft->arena;
  if (!token_is_in(token + 1, "] ) , ; + = >")) return NULL;
  Parameters parameters = parameters_split(arena, draft->kernel->template_parameters);
  const char *open = strchr(draft->instance, '<');
  Tokens tokens = lex(arena, open ? open : "<>", 1, 1).tokens;
  Parameters values = parameters_split(arena, (Span){tokens.items + 1, LIST_LAST(tokens) - 1});
  for (size_t i = 0; i < parameters.count; i++)
    if (parameters.items[i].name && tokens_equal(parameters.items[i].name, token))
      return span_text(arena, i < values.count ? values.items[i].declarator : parameters.items[i].fallback);
  const char *text = token_text(arena, token);
  const Declaration *declaration = outline_find(&draft->source->outline, text);
  return token->kind == TOKEN_NUMBER || (declaration && declaration->kind <= DECLARED_ENUMERATOR) ? text
                                                                                                  : NULL;
}

// A kernel's first shared array of that rank usually has an element for each thread.
static const char *shared_extent(const Draft *draft, bool is_square) {
  const Token *token = span_find(draft->body, "__shared__");
  const Token *open = token ? span_find((Span){token, draft->body.end}, "[ ;") : NULL;
  if (!open || !token_is(open, "[") || token_is(token_closing(open) + 1, "[") != is_square) return NULL;
  bool is_per_warp = !is_square && token_is_in(open + 1, "32 16 8 4 2 1 WARP_SIZE");
  return is_per_warp ? NULL : constant_at(draft, open + 1);
}

// The TILE of `blockIdx.x * TILE`; or NULL.
static const char *tile_along(const Draft *draft, const char *axis) {
  const Token *index = coordinate(draft, "blockIdx", axis);
  return index && token_is(index + 3, "*") ? constant_at(draft, index + 4) : NULL;
}

// The 8 of `for (r = 0; r < 32; r += 8) tile[threadIdx.y + r]`, in which a block covers a tile in strips.
static const char *block_rows(const Draft *draft, const char *side) {
  const Token *update = span_find(draft->body, "+=");
  const char *step = update ? constant_at(draft, update + 1) : NULL;
  for (const Token *token = draft->body.first; step && token + 4 < draft->body.end; token++)
    if (token_is(token, "threadIdx") && token_is(token + 2, "y") && token_is(token + 3, "+") &&
        tokens_equal(token + 4, update - 1))
      return step;
  return side;
}

static const char *block_side(const Draft *draft, bool is_square) {
  const Token *bounds = span_find(draft->kernel->whole, "__launch_bounds__");
  const char *side = bounds && !is_square ? constant_at(draft, bounds + 2) : NULL;
  Parameters parameters = parameters_split(draft->arena, draft->kernel->template_parameters);
  FOR_EACH (each, parameters)
    if (!side && !is_square && each->name &&
        sounds_like(draft->arena, token_text(draft->arena, each->name), "threads blockdim"))
      side = constant_at(draft, each->name);
  if (!side && is_square) side = tile_along(draft, "x");
  if (!side) side = shared_extent(draft, is_square);
  return side ? side : is_square ? "16" : "256";
}

static const char *blocks_along(const Draft *draft, const char *axis, const char *size, const char *side) {
  const Token *index = coordinate(draft, "blockIdx", axis);
  if (!index || !size) return "1";
  bool picks_row =
      token_is(index + 3, "*") && strings_find(draft->sizes, token_text(draft->arena, index + 4)) >= 0;
  bool is_one_each = (picks_row || !is_multiplied(index, index + 3)) && !coordinate(draft, "threadIdx", "y");
  const char *tile = tile_along(draft, axis);
  return is_one_each ? size : str_printf(draft->arena, "ceil_div(%s, %s)", size, tile ? tile : side);
}

static const char *shape_for(const Draft *draft) {
  Arena *arena = draft->arena;
  bool is_square = coordinate(draft, "threadIdx", "y");
  const char *side = block_side(draft, is_square), *size = draft->sizes.count ? *draft->sizes.items : NULL;
  const char *grid = source_is_ptx(draft->source) && size ? str_printf(arena, "ceil_div(%s, %s)", size, side)
                                                          : blocks_along(draft, "x", size, side);
  if (coordinate(draft, "blockIdx", "y"))
    grid = str_printf(arena, "dim3(%s, %s)", grid,
                      blocks_along(draft, "y", draft->sizes.count > 1 ? draft->sizes.items[1] : size, side));
  Text shape = {arena};
  text_printf(&shape, "%s, %s", grid,
              is_square ? str_printf(arena, "dim3(%s, %s)", side, block_rows(draft, side)) : side);
  bool is_cooperative = span_find(draft->body, "this_grid"), has_dynamic = span_find(draft->body, "extern");
  if (has_dynamic || is_cooperative) text_add(&shape, has_dynamic ? ", 16384" : ", 0");
  if (is_cooperative) text_add(&shape, ", cooperative");
  return shape.data;
}

// ---- The whole

// The sizes, and a count of elements that is enough however they are combined.
static const char *declare_sizes(const Draft *draft) {
  static const int values[] = {0, 1024, 256, 64, 32, 16, 8};
  Strings factors = {0};
  FOR_EACH (size, draft->sizes) LIST_PUSH(draft->arena, &factors, *size);
  bool is_square = draft->pitches.count || coordinate(draft, "blockIdx threadIdx", "y");
  for (const Token *token = draft->body.first; factors.count == 1 && token < draft->body.end; token++)
    is_square |= token_is(token, *factors.items) && is_multiplied(token, token + 1);
  if (factors.count == 1 && is_square) LIST_PUSH(draft->arena, &factors, *factors.items);
  Text text = {draft->arena};
  FOR_EACH (size, draft->sizes)
    text_printf(&text, "%s%s = %d", text.size ? ", " : "int ", *size,
                factors.count < COUNT_OF(values) ? values[factors.count] : 2);
  FOR_EACH (pitch, draft->pitches)
    text_printf(&text, "%s%s = %s", text.size ? ", " : "int ", *pitch,
                factors.count ? *factors.items : "256");
  if (text.size) text_add(&text, ";\n");
  bool has_channels = false; // As in x[3 * i + 2].
  FOR_TOKENS (token, draft->body)
    has_channels |=
        token_is_in(token, "2 3 4") && (is_multiplied(token, token + 1) || token_is(token - 1, "="));
  if (factors.count && has_channels) LIST_PUSH(draft->arena, &factors, "4");
  if (draft->buffers.size)
    text_printf(&text, "int %s = %s;%s\n", draft->count,
                factors.count ? str_join(draft->arena, factors, " * ") : "1 << 20",
                factors.count == 1 ? ""
                                   : " // Meant to be enough for any buffer; give each its own extents.");
  return text_string(&text);
}

// NULL if the compiler does not take the kernel by its name, or as that overload.
static bool find_type(Task *task, const Draft *draft, Target target, const Type **function) {
  Text types = {draft->arena};
  Parameters parameters = source_is_ptx(draft->source)
                              ? (Parameters){0}
                              : parameters_split(draft->arena, draft->kernel->parameters);
  FOR_EACH (parameter, parameters)
    text_item(&types, ", ", "%s", span_text(draft->arena, parameter->declarator));
  const char *spellings[] = {draft->instance, str_printf(draft->arena, "*static_cast<void (*)(%s)>(&%s)",
                                                         text_string(&types), draft->instance)};
  bool is_broken = false;
  for (size_t i = 0; i < COUNT_OF(spellings) && !*function && !is_broken; i++) {
    Lookups lookups = {0};
    const Lookup *lookup = lookups_ask(draft->arena, &lookups, LOOKUP_KERNEL, spellings[i]);
    if (!lookups_answer(task, &lookups, draft->source, target, &is_broken)) return false;
    if (lookup->answered && !lookup->error && lookup->type->kind == TYPE_FUNCTION) *function = lookup->type;
  }
  return true;
}

bool draft_script(Task *task, const Source *source, Target target, const char *kernel, const char **script) {
  Arena *arena = task->arena;
  Draft draft = {arena, source, choose_kernel(arena, source, kernel), .scalars = {arena}, .buffers = {arena}};
  const Type *function = NULL;
  *script = NULL;
  if (!draft.kernel) return true;
  draft.instance = instance_name(&draft, kernel);
  if (!find_type(task, &draft, target, &function)) return false;
  if (!function) return true;
  if (!source_is_ptx(source)) draft.body = body_of(draft.kernel);
  draft.count = fresh_name(&draft, "elements");
  const char *arguments = arguments_for(&draft, function);
  Strings pieces = str_split(arena, text_string(&draft.buffers), *FIRST_SIZE);
  *script = str_printf(arena, "%s%s%s%s<<<%s>>>(%s);\n// expect %s[i] = ...;\n", declare_sizes(&draft),
                       text_string(&draft.scalars),
                       str_join(arena, pieces, draft.sizes.count ? *draft.sizes.items : "100"),
                       draft.instance, shape_for(&draft), arguments, draft.output ? draft.output : "result");
  return true;
}
