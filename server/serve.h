// The event loop, and where its clients come from.
#pragma once

#include "tools/catalogue.h"

// Returns once the input has ended and all its requests have been answered.
void serve_stdio(const ToolDefaults *defaults);
// Listens on a socket's path or a port until a signal ends the process. If it cannot, it says why and is
// false.
bool serve_address(const ToolDefaults *defaults, const char *address);
