// Reads what compute-sanitizer prints, as its releases since CUDA 11 spell it.
#pragma once

#include "engine/base/text.h"

typedef struct {
  const char *function, *path; // Each is "" if the log does not say.
  int line;
  bool has_offset;
  uint64_t offset; // Into the machine code of the function that this one was inlined in.
} SanitizerFrame;

// One side of a race, or the only place of any other record.
typedef struct {
  const char *action;          // In a race, "write" or "read".
  const char *thread;          // "thread (1,0,0) in block (0,0,0)", or NULL.
  uint64_t hazards;            // Between the record's first site and this one.
  LIST(SanitizerFrame) frames; // Innermost first.
} SanitizerSite;

typedef struct {
  const char *headline; // Without "Error: " or "Warning: ". For a race, without its place.
  bool is_warning;
  LIST(SanitizerSite) sites;
  Strings details;  // Its other lines, apart from the host's backtrace.
  uint64_t address; // That was accessed, or 0.
} SanitizerRecord;

typedef struct {
  LIST(SanitizerRecord) records; // With no sites, one is about the host or the tool itself.
  bool has_banner, has_summary;
  uint64_t errors; // As the summaries count them.
  bool is_cut;     // It says that it left records out.
} SanitizerLog;

// Lines that are not the tool's are passed over.
SanitizerLog sanitizer_log_read(Arena *arena, const char *text);
