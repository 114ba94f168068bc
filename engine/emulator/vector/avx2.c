// The Makefile gives this file its instruction set.
#define VECTOR_UNIT vector_avx2
#define VECTOR_UNIT_NAME "avx2"
#include "engine/emulator/vector/unit.h"
