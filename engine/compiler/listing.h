// A kernel's PTX or SASS, with the line of the user's source that each row came from.
#pragma once

#include "engine/compiler/source.h"

typedef struct {
  const char *text;
  Location location;
  bool is_instruction; // Else a label, a declaration, or the rest of an instruction.
} ListingRow;

typedef LIST(ListingRow) ListingRows;

// Both include the functions that the kernel calls.
ListingRows listing_of_ptx(Arena *arena, const Source *source, const Build *build, const char *symbol);
bool listing_of_sass(Task *task, const Source *source, const Build *build, const char *symbol,
                     ListingRows *rows);
