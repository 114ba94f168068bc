// The Makefile gives this file its instruction set.
#define VECTOR_UNIT vector_avx512
#define VECTOR_UNIT_NAME "avx512"
#include "engine/emulator/vector/unit.h"
