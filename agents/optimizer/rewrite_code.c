// Changes to a kernel's arithmetic, and to how it is compiled.
#include "agents/optimizer/rewrites.h"

#include <sys/param.h>

// ---- Doubles

static const char MATH_FUNCTIONS[] =
    "exp exp2 exp10 expm1 log log2 log10 log1p pow sqrt rsqrt cbrt sin cos tan asin acos atan atan2 "
    "sinh cosh tanh erf erfc fabs fmin fmax fmod floor ceil round rint trunc hypot fma";
static const char MATH_CONSTANTS[] =
    "M_PI M_E M_SQRT2 M_SQRT1_2 M_LN2 M_LN10 M_LOG2E M_LOG10E M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI";

static bool is_double_literal(const Token *token) {
  const char *text = token->start;
  bool is_hexadecimal = token->length > 1 && strchr("xX", text[1]), has_fraction = false;
  for (int i = 0; i < token->length; i++)
    has_fraction |= strchr(is_hexadecimal ? "pP" : ".eE", text[i]) != NULL;
  return token->kind == TOKEN_NUMBER && has_fraction && strchr("0123456789.", text[token->length - 1]);
}

typedef struct {
  const Workpiece *piece;
  bool with_variables; // Otherwise a line that says `double` is taken to mean it.
  Change change;
  LIST(const void *) visited;
} Narrowing;

static bool is_new(Narrowing *narrowing, const void *thing) {
  FOR_EACH (each, narrowing->visited)
    if (*each == thing) return false;
  LIST_PUSH(narrowing->piece->arena, &narrowing->visited, thing);
  return true;
}

static void narrow_span(Narrowing *narrowing, Span span);

static void narrow_what_is_named(Narrowing *narrowing, const Token *name) {
  const Workpiece *piece = narrowing->piece;
  FOR_EACH (item, piece->file->items)
    if (is_device_function(item) && tokens_equal(item->name, name) && is_new(narrowing, item))
      narrow_span(narrowing, item->whole);
  FOR_EACH (declared, piece->program->source.outline.declarations)
    if (!declared->file && (declaration_is_macro(declared) || declared->kind == DECLARED_CONSTANT) &&
        token_is(name, declared->name) && is_new(narrowing, declared))
      narrow_span(narrowing, declaration_is_macro(declared)
                                 ? declared->value
                                 : (Span){declared->whole.first, declared->value.end});
}

static bool line_says_double(Span span, const Token *at) {
  FOR_TOKENS (token, span)
    if (token->line == at->line && token_is(token, "double")) return true;
  return false;
}

static void narrow_span(Narrowing *narrowing, Span span) {
  Arena *arena = narrowing->piece->arena;
  Change *change = &narrowing->change;
  bool keeps_doubles = !narrowing->with_variables && span_find(span, "double");
  FOR_TOKENS (token, span) {
    if (keeps_doubles && line_says_double(span, token)) continue;
    bool is_call =
        token_is_in(token, MATH_FUNCTIONS) && token_is(token + 1, "(") && !token_is_in(token - 1, ":: . ->");
    if (is_double_literal(token) || (is_call && !keeps_doubles))
      change_insert(arena, change, token_end(token), "f");
    else if (token_is_in(token, MATH_CONSTANTS) && !token_is(token - 2, "float"))
      change_insert(arena, change, token->start, "(float)");
    else if (token_is(token, "double") && !token_is_in(token + 1, "* &"))
      change_replace(arena, change, span_of(token), "float");
    else if (token->kind == TOKEN_NAME)
      narrow_what_is_named(narrowing, token);
  }
}

void narrow_doubles(const Workpiece *piece) {
  Narrowing literals = {piece,
                        false,
                        {"float in place of double, in literals and calls",
                         "the arithmetic may round as float does"}},
            all = {piece, true, {"float in place of double, in variables too", literals.change.assumption}};
  narrow_span(&literals, piece->kernel->body), narrow_span(&all, piece->kernel->body);
  workpiece_offer(piece, literals.change);
  if (all.change.edits.count != literals.change.edits.count) workpiece_offer(piece, all.change);
}

void use_fast_math(const Workpiece *piece) {
  workpiece_offer(
      piece,
      (Change){"fast math",
               "it is compiled with --use_fast_math, which rounds less well and flushes tiny numbers to zero",
               .flag = "--use_fast_math"});
}

// ---- Launch bounds

static void offer_bounds(const Workpiece *piece, uint64_t threads, int blocks) {
  Arena *arena = piece->arena;
  const char *bounds = str_printf(arena, "__launch_bounds__(%d, %d)", (int)threads, blocks);
  Change change = {bounds, str_printf(arena, "a block has at most %d threads", (int)threads)};
  const Token *old = span_find(piece->kernel->head, "__launch_bounds__");
  if (old)
    change_replace(arena, &change, (Span){old, token_closing(old + 1) + 1}, bounds);
  else
    change_insert(arena, &change, piece->kernel->name->start, str_printf(arena, "%s ", bounds));
  workpiece_offer(piece, change);
}

// More blocks leave each thread fewer registers, and one block leaves it all.
void bound_launch(const Workpiece *piece) {
  const Profile *profile = piece->profile;
  uint64_t threads = volume_of(profile->shape.block);
  int blocks = profile->occupancy.blocks;
  if (profile->kernel->spill_store_bytes) {
    offer_bounds(piece, threads, 1);
    if (blocks > 2) offer_bounds(piece, threads, blocks - MAX(1, blocks / 3));
  } else if (profile->occupancy.limit == LIMIT_REGISTERS) {
    offer_bounds(piece, threads, blocks + 1);
    if (blocks > 1) offer_bounds(piece, threads, 2 * blocks);
  }
}

// ---- Unrolling

static const Token *statement_end(const Token *first) {
  if (token_is(first, "{")) return token_closing(first);
  if (token_is_in(first, "for while if") && token_is(first + 1, "(") && token_closing(first + 1)->kind)
    return statement_end(token_closing(first + 1) + 1);
  while (first->kind && !token_is(first, ";")) first++;
  return first;
}

static bool has_pragma(const Token *loop) {
  return loop[-1].in_directive || (token_is(loop - 1, ")") && token_is(loop - 4, "_Pragma"));
}

static void add_pragma(const Workpiece *piece, Change *change, const Token *loop, const char *pragma) {
  const char *line = loop->start;
  while (loop->starts_line && line > piece->file->text && strchr(" \t", line[-1])) line--;
  change_insert(piece->arena, change, line,
                str_printf(piece->arena,
                           loop->starts_line && line[-1] == '\n' ? "#pragma %s\n" : "_Pragma(\"%s\") ",
                           pragma));
}

// For an array in local memory, all loops in full. Otherwise the innermost one where warps wait most.
void unroll_loops(const Workpiece *piece) {
  static const int counts[] = {8, 16};
  if (!piece->finding && !piece->profile->lines.count) return;
  Location location = piece->finding ? piece->finding->location : piece->profile->lines.items->location;
  const Item *function = workpiece_function_at(piece, location);
  if (!function) return;
  Change all = {
      str_printf(piece->arena, "the loops of %s unrolled", token_text(piece->arena, function->name))};
  const Token *innermost = NULL;
  FOR_TOKENS (token, function->body) {
    if (!token_is(token, "for") || token->in_directive) continue;
    if (!has_pragma(token)) add_pragma(piece, &all, token, "unroll");
    if (token->line <= location.line && location.line <= statement_end(token)->line) innermost = token;
  }
  if (piece->finding) return workpiece_offer(piece, all);
  for (size_t i = 0; innermost && !has_pragma(innermost) && i < COUNT_OF(counts); i++) {
    Change change = {
        str_printf(piece->arena, "the loop of line %d unrolled %d times", innermost->line, counts[i])};
    add_pragma(piece, &change, innermost, str_printf(piece->arena, "unroll %d", counts[i]));
    workpiece_offer(piece, change);
  }
}
