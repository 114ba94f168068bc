#include "engine/arch/arch.h"

#include <ctype.h>
#include <stdlib.h>

// From the CUDA Programming Guide's table of compute capabilities.
static const Architecture architectures[] = {
    {60, "Pascal", 2048, 32, 64, 48, 0},       {61, "Pascal", 2048, 32, 96, 48, 0},
    {70, "Volta", 2048, 32, 96, 96, 0},        {75, "Turing", 1024, 16, 64, 64, 0},
    {80, "Ampere", 2048, 32, 164, 163, 1},     {86, "Ampere", 1536, 16, 100, 99, 1},
    {87, "Ampere", 1536, 16, 164, 163, 1},     {89, "Ada", 1536, 24, 100, 99, 1},
    {90, "Hopper", 2048, 32, 228, 227, 1},     {100, "Blackwell", 2048, 32, 228, 227, 1},
    {103, "Blackwell", 2048, 32, 228, 227, 1}, {110, "Blackwell", 1536, 24, 228, 227, 1},
    {120, "Blackwell", 1536, 24, 100, 99, 1},  {121, "Blackwell", 1536, 24, 100, 99, 1},
};

// Matched against the start of a squeezed name, so a longer name stands before its own prefix.
static const struct {
  const char *prefix;
  int capability;
} products[] = {
    {"p100", 60},       {"v100", 70},       {"t4", 75},         {"rtx20", 75},   {"a100", 80},
    {"a800", 80},       {"a30", 80},        {"a10", 86},        {"a40", 86},     {"rtxa", 86},
    {"a6000", 86},      {"rtx30", 86},      {"l4", 89},         {"l20", 89},     {"rtx40", 89},
    {"rtx6000ada", 89}, {"rtx5000ada", 89}, {"h100", 90},       {"h20", 90},     {"h800", 90},
    {"gh200", 90},      {"b100", 100},      {"b200", 100},      {"gb200", 100},  {"b300", 103},
    {"gb300", 103},     {"rtx505", 120},    {"rtx506", 120},    {"rtx507", 120}, {"rtx508", 120},
    {"rtx509", 120},    {"rtxpro", 120},    {"gb10", 121},      {"turing", 75},  {"ampere", 80},
    {"ada", 89},        {"hopper", 90},     {"blackwell", 100},
};

const Architecture *arch_of(int capability) {
  size_t row = COUNT_OF(architectures) - 1;
  while (row > 0 && architectures[row].capability > capability) row--;
  return &architectures[row];
}

static const char *skip_prefixes(const char *text, const char *const *prefixes) {
  for (; *prefixes; prefixes++)
    if (str_starts(text, *prefixes)) text += strlen(*prefixes);
  return text;
}

bool target_parse(Task *task, const char *text, Target *target, bool *is_product) {
  Text squeezed = {task->arena};
  for (const char *at = text; *at; at++)
    if (isalnum((unsigned char)*at)) text_repeat(&squeezed, (char)tolower((unsigned char)*at), 1);
  const char *name = skip_prefixes(
      text_string(&squeezed), (const char *const[]){"nvidia", "geforce", "tesla", "sm", "compute", NULL});
  char *suffix;
  long capability = strtol(name, &suffix, 10);
  *is_product = false;
  if (capability >= 10 && capability < 1000 && (!*suffix || str_is_in(suffix, "a f"))) {
    *target = (Target){(int)capability, *suffix};
    return true;
  }
  for (size_t i = 0; i < COUNT_OF(products); i++) {
    if (!str_starts(name, products[i].prefix)) continue;
    *target = (Target){products[i].capability, 0};
    *is_product = true;
    return true;
  }
  return FAIL(
      task,
      "target \"%s\" is not known; send an architecture such as sm_80, sm_90a or sm_100, or a product "
      "such as A100, H100, B200 or RTX 4090",
      text);
}

const char *target_name(Arena *arena, Target target) {
  return str_printf(arena, "sm_%d%.1s", target.capability, &target.suffix);
}

bool target_runs_on(Target target, int gpu_capability) {
  if (target.suffix == 'a') return gpu_capability == target.capability;
  return gpu_capability / 10 == target.capability / 10 && gpu_capability >= target.capability;
}
