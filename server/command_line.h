// Each tool as a subcommand, with options that come from its schema.
#pragma once

#include "tools/catalogue.h"

enum { EXIT_PASS, EXIT_FAIL, EXIT_OTHER };

// Takes "gpu-list", "gpu_list" and "cuda_gpu_list" alike. NULL if there is none.
const Tool *command_named(const char *word);
// Returns the exit status.
int command_run(const Tool *tool, Strings words, const ToolDefaults *defaults);
void command_print_usage(FILE *stream);
