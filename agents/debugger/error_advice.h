// What the CUDA errors that people often meet mean, and what to do about them.
#pragma once

#include "agents/report.h"

typedef struct {
  const char *name; // The runtime's, or a library's.
  Rule rule;
  const char *meaning, *fix;
  bool is_fault; // A running kernel caused it, so it is reported late and stays with the process.
} ErrorAdvice;

extern const ErrorAdvice error_advice[];
extern const size_t error_advice_count;

// NULL for one that is not common.
const ErrorAdvice *error_advice_for(const char *name);
