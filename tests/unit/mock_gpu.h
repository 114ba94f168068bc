// A server whose driver is tests/unit/mock/driver.c. `environment` is shell words, such as "MOCK_INIT=100".
#pragma once

#include "tests/support/client.h"

Client start_with_mock(const char *environment);
// The JSON report, or the error's text block.
json_t *call_with_mock(const char *environment, const char *tool, json_t *arguments);
