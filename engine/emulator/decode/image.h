// Decodes a kernel and the functions that it may call.
#pragma once

#include "engine/emulator/module.h"

// It lives in the module's arena. What cannot be decoded becomes a fault for whoever reaches it.
const Image *image_decode(Module *module, const PtxFunction *kernel, const Observer *observer);
