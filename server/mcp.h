// The Model Context Protocol: what each message means.
#pragma once

#include "server/connection.h"

void mcp_receive(Connection *connection, const char *line, size_t size);
// Answers a line that was not read.
void mcp_refuse(Connection *connection, const char *reason);
