// A profile as one page, with no script and nothing to fetch. All text from the user goes through `escaped`.
#include "agents/analyzer/loads.h"
#include "agents/analyzer/stalls.h"
#include "engine/base/embedded.h"
#include "tools/text_parts.h"

#include <sys/param.h>

enum { MOST_WHOLE_LINES = 400, CONTEXT_LINES = 5, MOST_PICTURES = 6 };

static const char *escaped(Arena *arena, const char *words) {
  Text text = {arena};
  for (const char *at = str_to_utf8(arena, words ? words : "", SIZE_MAX); *at; at++)
    if (strchr("&<>\"'", *at))
      text_printf(&text, "&#%d;", *at);
    else
      text_add_bytes(&text, at, 1);
  return text_string(&text);
}

static void add_element(Text *page, const char *tag, const char *words) {
  text_printf(page, "<%s>%s</%s>\n", tag, escaped(page->arena, words), tag);
}

static void add_findings(Text *page, const Report *report) {
  Arena *arena = page->arena;
  if (report->findings.count) add_element(page, "h2", "What to change");
  FOR_EACH (finding, report->findings) {
    text_printf(page, "<div class='finding %s'><b>%s</b> %s", severity_name(finding->severity),
                rule_name(finding->rule),
                finding->location.file ? escaped(arena, place_text(arena, finding->location)) : "");
    if (finding->gain && finding->severity == SEVERITY_WARNING)
      text_printf(page, "<span class=gain>about %.1fx</span>", finding->gain);
    add_element(page, "p", finding->message);
    if (finding->fix) text_printf(page, "<p class=fix>%s</p>", escaped(arena, finding->fix));
    text_add(page, "</div>\n");
  }
}

static void add_launches(Text *page, const Profile *profile) {
  Arena *arena = page->arena;
  text_printf(page, "<h2>Launches</h2><table><tr><th>Kernel<th>Grid<th>Block<th>%s\n",
              profile->runs ? "Time" : "Least time, by estimate");
  for (size_t i = 0; i < MIN(profile->launches.count, MOST_WHOLE_LINES); i++) {
    const LaunchTime *launch = &profile->launches.items[i];
    text_printf(page, "<tr><td>%s<td>%s<td>%s<td>%s\n", escaped(arena, launch->kernel),
                extents_text(arena, launch->shape.grid), extents_text(arena, launch->shape.block),
                duration_text(arena, launch->time_us));
  }
  text_add(page, "</table>\n");
}

// ---- The roofline. Both axes count powers of ten, and end a little past its corner.

typedef struct {
  double left, right, bottom, top;
} PlotRange;

static double plot_x(const PlotRange *axes, double intensity) {
  return 60 + 560 * (fmin(fmax(log10(intensity), axes->left), axes->right) - axes->left) /
                  (axes->right - axes->left);
}
static double plot_y(const PlotRange *axes, double flops) {
  return 280 - 270 * (fmin(fmax(log10(flops), axes->bottom), axes->top) - axes->bottom) /
                   (axes->top - axes->bottom);
}

static void add_roofline(Text *page, const Profile *profile) {
  const Roofline *roofline = profile->roofline;
  double seconds = profile->loads->us / 1e6, corner = roofline->flops_ceiling / roofline->bytes_ceiling;
  double intensity = fmax(roofline->flops / fmax(1, roofline->bytes), 0.01),
         flops = intensity * fmax(1, roofline->bytes) / seconds;
  PlotRange axes = {floor(log10(fmin(intensity, 1)) - 0.2), ceil(log10(fmax(intensity, corner)) + 0.5), 0,
                    ceil(log10(roofline->flops_ceiling) + 0.1)};
  double least = pow(10, axes.left);
  axes.bottom = floor(log10(fmin(flops, least * roofline->bytes_ceiling)) - 0.1);
  add_element(page, "h2", "Roofline"), add_element(page, "p", roofline_text(page->arena, profile));
  text_add(page, "<svg id=roofline viewBox='0 0 640 320' width=640 role=img aria-label='Roofline'>");
  for (int power = (int)axes.left; power <= axes.right; power++)
    text_printf(page, "<path class=grid d='M%.1f 10V280'/><text x=%.1f y=295 text-anchor=middle>%g</text>",
                plot_x(&axes, pow(10, power)), plot_x(&axes, pow(10, power)), pow(10, power));
  for (int power = (int)axes.bottom; power <= axes.top; power++)
    text_printf(page, "<path class=grid d='M60 %.1fH620'/><text x=55 y=%.1f text-anchor=end>%g</text>",
                plot_y(&axes, pow(10, power)), plot_y(&axes, pow(10, power)) + 4, pow(10, power - 12));
  text_printf(page, "<path class=roof d='M60 %.1fL%.1f %.1fH620'/><circle cx=%.1f cy=%.1f r=6 />",
              plot_y(&axes, least * roofline->bytes_ceiling), plot_x(&axes, corner),
              plot_y(&axes, roofline->flops_ceiling), plot_x(&axes, intensity), plot_y(&axes, flops));
  text_printf(page,
              "<text x=340 y=314 text-anchor=middle>operations for each byte of DRAM%s</text><text "
              "transform='translate(12 145) rotate(-90)' text-anchor=middle>TFLOP/s</text></svg>\n",
              roofline->flops ? "" : " (none were counted, so the point is drawn at 0.01)");
}

// ---- The source

// By the stalls if there are any, and otherwise by the transactions.
static double heat_of(const Report *report, Location location, Text *notes) {
  double heat = 0, all = 0;
  FOR_EACH (line, report->profile->lines) {
    if (!is_same_location(line->location, location)) continue;
    heat += line->share;
    text_item(notes, "; ", "waits for %s", stall_meaning(line->reasons.items->reason));
  }
  for (size_t i = 0; report->memory && i < report->memory->accesses.count; i++) {
    const LineAccess *access = &report->memory->accesses.items[i];
    all += access->transactions;
    if (!is_same_location(access->location, location)) continue;
    if (!report->profile->lines.count) heat += access->transactions;
    if (access->transactions > 1.05 * access->ideal)
      text_item(notes, "; ", "%s %ss take %.1fx the ideal", realm_name(access->realm),
                verb_name(access->verb), access->transactions / access->ideal);
  }
  return report->profile->lines.count ? heat : heat / fmax(all, 1);
}

// A long file is cut to what lies around its warm lines.
static void add_file(Text *page, const Report *report, const SourceFile *file, bool is_main) {
  Arena *arena = page->arena;
  Strings lines = str_split(arena, file->text, '\n');
  double *heats = NEW_ARRAY(arena, double, lines.count), hottest = 0;
  Text *notes = NEW_ARRAY(arena, Text, lines.count);
  for (size_t i = 0; i < lines.count; i++)
    notes[i].arena = arena,
    hottest = fmax(hottest, heats[i] = heat_of(report, (Location){file->label, (int)i + 1}, &notes[i]));
  if (!hottest && !is_main) return;
  add_element(page, "h3", file->label), text_add(page, "<table class=source>\n");
  for (size_t i = 0; i < lines.count; i++) {
    bool is_shown = lines.count <= MOST_WHOLE_LINES;
    for (size_t near = i - MIN(i, CONTEXT_LINES); near < MIN(lines.count, i + CONTEXT_LINES + 1); near++)
      is_shown |= heats[near] > 0;
    if (!is_shown) continue;
    text_printf(page, "<tr style='--heat:%.2f'><td>%zu<td>%s<td><code>%s</code><td>%s\n",
                hottest ? heats[i] / hottest : 0, i + 1,
                heats[i] >= 0.005 ? str_printf(arena, "%.0f%%", 100 * heats[i]) : "",
                escaped(arena, lines.items[i]), escaped(arena, notes[i].data));
  }
  text_add(page, "</table>\n");
}

// ---- The banks. A column is a bank, and the words that it must serve in turn are stacked in it.

static void add_banks(Text *page, const WarpRequest *request, RequestCost cost) {
  enum { CELL = 19, HEIGHT = 12 };
  LIST(uint64_t) words = {0};
  unsigned depths[BANKS] = {0}, deepest = 1;
  Text cells = {page->arena};
  for (unsigned lane = 0; lane < WARP_THREADS; lane++) {
    for (uint64_t at = 0; request->lanes >> lane & 1 && at < request->bytes; at += BANK_BYTES) {
      uint64_t word = (request->offsets[lane] + at) / BANK_BYTES;
      bool is_new = true;
      FOR_EACH (known, words) is_new &= *known != word;
      if (!is_new) continue;
      LIST_PUSH(page->arena, &words, word);
      unsigned bank = word % BANKS, depth = ++depths[bank];
      deepest = MAX(deepest, depth);
      text_printf(&cells, "<rect class=%s x=%u y=%u width=%d height=%d /><text x=%u y=%u>%u</text>",
                  depth > cost.ideal ? "clash" : "word", bank * CELL, depth * HEIGHT + 2, CELL - 1,
                  HEIGHT - 1, bank * CELL + 9, depth * HEIGHT + 11, lane);
    }
  }
  text_printf(page, "<svg class=banks viewBox='0 0 %d %u' width=%d role=img aria-label='Banks'>",
              BANKS * CELL, (deepest + 1) * HEIGHT + 4, BANKS * CELL);
  for (unsigned bank = 0; bank < BANKS; bank++)
    text_printf(page, "<text class=bank x=%u y=10>%u</text>", bank * CELL + 9, bank);
  text_printf(page, "%s</svg>\n", text_string(&cells));
}

static void add_pictures(Text *page, const MemoryAnalysis *memory) {
  Arena *arena = page->arena;
  add_element(page, "h2", "Banks");
  add_element(page, "p",
              memory->pictures.count ? "Each column is a bank, and each cell a word that one request needs "
                                       "from it, marked with its lane."
                                     : "No conflict was recorded in shared memory.");
  for (size_t i = 0; i < MIN(memory->pictures.count, MOST_PICTURES); i++) {
    const BankPicture *picture = &memory->pictures.items[i];
    add_element(page, "h3",
                str_printf(arena, "%s at %s: %s", picture->variable ? picture->variable : "shared memory",
                           place_text(arena, picture->location),
                           str_count(arena, picture->cost_before.transactions, "wavefront")));
    add_banks(page, &picture->before, picture->cost_before);
    if (!picture->advice) continue;
    add_element(page, "p",
                str_printf(arena, "%s if you %s:",
                           str_count(arena, picture->cost_after.transactions, "wavefront"), picture->advice));
    add_banks(page, &picture->after, picture->cost_after);
  }
}

const char *render_html(const Report *report) {
  Arena *arena = report->arena;
  const Profile *profile = report->profile;
  Text page = {arena};
  text_printf(
      &page,
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n<style>\n%s</style>\n",
      embedded_text("tools/report.css"));
  add_element(&page, "title", profile->kernel->name), add_element(&page, "h1", profile->kernel->name);
  add_element(&page, "p",
              str_printf(arena, "%s: %s. It ran on %s, as %s.", verdict_name(report_verdict(report)),
                         report->summary, report->device, report->target));
  add_findings(&page, report);
  add_element(&page, "h2",
              profile->lines.count ? "Where warps spend their time" : "Where the transactions are");
  FOR_EACH (file, profile->source->files) add_file(&page, report, file, file == profile->source->files.items);
  if (profile->roofline) add_roofline(&page, profile);
  if (report->memory) add_pictures(&page, report->memory);
  add_launches(&page, profile);
  return page.data;
}
