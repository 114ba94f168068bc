#include "engine/compiler/kernels.h"

#include "engine/compiler/ptx_source.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <sys/param.h>

static const char *demangle(Arena *arena, const char *symbol, int options) {
  static const char unnamed[] = "(anonymous namespace)::";
  char *demangled = cplus_demangle_v3(symbol, DMGL_ANSI | DMGL_RET_DROP | options);
  if (!demangled) return symbol;
  Text text = {arena};
  for (const char *at = demangled; *at; at++) {
    while (str_starts(at, unnamed)) at += strlen(unnamed);
    text_add_bytes(&text, at, 1);
  }
  free(demangled);
  return text_string(&text);
}

const char *symbol_demangle(Arena *arena, const char *symbol) { return demangle(arena, symbol, 0); }

static bool declaration_matches(Arena *arena, const Declaration *declaration, const char *name) {
  const char *wanted = str_trim(arena, str_copy(arena, name, strcspn(name, "<")));
  return declares_kernel(declaration) &&
         str_ends(str_printf(arena, "::%s%s", declaration->scope, declaration->name),
                  str_printf(arena, "::%s", wanted + strspn(wanted, ":")));
}

const char PTX_NAMING_ADVICE[] = "give its symbol, or a C++ name that only it has";

static const char *without_spaces(Arena *arena, const char *text) {
  return str_join(arena, str_split(arena, text, ' '), "");
}

// Its scope and its template arguments may be left out.
static bool spells_symbol(Arena *arena, const char *name, const char *symbol) {
  const char *whole = without_spaces(arena, symbol_demangle(arena, symbol));
  if (!strchr(name, '<')) whole = str_copy(arena, whole, strcspn(whole, "<"));
  return str_ends(str_printf(arena, "::%s", whole), str_printf(arena, "::%s", without_spaces(arena, name)));
}

static const Declaration *entry_named(Arena *arena, const Source *source, const char *name) {
  const Declaration *only = NULL;
  size_t matches = 0;
  FOR_EACH (entry, source->outline.declarations) {
    if (!declares_kernel(entry)) continue;
    if (str_equal(entry->name, name)) return entry;
    if (spells_symbol(arena, name, entry->name)) only = entry, matches++;
  }
  return matches == 1 ? only : NULL;
}

const Declaration *kernel_declaration(Arena *arena, const Source *source, const char *name) {
  if (source_is_ptx(source)) return entry_named(arena, source, name);
  FOR_EACH (declaration, source->outline.declarations)
    if (declares_kernel(declaration) && declaration_matches(arena, declaration, name)) return declaration;
  return NULL;
}

const char *kernel_signature(Arena *arena, const Source *source, const Declaration *declaration,
                             const char *name) {
  if (source_is_ptx(source))
    return str_printf(arena, "%s(%s)", name, ptx_parameters_text(arena, declaration));
  return str_printf(arena, "%s(%s)", name, span_text(arena, declaration->parameters));
}

const char *kernel_refusal(Arena *arena, const Source *source, const char *name, const char *complaint) {
  const Declaration *declaration = kernel_declaration(arena, source, name);
  if (declaration && declaration->kind == DECLARED_TEMPLATE_KERNEL)
    return str_printf(
        arena,
        "`%s` is not an instance of the template; give every template argument, as in `%s%s<...>` "
        "(%s). It is declared as: %s",
        name, declaration->scope, declaration->name, complaint, span_text(arena, declaration->whole));
  Text kernels = {arena};
  FOR_EACH (other, source->outline.declarations) {
    if (!declares_kernel(other)) continue;
    text_item(&kernels, ", ", "%s%s", other->scope, other->name);
    if (symbol_demangle(arena, other->name) != other->name)
      text_printf(&kernels, " (%s)", symbol_demangle(arena, other->name));
  }
  return str_printf(arena, "`%s` is not one kernel of the source (%s); its kernels are: %s", name, complaint,
                    kernels.size ? kernels.data : "none");
}

// Of the overloads, specialisations and arms of an #if that share a name, the one nearest the code's own
// line.
static const Declaration *declaration_behind(Arena *arena, const Source *source, const Build *build,
                                             const Kernel *kernel) {
  if (source_is_ptx(source)) return entry_named(arena, source, kernel->symbol);
  const Declaration *best = NULL;
  Location own = {0};
  FOR_EACH (declaration, source->outline.declarations) {
    if (!declares_kernel(declaration) || !declaration_matches(arena, declaration, kernel->name)) continue;
    if (best && !own.file) own = ptx_kernel_location(arena, source, build->ptx, kernel->symbol);
    if (!best || (source_location_of(source, declaration).file == own.file &&
                  (source_location_of(source, best).file != own.file ||
                   abs(declaration->at->line - own.line) < abs(best->at->line - own.line))))
      best = declaration;
  }
  return best;
}

static bool has_rival_on_its_line(const Source *source, const Declaration *declaration) {
  FOR_EACH (other, source->outline.declarations)
    if (other != declaration && other->file == declaration->file &&
        other->at->line == declaration->at->line && str_equal(other->name, declaration->name))
      return true;
  return false;
}

static Kernel name_kernel(Arena *arena, const Source *source, const Build *build, const char *symbol) {
  Kernel kernel = {.symbol = symbol, .name = symbol_demangle(arena, symbol)};
  const Declaration *declaration = declaration_behind(arena, source, build, &kernel);
  if (declaration)
    kernel.location = source_location_of(source, declaration);
  else if (!source_is_ptx(source))
    kernel.location = ptx_kernel_location(arena, source, build->ptx, symbol); // A macro made it.
  // The declaration has the parameters' names, but only the symbol has an instance's types.
  bool is_plain =
      declaration && declaration->kind == DECLARED_KERNEL && !has_rival_on_its_line(source, declaration);
  kernel.signature = is_plain ? kernel_signature(arena, source, declaration, kernel.name)
                              : demangle(arena, symbol, DMGL_PARAMS);
  return kernel;
}

// The 32 of "Used 32 registers" when `unit` is " registers"; 0 if the line has no such figure.
static int figure(const char *line, const char *unit) {
  const char *at = strstr(line, unit);
  if (!at) return 0;
  while (at > line && isdigit((unsigned char)at[-1])) at--;
  return (int)strtol(at, NULL, 10);
}

static int in_source_order(const void *left, const void *right) {
  const Kernel *a = left, *b = right;
  return a->location.line != b->location.line ? a->location.line - b->location.line
                                              : strcmp(a->name, b->name);
}

Kernels kernels_read(Arena *arena, const Source *source, const Build *build) {
  static const char entry[] = "Compiling entry function '", properties[] = "Function properties for ";
  Kernels kernels = {0};
  Strings lines = str_split(arena, build->log, '\n');
  bool is_kernels_own = false; // The functions that a kernel calls follow it, with lines of their own.
  FOR_EACH (line, lines) {
    if (!str_starts(*line, "ptxas") && !str_ends(*line, " bytes spill loads")) continue;
    const char *at = strstr(*line, entry);
    if (at) {
      at += strlen(entry);
      LIST_PUSH(arena, &kernels, name_kernel(arena, source, build, str_copy(arena, at, strcspn(at, "'"))));
    }
    if (!kernels.count) continue;
    Kernel *kernel = LIST_LAST(kernels);
    if ((at = strstr(*line, properties))) is_kernels_own = str_equal(at + strlen(properties), kernel->symbol);
    if (is_kernels_own) kernel->stack_bytes += figure(*line, " bytes stack frame");
    // What a called function spills goes on its caller's stack.
    if (!kernel->stack_bytes && !is_kernels_own) continue;
    kernel->spill_store_bytes += figure(*line, " bytes spill stores");
    kernel->spill_load_bytes += figure(*line, " bytes spill loads");
    if (!strstr(*line, ": Used ")) continue;
    kernel->registers = figure(*line, " registers");
    kernel->barriers = figure(*line, " barriers");
    kernel->shared_bytes = figure(*line, " bytes smem");
    kernel->stack_bytes = MAX(kernel->stack_bytes, figure(*line, " bytes cumulative stack size"));
  }
  size_t kept = 0;
  FOR_EACH (kernel, kernels) // CUB adds one of its own, by which its host code learns the architecture.
    if (!str_starts(kernel->name, "cub::") || !strstr(kernel->name, "::EmptyKernel<"))
      kernels.items[kept++] = *kernel;
  kernels.count = kept;
  if (kernels.count) qsort(kernels.items, kernels.count, sizeof(Kernel), in_source_order);
  return kernels;
}

const Kernel *kernels_find(Kernels kernels, const char *symbol) {
  FOR_EACH (kernel, kernels)
    if (str_equal(kernel->symbol, symbol)) return kernel;
  return NULL;
}
