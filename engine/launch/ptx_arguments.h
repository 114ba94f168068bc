// Arguments for a kernel in PTX, whose parameters say little more than their sizes.
#pragma once

#include "engine/launch/evaluate.h"

// `parameter` is from ptx_kernel_type. A failed value has been reported through the task.
Value ptx_argument(Scope *scope, const Expression *argument, const Type *parameter);
