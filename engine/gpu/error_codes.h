// The error codes of the installed toolkit, from its headers and its runtime library.
#pragma once

#include "engine/workers/job.h"

// The runtime and the driver give one number one meaning.
typedef enum { FAMILY_RUNTIME, FAMILY_DRIVER, FAMILY_CUBLAS, FAMILY_NVRTC, FAMILY_COUNT } ErrorFamily;

typedef struct {
  ErrorFamily family;
  int number;
  const char *name;
  const char *description; // What cudaGetErrorString says, or "".
  const char *comment;     // The header's, or "".
} ErrorCode;

typedef LIST(ErrorCode) ErrorCodes;

// Nothing to ErrorCodes, by family. It is for a GPU worker, since the runtime library loads the driver.
extern const Job error_codes_job;

// The family whose errors have names that start as `word` does, or FAMILY_COUNT.
ErrorFamily error_family_of(const char *word);
