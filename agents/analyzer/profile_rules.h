// Performance findings from a profile.
#pragma once

#include "agents/report.h"
#include "engine/compiler/ptx_lines.h"

typedef struct {
  const Profile *profile; // With counters, and its bottleneck judged.
  PtxLines instructions;  // Of the whole source.
  Location launch;        // In the script.
  int sms;
} ProfileEvidence;

void report_performance(Report *report, const ProfileEvidence *evidence);
