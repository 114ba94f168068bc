// Turns an inspection's evidence into findings, with each cause first and its consequences under it.
#pragma once

#include "agents/scene.h"

// The report has the findings of the run itself already. Returns whether the checkers found an error.
bool report_causes(Report *report, const Scene *scene, const RunEvidence *evidence, bool full_detail);
