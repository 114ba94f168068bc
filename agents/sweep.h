// One tool's work, done once for each of several sets of values.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

typedef bool ToolWork(Task *task, const Request *request, Report *report);

// Gives each of the request's sweep a report of its own, and folds them into `report`. The task's steps are
// those of one, and the work sees the sweep from its own item on.
bool sweep_run(Task *task, const Request *request, Report *report, ToolWork *work);
// "n=64, TILE=16"
const char *settings_text(Arena *arena, Settings settings);
// The common settings, with `own` in place of those of the same names.
Settings settings_overlay(Arena *arena, Settings common, Settings own);
// Whether it has a finding of that rule and severity on that line; with `is_same`, in the same words.
bool report_has_like(const Report *report, const Finding *finding, bool is_same);
