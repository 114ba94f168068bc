#include "engine/arch/arch.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

// From the CUDA Programming Guide's table of compute capabilities.
static const Architecture architectures[] = {
    {60, "Pascal", 2048, 32, 64, 48, 0, 56, 0, 64, 32, 0},
    {61, "Pascal", 2048, 32, 96, 48, 0, 30, 0, 128, 4, 0},
    {70, "Volta", 2048, 32, 96, 96, 0, 80, 128, 64, 32, 1024},
    {75, "Turing", 1024, 16, 64, 64, 0, 72, 96, 64, 2, 1024},
    {80, "Ampere", 2048, 32, 164, 163, 1, 108, 192, 64, 32, 2048},
    {86, "Ampere", 1536, 16, 100, 99, 1, 84, 128, 128, 2, 1024},
    {87, "Ampere", 1536, 16, 164, 163, 1, 16, 192, 128, 2, 2048},
    {89, "Ada", 1536, 24, 100, 99, 1, 142, 128, 128, 2, 1024},
    {90, "Hopper", 2048, 32, 228, 227, 1, 132, 256, 128, 64, 4096},
    {100, "Blackwell", 2048, 32, 228, 227, 1, 148, 256, 128, 64, 8192},
    {103, "Blackwell", 2048, 32, 228, 227, 1, 160, 256, 128, 2, 8192},
    {110, "Blackwell", 1536, 24, 228, 227, 1, 20, 256, 128, 2, 8192},
    {120, "Blackwell", 1536, 24, 100, 99, 1, 188, 128, 128, 2, 1024},
    {121, "Blackwell", 1536, 24, 100, 99, 1, 48, 128, 128, 2, 1024},
};

// Shell patterns for the start of a squeezed name. No further digit may follow, since an A10 is not an A100.
static const struct {
  int capability;
  const char *models;
} products[] = {
    {60, "p100"},
    {70, "v100"},
    {75, "t4 rtx20[5-8]0 turing"},
    {80, "a100 a800 a30 ampere"},
    {86, "a2 a10 a16 a40 a[1-6][05]00 rtxa[1-6][05]00 rtx30[5-9]0"},
    {89, "l4 l20 l40 rtx40[5-9]0 rtx[1-6]???ada ada"},
    {90, "h20 h100 h200 h800 gh200 hopper"},
    {100, "b100 b200 gb200 blackwell"},
    {103, "b300 gb300"},
    {120, "rtx50[5-9]0 rtxpro[1-6][05]00"},
    {121, "gb10"},
};

const Architecture *arch_of(int capability) {
  size_t row = COUNT_OF(architectures) - 1;
  while (row > 0 && architectures[row].capability > capability) row--;
  return &architectures[row];
}

int arch_carveout_kib(const Architecture *arch, uint64_t bytes) {
  static const int steps[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
  for (const int *step = steps; arch->l1_kib && step < steps + COUNT_OF(steps) && *step < arch->sm_shared_kib;
       step++)
    if ((uint64_t)*step << 10 >= bytes && (arch->capability != 75 || *step >= 32)) return *step;
  return arch->sm_shared_kib;
}

static const char *skip_prefixes(const char *text, const char *const *prefixes) {
  for (; *prefixes; prefixes++)
    if (str_starts(text, *prefixes)) text += strlen(*prefixes);
  return text;
}

// Letters and digits in lower case. A gap between two numbers stays, as in "a100 80gb", but not a point.
static const char *squeezed(Arena *arena, const char *name) {
  Text text = {arena};
  for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
    bool parts_numbers = text.size && *at != '.' && isdigit(at[-1]) && isdigit(at[1]);
    if (isalnum(*at) || parts_numbers) text_repeat(&text, isalnum(*at) ? (char)tolower(*at) : ' ', 1);
  }
  return text_string(&text);
}

static const char *bare_name(Arena *arena, const char *name) {
  return skip_prefixes(squeezed(arena, name),
                       (const char *const[]){"nvidia", "geforce", "tesla", "sm", "compute", NULL});
}

bool product_is_among(Arena *arena, const char *name, const char *models) {
  Strings patterns = str_split(arena, models, ' ');
  name = bare_name(arena, name);
  FOR_EACH (pattern, patterns)
    if (!fnmatch(*pattern, name, 0) || !fnmatch(str_printf(arena, "%s[!0-9]*", *pattern), name, 0))
      return true;
  return false;
}

static int capability_of_product(Arena *arena, const char *name) {
  for (size_t i = 0; i < COUNT_OF(products); i++)
    if (product_is_among(arena, name, products[i].models)) return products[i].capability;
  return 0;
}

bool target_parse(Task *task, const char *text, Target *target, bool *is_product) {
  const char *name = bare_name(task->arena, text);
  char *suffix;
  long capability = strtol(name, &suffix, 10);
  *is_product = false;
  if (capability >= 10 && capability < 1000 && (!*suffix || str_is_in(suffix, "a f"))) {
    *target = (Target){(int)capability, *suffix};
    return true;
  }
  *target = (Target){capability_of_product(task->arena, text)};
  if (target->capability) return *is_product = true;
  return FAIL(
      task,
      "target \"%s\" is not known; send an architecture such as sm_80, sm_90a or sm_100, or a product "
      "such as A100, H100, B200 or RTX 4090",
      text);
}

const char *target_name(Arena *arena, Target target) {
  return str_printf(arena, "sm_%d%.1s", target.capability, &target.suffix);
}

static int first_toolkit_for(Target target) {
  if (target.capability == 110) return 13000;
  if (target.suffix == 'f' || target.capability == 103 || target.capability == 121) return 12090;
  if (target.capability >= 100) return 12080;
  return target.suffix ? 12000 : 0;
}

const char *target_toolkit_problem(Arena *arena, Target target, int version) {
  const char *name = target_name(arena, target);
  int first = first_toolkit_for(target), first_without = target.capability < 50 ? 12000 : 13000;
  if (version && version < first)
    return str_printf(arena, "%s needs CUDA %d.%d or later; install that, and point CUDA_MCP_TOOLKIT at it",
                      name, first / 1000, first % 1000 / 10);
  if (version >= first_without && target.capability < 75)
    return str_printf(arena,
                      "CUDA %d dropped %s; send a later `target`, or point CUDA_MCP_TOOLKIT at a "
                      "toolkit of CUDA %d.x",
                      first_without / 1000, name, first_without / 1000 - 1);
  return NULL;
}

Target target_within_toolkit(Target target, int version) {
  if (!version || version >= first_toolkit_for(target)) return target;
  return target.capability > 100 ? target_within_toolkit((Target){100}, version) : (Target){90};
}

bool target_runs_on(Target target, int gpu_capability) {
  if (target.suffix == 'a') return gpu_capability == target.capability;
  return gpu_capability / 10 == target.capability / 10 && gpu_capability >= target.capability;
}
