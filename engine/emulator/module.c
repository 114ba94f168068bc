#include "engine/emulator/module.h"

#include "engine/emulator/decode/image.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>

Address module_address(const Module *module, const PtxSymbol *symbol) {
  if (symbol->kind == PTX_FUNCTION) return window_start(WINDOW_CODE) + symbol->index;
  return module->variables[symbol->index] ? module->variables[symbol->index]->start : 0;
}

static bool allocate_variables(Task *task, Module *module) {
  FOR_EACH (each, module->ptx.symbols) {
    const PtxSymbol *symbol = *each;
    if ((symbol->space != SPACE_GLOBAL && symbol->space != SPACE_CONSTANT) || symbol->is_extern) continue;
    Allocation *variable = memory_allocate(
        task, symbol->bytes, symbol->space == SPACE_GLOBAL ? MEMORY_VARIABLE : MEMORY_CONSTANT, WINDOW_NULL);
    if (!(module->variables[symbol->index] = variable)) return false;
    char *plain = cplus_demangle(symbol->name, DMGL_PARAMS);
    snprintf(variable->name, sizeof variable->name, "%s", plain ? plain : symbol->name);
    free(plain);
    variable->symbol = symbol->name;
    if (symbol->initial.size) memcpy(variable->host, symbol->initial.data, symbol->initial.size);
  }
  return true;
}

static void relocate(const Module *module, const PtxSymbol *variable) {
  FOR_EACH (relocation, variable->relocations) {
    const PtxSymbol *target = ptx_find(&module->ptx, variable->scope, relocation->name, NULL);
    Address address =
        ((target ? module_address(module, target) : 0) + relocation->addend) >> relocation->shift;
    memcpy(module->variables[variable->index]->host + relocation->at, &address, relocation->bytes);
  }
}

bool module_load(Task *task, const char *ptx, Module **loaded) {
  Module *module = calloc(1, sizeof *module);
  if (!module) abort();
  bool ok = ptx_parse(task, &module->arena, ptx, &module->ptx);
  module->variables = NEW_ARRAY(&module->arena, Allocation *, module->ptx.symbols.count);
  if (!ok || !allocate_variables(task, module)) return module_unload(module), false;
  FOR_EACH (symbol, module->ptx.symbols)
    if (module->variables[(*symbol)->index]) relocate(module, *symbol);
  *loaded = module;
  return true;
}

void module_unload(Module *module) {
  for (size_t i = 0; i < module->ptx.symbols.count; i++) memory_release(module->variables[i]);
  ptx_free(&module->ptx);
  arena_free(&module->arena);
  free(module);
}

const Image *module_kernel(Module *module, const char *symbol, const Observer *observer) {
  const PtxSymbol *kernel = ptx_find(&module->ptx, NULL, symbol, NULL);
  if (!kernel || !kernel->function || !kernel->function->is_kernel || !kernel->function->has_body)
    return NULL;
  FOR_EACH (image, module->images)
    if ((*image)->by_symbol[kernel->index] == *(*image)->functions.items &&
        (*image)->has_shadows == !!observer)
      return *image;
  LIST_PUSH(&module->arena, &module->images, image_decode(module, kernel->function, observer));
  return *LIST_LAST(module->images);
}
