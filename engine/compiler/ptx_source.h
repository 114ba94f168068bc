// What the server needs to know of PTX that a user sends. The text may be anything, since the assembler has
// yet to see it.
#pragma once

#include "engine/compiler/ptx_lines.h"
#include "engine/compiler/types.h"

// Whether it opens with a directive, as no C++ does.
bool text_is_ptx(const char *text);
// Declares each .entry, by its symbol.
void ptx_outline(Arena *arena, Tokens tokens, Outline *outline);
// Zeroed if it names none.
Target ptx_target(Task *task, const Source *source);
bool ptx_is_for_debugging(const Source *source);
// The text with another .target, by which the emulator knows what it stands for. Lines stay as they are.
const char *ptx_retargeted(Arena *arena, const char *text, const char *target);

// A function whose parameters are named as PTX spells their types: ".u64" is a number, and ".b8[24]" an
// array.
const Type *ptx_kernel_type(Arena *arena, const Declaration *entry);
// ".u64 y, .f32 scale"
const char *ptx_parameters_text(Arena *arena, const Declaration *entry);
PtxLines ptx_own_lines(Arena *arena, const Source *source);
