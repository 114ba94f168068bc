// Counts what a launch's requests would cost a GPU, and how often each line runs. A large launch has a sample
// of its blocks counted, which take turns, while the rest run as usual.
#pragma once

#include "engine/device/machine.h"
#include "engine/emulator/access.h"

typedef struct Launch Launch;

void counter_begin(const Counting *wanted);
Tallies counter_end(Arena *into);

// NULL unless counting has begun.
GroupCounter *counter_start_launch(const Launch *launch, const Call *call);
// Any thread may ask.
bool counter_wants_block(const GroupCounter *counter, const Block *block);
void counter_end_block(Block *block);

// These are for a warp that has a counter. Lanes whose addresses are bad are left to fault.
void counter_note_access(Warp *warp, const Access *access);
void counter_note_fetch(Warp *warp, const Access *access); // From a texture.
// Its active lanes are at the last operation of a basic block.
void counter_note_pass(Warp *warp, const Op *last);
