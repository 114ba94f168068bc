#include "engine/arch/models.h"

// The makers' peak figures. Of each capability the usual product comes last, and a variant before the name
// that it extends.
static const struct {
  const char *patterns;
  GpuModel model;
} models[] = {
    {"p100", {"P100", 60, 56, 1480, 720, 4}},
    {"v100", {"V100", 70, 80, 1530, 900, 6}},
    {"t4", {"T4", 75, 40, 1590, 320, 4}},
    {"a100*40gb", {"A100 40 GB", 80, 108, 1410, 1555, 40}},
    {"a100", {"A100", 80, 108, 1410, 2039, 40}},
    {"a6000 rtxa6000", {"RTX A6000", 86, 84, 1800, 768, 6}},
    {"rtx3090", {"RTX 3090", 86, 82, 1695, 936, 6}},
    {"l4", {"L4", 89, 58, 2040, 300, 48}},
    {"l40", {"L40S", 89, 142, 2520, 864, 96}},
    {"rtx6000ada", {"RTX 6000 Ada", 89, 142, 2505, 960, 96}},
    {"rtx4090", {"RTX 4090", 89, 128, 2520, 1008, 72}},
    {"h200", {"H200", 90, 132, 1980, 4800, 50}},
    {"h100*pcie", {"H100 PCIe", 90, 114, 1755, 2000, 50}},
    {"h100", {"H100", 90, 132, 1980, 3350, 50}},
    {"b200", {"B200", 100, 148, 1965, 7672, 126}},
    {"rtxpro6000", {"RTX PRO 6000", 120, 188, 2617, 1792, 128}},
    {"rtx5090", {"RTX 5090", 120, 170, 2407, 1792, 96}},
};

GpuModel gpu_model_for(Arena *arena, const char *target, int capability) {
  GpuModel model = models->model;
  for (size_t i = 0; i < COUNT_OF(models) && models[i].model.capability <= capability; i++) {
    model = models[i].model;
    if (target && model.capability == capability && product_is_among(arena, target, models[i].patterns))
      break;
  }
  if (model.capability == capability) return model;
  model.capability = capability, model.sms = arch_of(capability)->most_sms;
  model.name = str_printf(arena, "GPU of %d SMs with the %s's clock and memory", model.sms, model.name);
  return model;
}
