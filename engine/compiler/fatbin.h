// Packs code for several GPUs into one file that the driver loads.
#pragma once

#include "engine/arch/arch.h"

typedef struct {
  Target target;
  bool is_ptx;
  Bytes code;
} FatbinImage;

typedef LIST(FatbinImage) FatbinImages;

bool fatbin_pack(Task *task, FatbinImages images, Bytes *fatbin);
