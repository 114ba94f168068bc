// For any processor.
#define VECTOR_UNIT vector_portable
#define VECTOR_UNIT_NAME "portable"
#include "engine/emulator/vector/unit.h"
