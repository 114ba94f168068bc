#include "agents/analyzer/rules.h"

// A smaller gain is within what these estimates get wrong.
static const double GAIN_THAT_MATTERS = 1.1;
static const double AT_ROOF_SHARE = 0.8;

double gain_from_relieving(double percent, double share) {
  return 1 / (1 - fmin(percent / 100, 0.99) * fmin(fmax(share, 0), 1));
}

double within_headroom(const Inquiry *inquiry, double gain) {
  const double *units = inquiry->loads.units;
  return fmax(1, fmin(gain, PRACTICAL_PEAK_PERCENT / fmax(fmax(units[UNIT_DRAM], units[UNIT_TENSOR]), 1)));
}

void report_gain(const Inquiry *inquiry, Finding finding) {
  finding.gain = gain_from_relieving(100 * (1 - inquiry->other_share), 1 - 1 / finding.gain);
  finding.severity = finding.gain >= GAIN_THAT_MATTERS ? SEVERITY_WARNING : SEVERITY_NOTE;
  FOR_EACH (earlier, inquiry->report->findings) // Of the same kernel in another launch.
    if (earlier->gain && earlier->rule == finding.rule &&
        is_same_location(earlier->location, finding.location) && str_equal(earlier->fix, finding.fix))
      return;
  report_add(inquiry->report, finding);
}

void report_roof(const Inquiry *inquiry) {
  Report *report = inquiry->report;
  const Roofline *roofline = inquiry->profile->roofline;
  bool is_memory = roofline->bytes / roofline->bytes_ceiling >= roofline->flops / roofline->flops_ceiling;
  if (roofline->share < AT_ROOF_SHARE * (inquiry->profile->runs ? 1 : 0.9)) return;
  // What saves traffic is still worth doing.
  size_t kept = 0;
  bool has_better = false;
  FOR_EACH (finding, report->findings) {
    bool is_busywork =
        finding->gain && (finding->severity == SEVERITY_NOTE || finding->gain <= 1 / (AT_ROOF_SHARE * 0.9));
    has_better |= finding->gain && !is_busywork;
    if (!is_busywork) report->findings.items[kept++] = *finding;
  }
  report->findings.count = kept;
  if (has_better) return;
  report_add(
      report,
      (Finding){RULE_AT_ROOF, SEVERITY_NOTE, inquiry->study->kernel->location,
                str_printf(report->arena,
                           "%s %s at the roof, with %.0f%% of the %s ceiling; tuning has little left to gain",
                           inquiry->study->kernel->name, inquiry->profile->runs ? "is" : "should be",
                           100 * fmin(roofline->share, 1), is_memory ? "memory" : roofline->pipe),
                is_memory ? "only moving fewer bytes can help: a narrower type, or fusing it with the kernel "
                            "before or after"
                          : "only doing less arithmetic can help, or doing it in a narrower type",
                .gain = 0});
}
