#include "engine/compiler/lookup.h"

#include "engine/compiler/compile.h"
#include "engine/compiler/cubin.h"
#include "engine/compiler/debug_types.h"
#include "engine/compiler/diagnostics.h"
#include "engine/compiler/kernels.h"
#include "engine/compiler/ptx_source.h"

#include <stdlib.h>

static const char PROBE[] = "cuda_mcp_probe_", QUESTIONS[] = "/cuda-mcp/questions";

const Lookup *lookups_ask(Arena *arena, Lookups *lookups, LookupKind kind, const char *text) {
  FOR_EACH (lookup, lookups->all)
    if ((*lookup)->kind == kind && str_equal((*lookup)->text, text)) return *lookup;
  Lookup *lookup = arena_copy(arena, &(Lookup){.kind = kind, .text = text}, sizeof *lookup);
  LIST_PUSH(arena, &lookups->all, lookup);
  return lookup;
}

bool lookups_pending(const Lookups *lookups) {
  FOR_EACH (lookup, lookups->all)
    if (!(*lookup)->answered) return true;
  return false;
}

// The compiler describes a struct only if some variable holds one, hence cuda_mcp_held.
static const char PREAMBLE[] =
    "#include \"kernels/standins/c_limits.h\"\n"
    "#define CUDA_MCP_QUOTE(...) #__VA_ARGS__\n"
    "#define CUDA_MCP_EXPAND(...) CUDA_MCP_QUOTE(__VA_ARGS__)\n"
    "template <class... T_> union cuda_mcp_held { char none_; };\n"
    "template <class T_, class... R_> union cuda_mcp_held<T_, R_...> { char none_; T_ one_; "
    "cuda_mcp_held<R_...> rest_; };\n"
    "template <class T_> struct cuda_mcp_type { T_ *answer_; cuda_mcp_held<T_> held_; };\n"
    "template <class F_> struct cuda_mcp_kernel { F_ answer_; };\n"
    "template <class... A_> struct cuda_mcp_kernel<void (*)(A_...)> { void (*answer_)(A_...); "
    "cuda_mcp_held<A_...> held_; };\n";

static void add_probe(Text *text, const Lookup *lookup, const char *name) {
  switch (lookup->kind) {
  case LOOKUP_VALUE: return text_printf(text, "auto %s = (%s)", name, lookup->text);
  case LOOKUP_TYPE: return text_printf(text, "cuda_mcp_type<%s> %s = {}", lookup->text, name);
  case LOOKUP_KERNEL: return text_printf(text, "cuda_mcp_kernel<decltype(&%s)> %s = {}", lookup->text, name);
  case LOOKUP_MACRO: return text_printf(text, "char %s[] = CUDA_MCP_EXPAND(%s)", name, lookup->text);
  }
}

// Question i is on line i + 1 of QUESTIONS.
static const char *questions_text(Arena *arena, const Lookups *lookups) {
  Text text = {arena};
  text_add(&text, PREAMBLE);
  for (size_t i = 0; i < lookups->all.count; i++) {
    if (lookups->all.items[i]->answered) continue;
    text_printf(&text, "#line %zu \"%s\"\n__device__ ", i + 1, QUESTIONS);
    add_probe(&text, lookups->all.items[i], str_printf(arena, "%s%zu", PROBE, i));
    text_add(&text, ";\n");
  }
  return text_string(&text);
}

static bool compile_questions(Task *task, const Lookups *lookups, const Source *source, Target target,
                              Rendering rendering, Build *build) {
  Arena *arena = task->arena;
  Unit unit = source_unit(arena, source, target, rendering);
  unit.files.items->text = str_printf(arena, "%s%s", unit.files.items->text, questions_text(arena, lookups));
  unit_make_debug(arena, &unit);
  return compile_now(task, &unit, build);
}

// False if some error belongs to no question.
static bool blame_questions(Arena *arena, Lookups *lookups, const Build *build) {
  Diagnostics errors = diagnostics_read_errors(arena, build);
  bool blamed = false;
  FOR_EACH (error, errors) {
    Lookup *lookup = NULL;
    FOR_EACH (place, error->places)
      if (str_equal(place->path, QUESTIONS) && place->line >= 1 && (size_t)place->line <= lookups->all.count)
        lookup = lookups->all.items[place->line - 1];
    if (!lookup) return false;
    if (!lookup->answered) lookup->error = error->message;
    blamed = lookup->answered = true;
  }
  return blamed;
}

static void read_answers(Arena *arena, Lookups *lookups, const Build *build) {
  Elf *elf = cubin_open(arena, build->cubin);
  TypedVariables variables = debug_types_read(arena, elf, PROBE);
  FOR_EACH (variable, variables) {
    size_t index = strtoul(variable->name + strlen(PROBE), NULL, 10);
    if (index >= lookups->all.count) continue;
    Lookup *lookup = lookups->all.items[index];
    bool is_wrapped =
        (lookup->kind == LOOKUP_TYPE || lookup->kind == LOOKUP_KERNEL) && variable->type->fields.count;
    lookup->type = is_wrapped ? variable->type->fields.items->type->element : variable->type;
    lookup->answered = lookup->type && cubin_variable(arena, elf, variable->name, &lookup->value);
  }
  elf_end(elf);
  FOR_EACH (lookup, lookups->all) {
    if (!(*lookup)->answered) (*lookup)->error = "the compiler did not describe it";
    (*lookup)->answered = true;
  }
}

// Returns whether there was such a question.
static bool answer_from_ptx(Arena *arena, Lookups *lookups, const Source *source) {
  bool has_answered = false;
  FOR_EACH (each, lookups->all) {
    Lookup *lookup = *each;
    if (lookup->answered || lookup->kind != LOOKUP_KERNEL) continue;
    const Declaration *entry = kernel_declaration(arena, source, lookup->text);
    if (entry) lookup->type = ptx_kernel_type(arena, entry);
    if (!entry) lookup->error = PTX_NAMING_ADVICE;
    has_answered = lookup->answered = true;
  }
  return has_answered;
}

bool lookups_answer(Task *task, Lookups *lookups, const Source *source, Target target,
                    bool *source_is_broken) {
  *source_is_broken = false;
  if (source_is_ptx(source) && answer_from_ptx(task->arena, lookups, source)) return true;
  // Macros can hide braces from the outline, in which case the skeleton is broken and the source is not.
  const Rendering renderings[] = {RENDER_SKELETON, RENDER_WHOLE};
  for (size_t i = 0; i < COUNT_OF(renderings); i++) {
    Build build;
    if (!compile_questions(task, lookups, source, target, renderings[i], &build)) return false;
    if (build.ok) read_answers(task->arena, lookups, &build);
    if (build.ok || blame_questions(task->arena, lookups, &build)) return true;
  }
  return *source_is_broken = true;
}
