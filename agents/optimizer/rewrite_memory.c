// Changes to how a kernel uses memory.
#include "agents/optimizer/rewrites.h"

#include <inttypes.h>

static Spans parameters_of(const Workpiece *piece, const Item *function) {
  return span_split(piece->arena, (Span){function->parameters + 1, token_closing(function->parameters)},
                    true);
}

static bool may_alias(const Workpiece *piece) {
  FOR_LAUNCHES (launch, &piece->program->plan.execution)
    if (str_equal(launch->symbol, piece->profile->kernel->symbol) && launch_repeats_a_buffer(launch))
      return true;
  return false;
}

void restrict_pointers(const Workpiece *piece) {
  Change change = {"__restrict__ on the kernel's pointers"};
  Strings names = {0};
  Spans parameters = parameters_of(piece, piece->kernel);
  size_t pointers = 0;
  FOR_EACH (parameter, parameters) {
    const Token *name = parameter->end - 1;
    pointers += span_find(*parameter, "*") != NULL;
    if (!span_find(*parameter, "*") || span_find(*parameter, "__restrict__ __restrict volatile ( = [") ||
        name->kind != TOKEN_NAME)
      continue;
    change_insert(piece->arena, &change, name->start, "__restrict__ ");
    LIST_PUSH(piece->arena, &names, token_text(piece->arena, name));
  }
  change.assumption =
      str_printf(piece->arena, "nothing that the kernel writes is reached through two of its pointers (%s)",
                 str_join(piece->arena, names, ", "));
  if (pointers > 1 && !may_alias(piece)) workpiece_offer(piece, change);
}

// ---- Padding

// The name in its declaration; NULL unless that is static, and an array's.
static const Token *declaration_of_shared(Span span, const char *name) {
  FOR_TOKENS (token, span) {
    if (!token_is(token, "__shared__")) continue;
    Span statement = {token, span_find((Span){token, span.end}, ";")};
    const Token *found = statement.end ? span_find_outside_brackets(statement, name) : NULL;
    if (found && token_is(found + 1, "[") && !token_is(found + 2, "]")) return found;
  }
  return NULL;
}

static Span inside(const Token *open) { return (Span){open + 1, token_closing(open)}; }

static const char *operand_text(Arena *arena, Span span) {
  const char *text = span_text(arena, span);
  return span.end - span.first > 1 ? str_printf(arena, "(%s)", text) : text;
}

static void pad_rows(const Workpiece *piece, const Token *name, uint64_t padding) {
  const Token *open = name + 1;
  while (token_is(token_closing(open) + 1, "[")) open = token_closing(open) + 1;
  Span extent = inside(open);
  Change change = {
      str_printf(piece->arena, "the rows of %s padded by %" PRIu64, token_text(piece->arena, name), padding)};
  const char *text = span_find_outside_brackets(extent, "< > << >> ? & | ^")
                         ? operand_text(piece->arena, extent)
                         : span_text(piece->arena, extent);
  change_replace(piece->arena, &change, extent, str_printf(piece->arena, "%s + %" PRIu64, text, padding));
  workpiece_offer(piece, change);
}

// Every index must be in sight, and bear being worked out twice.
static void pad_flat(const Workpiece *piece, Span scope, const Token *name, const BankPicture *picture) {
  Arena *arena = piece->arena;
  Change change = {str_printf(arena, "%s padded by %" PRIu64 " after every %" PRIu64 " elements",
                              token_text(arena, name), picture->padding, picture->row)};
  const char *times = picture->padding > 1 ? str_printf(arena, " * %" PRIu64, picture->padding) : "";
  for (const Token *token = name; token < scope.end; token++) {
    if (!tokens_equal(token, name) || token_is_in(token - 1, ". ->")) continue;
    if (!token_is(token + 1, "[") || span_find(inside(token + 1), "++ -- = += -= atomicAdd") ||
        span_find(inside(token + 1), picture->variable))
      return;
    const char *index = operand_text(arena, inside(token + 1));
    change_replace(arena, &change, inside(token + 1),
                   str_printf(arena, "%s + %s / %" PRIu64 "%s", index, index, picture->row, times));
  }
  workpiece_offer(piece, change);
}

void pad_shared_array(const Workpiece *piece) {
  const Item *function = workpiece_function_at(piece, piece->finding->location);
  if (!function || !piece->memory) return;
  FOR_EACH (picture, piece->memory->pictures) {
    if (picture->location.line != piece->finding->location.line || !picture->variable || !picture->padding)
      continue;
    const Item *owner = declaration_of_shared(function->body, picture->variable) ? function : piece->kernel;
    const Token *name = declaration_of_shared(owner->body, picture->variable);
    if (name && token_is(token_closing(name + 1) + 1, "["))
      pad_rows(piece, name, picture->padding);
    else if (name)
      pad_flat(piece, owner->body, name, picture);
  }
}

// ---- A flat index that is split the wrong way round

// `= index / extent`, and no more.
static bool is_split(const Token *token, const char *operation) {
  return token_is(token, operation) && token_is(token - 2, "=") && token[-1].kind == TOKEN_NAME &&
         token_is_in(token + 2, ", ;");
}

static void offer_split(const Workpiece *piece, const Token *quotient, const Token *remainder,
                        const Token *extent) {
  Arena *arena = piece->arena;
  const char *name = token_text(arena, extent);
  Change change = {
      str_printf(arena, "%s taken from the remainder by %s, so that neighbouring threads step through it",
                 token_text(arena, quotient - 3), name)};
  change_replace(arena, &change, (Span){quotient, quotient + 2}, str_printf(arena, "%% %s", name));
  change_replace(arena, &change, (Span){remainder, remainder + 2}, str_printf(arena, "/ %s", name));
  workpiece_offer(piece, change);
}

// The other extent is one of the kernel's parameters.
void swap_division(const Workpiece *piece) {
  Spans parameters = parameters_of(piece, piece->kernel);
  FOR_TOKENS (quotient, piece->kernel->body) {
    for (const Token *other = piece->kernel->body.first;
         is_split(quotient, "/") && other < piece->kernel->body.end; other++) {
      if (!is_split(other, "%") || !tokens_equal(other - 1, quotient - 1) ||
          !tokens_equal(other + 1, quotient + 1))
        continue;
      FOR_EACH (parameter, parameters)
        if (span_find(*parameter, "int unsigned size_t long") && !span_find(*parameter, "*") &&
            !tokens_equal(parameter->end - 1, quotient + 1))
          offer_split(piece, quotient, other, parameter->end - 1);
      return offer_split(piece, quotient, other, quotient + 1);
    }
  }
}

// ---- Atomics

static const struct {
  const char *function, *name, *combined;
} atomics[] = {{"atomicAdd", "add", "value + other"},
               {"atomicMax", "max", "max(value, other)"},
               {"atomicMin", "min", "min(value, other)"},
               {"atomicOr", "or", "value | other"},
               {"atomicAnd", "and", "value & other"}};

static const char COMBINING_ATOMIC[] =
    "// Lanes that aim at one address combine their values, and the first of them makes the atomic.\n"
    "template <class T, class Given> __device__ __forceinline__ void %s(T *address, Given given) {\n"
    "  T value = given;\n"
    "  int lane;\n"
    "  asm(\"mov.u32 %%0, %%%%laneid;\" : \"=r\"(lane));\n"
    "  unsigned peers = __match_any_sync(__activemask(), (unsigned long long)address);\n"
    "  int next = __ffs(peers & ~1u << lane) - 1;\n"
    "  for (int step = 1; step < __popc(peers); step *= 2) {\n"
    "    int from = next < 0 ? lane : next, after = __shfl_sync(peers, next, from);\n"
    "    T other = __shfl_sync(peers, value, from);\n"
    "    if (next >= 0) value = %s, next = after;\n"
    "  }\n"
    "  if (lane == __ffs(peers) - 1) %s(address, value);\n"
    "}\n\n";

// Before any comment that describes the function.
static const char *place_before(const Workpiece *piece, const Item *function) {
  const char *text = piece->file->text, *at = function->whole.first->start;
  if (!function->whole.first->starts_line) return at;
  for (const char *line = at; line > text; at = line) {
    for (line--; line > text && line[-1] != '\n';) line--;
    if (!str_starts(line + strspn(line, " \t"), "//")) break;
  }
  return at;
}

static bool is_whole_statement(const Token *call) {
  return token_is(call + 1, "(") && token_is(token_closing(call + 1) + 1, ";") &&
         token_is_in(call - 1, "; { } ) else");
}

void aggregate_atomics(const Workpiece *piece) {
  Arena *arena = piece->arena;
  const Item *function = workpiece_function_at(piece, piece->finding->location);
  if (!function || piece->program->target.capability < 70 ||
      str_starts(token_text(arena, function->name), "warp_atomic_"))
    return;
  Change change = {
      str_printf(arena, "the atomics of line %d combined within each warp", piece->finding->location.line),
      "a floating-point sum may be added in another order; the GPU is sm_70 or later"};
  for (size_t i = 0; i < COUNT_OF(atomics); i++) {
    const char *helper = str_printf(arena, "warp_atomic_%s", atomics[i].name);
    size_t edits = change.edits.count;
    FOR_TOKENS (token, function->body)
      if (token_is(token, atomics[i].function) && is_whole_statement(token) &&
          finding_has_line(piece->finding, piece->file->label, token->line))
        change_replace(arena, &change, span_of(token), helper);
    if (change.edits.count > edits && !strstr(piece->file->text, helper))
      change_insert(arena, &change, place_before(piece, function),
                    str_printf(arena, COMBINING_ATOMIC, helper, atomics[i].combined, atomics[i].function));
  }
  workpiece_offer(piece, change);
}
