// The event loop, and where its clients come from.
#pragma once

#include "tools/catalogue.h"

// Serves standard input and output until the input ends; or, given `address` (a socket's path or a port),
// listens there until a signal. Returns the exit status.
int serve(const ToolDefaults *defaults, const char *address);
