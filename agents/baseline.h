// A baseline: another source, whose script owns the problem that the subject must solve.
#pragma once

#include "agents/subject.h"

// Not yet loaded.
Subject *baseline_subject(const Subject *candidate);
void baseline_share_script(Arena *arena, const Program *giver, Program *taker);
// An error in the baseline's report fails the request, since it says nothing of the candidate. Otherwise
// the candidate's report takes over what the baseline left unfinished.
bool baseline_accept(const Subject *candidate);
// What was ignored of it, and what it does in the kernel's place.
void report_candidates_script(Report *report, const Program *program);
