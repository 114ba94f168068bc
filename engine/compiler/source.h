// A user's source with the headers that it includes, read once and edited token by token.
#pragma once

#include "engine/arch/arch.h"
#include "engine/compiler/flags.h"
#include "engine/compiler/names.h"
#include "engine/compiler/unit.h"

enum { MOST_SOURCE_BYTES = 16 << 20 };

// The files that define what -D and `set` give have paths that start with this.
#define DEFINES_PATH "/cuda-mcp/flags"

typedef struct {
  const char *path;  // Absolute: the name that the compiler sees.
  const char *label; // The name that the user sees.
  const char *text;
  Lexed lexed;
  Items items;
  bool is_included, is_needed;
  bool is_fragment;          // It is included inside a declaration, so it has none of its own.
  bool *is_dropped;          // For each token: it is host code, or nothing needs it.
  bool *in_body;             // For each token; see outline_add_file.
  const char **replacements; // For each token: NULL keeps it, "" drops it.
} SourceFile;

typedef enum {
  INCLUDE_KEPT,
  INCLUDE_HOISTED, // Into the prelude.
  INCLUDE_DROPPED,
  INCLUDE_MISSING, // Dropped, though it is not known to be for the host.
} IncludeFate;

typedef struct {
  int file, target; // The one that has it, and the user's file that it names or -1.
  Span directive;
  const char *name;
  bool is_conditional; // Beyond an include guard.
  bool is_in_use;      // It stands inside a declaration that is kept.
  IncludeFate fate;
} Include;

typedef struct {
  LIST(SourceFile) files; // The main file, the -D flags written as a header, then the included files.
  LIST(Include) includes;
  Outline outline;
  Flags flags;
  const char *workspace;
  Tokens ptx;      // The main file's, if it is PTX. As C++ it is then empty, and its outline has its kernels.
  bool reads_disk; // An #include's name comes from a macro, so only the compiler can follow it.

  // Set by source_keep_device_code.
  Names names;
  Strings instances,
      other_instances; // Of template kernels, from its own launches: those to compile, and the rest.
  const char *prelude;
  bool has_host_code, launches_on_device;
  bool needs_nvcc; // It keeps the system's own headers, and gets no stand-ins.
} Source;

static inline bool source_is_ptx(const Source *source) { return source->ptx.count; }

// A line of the user's own. `file` is a label, or NULL where the place is not known.
typedef struct {
  const char *file;
  int line;
} Location;

// With both `path` and `text`, the text stands in for the file's.
bool source_load(Task *task, const char *workspace, const char *path, const char *text, Flags flags,
                 Source *source);
// Gives a macro, a file-level constant or a `using` alias another value. False if the source has no such
// thing.
bool source_set(Arena *arena, Source *source, const char *name, const char *value);
// Defines a macro that the source does not.
void source_define(Arena *arena, Source *source, const char *name, const char *value);
Strings source_settable_names(Arena *arena, const Source *source);

typedef struct {
  const char *text;      // C++ that will be compiled against the source.
  bool only_its_kernels; // Others need no machine code.
} Wanted;

// Takes out the host code, apart from the types and constants that `wanted` names. It comes
// after any `set`, and before the source is rendered.
void source_keep_device_code(Arena *arena, Source *source, Wanted wanted);

// Whether some string, as in inline assembly, holds `text`.
bool source_has_string(const Source *source, const char *text);
// The user's file that the compiler calls `path`, or NULL for the toolkit's and ours.
const SourceFile *source_file_at(const Source *source, const char *path);
// The same for a log from elsewhere, which may give only the file's name, or another machine's folders.
const SourceFile *source_file_like(const Source *source, const char *path);
Location source_location_of(const Source *source, const Declaration *declaration);
// Without the indentation; "" if there is no such line.
const char *source_line_text(Arena *arena, const Source *source, Location location);

typedef enum {
  RENDER_WHOLE, // Every token at its own line and column.
  // Only what types and constants can depend on, without positions. Edits to a kernel leave it the same.
  RENDER_SKELETON,
  // Whole, with a pointer to the type of each function's __shared__ variable, which NVRTC leaves out of its
  // debug information. Its name is the variable's, after SHARED_TYPE_PREFIX.
  RENDER_DEBUG,
} Rendering;

Unit source_unit(Arena *arena, const Source *source, Target target, Rendering rendering);
