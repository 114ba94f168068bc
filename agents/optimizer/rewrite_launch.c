// Changes to the shape of a kernel's launches.
#include "agents/optimizer/rewrites.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { GRID, BLOCK };

// A grid or a block, as the script would spell each extent.
typedef struct {
  const char *extents[3];
} Spelling;

static const Expression *part_of(const Statement *launch, int part) {
  return launch->launch.configuration.items[part];
}

static Expressions operands_of_dim3(const Expression *expression) {
  Expressions operands = expression->operands;
  if (expression->kind == EXPRESSION_CALL && token_is((*operands.items)->at, "dim3"))
    return (Expressions){operands.items + 1, operands.count - 1};
  if (expression->kind == EXPRESSION_BRACES) return operands;
  if (expression->kind != EXPRESSION_CAST || !span_find(expression->type.span, "dim3"))
    return (Expressions){0};
  return (*operands.items)->kind == EXPRESSION_BRACES ? (*operands.items)->operands : operands;
}

static bool names_a_dim3(const Workpiece *piece, const Expression *expression) {
  StatementList statements = script_all_statements(piece->arena, &piece->program->script);
  FOR_EACH (each, statements)
    if (expression->kind == EXPRESSION_NAME && (*each)->kind == STATEMENT_SCALAR &&
        tokens_equal((*each)->at, expression->at))
      return span_find((*each)->whole, "dim3");
  return false;
}

static Spelling spelling_of(const Workpiece *piece, const Expression *expression) {
  const char *whole = span_text(piece->arena, expression->span);
  Spelling spelling = {{whole, "1", "1"}};
  Expressions operands = operands_of_dim3(expression);
  for (size_t i = 0; i < COUNT_OF(spelling.extents); i++) {
    if (i < operands.count) spelling.extents[i] = span_text(piece->arena, operands.items[i]->span);
    if (names_a_dim3(piece, expression))
      spelling.extents[i] = str_printf(piece->arena, "%s.%c", whole, "xyz"[i]);
  }
  FOR_EACH (launch, piece->launches)
    if (expression == part_of(*launch, BLOCK) && piece->profile->shape.block[2] == 1)
      spelling.extents[2] = "1";
  return spelling;
}

static void respell(const Workpiece *piece, Change *change, const Expression *expression, Spelling spelling) {
  const char *const *extents = spelling.extents;
  const char *text = !str_equal(extents[2], "1")
                         ? str_printf(piece->arena, "dim3(%s, %s, %s)", extents[0], extents[1], extents[2])
                     : !str_equal(extents[1], "1")
                         ? str_printf(piece->arena, "dim3(%s, %s)", extents[0], extents[1])
                         : extents[0];
  Spelling old = spelling_of(piece, expression);
  for (size_t i = 0; i < COUNT_OF(old.extents); i++)
    if (!str_equal(old.extents[i], extents[i]))
      return change_replace(piece->arena, change, expression->span, text);
}

static const char *bracketed(Arena *arena, const char *text) {
  return strpbrk(text, " +-<>?&|") ? str_printf(arena, "(%s)", text) : text;
}

// The blocks of the new size that cover what `blocks` of the old one did.
static const char *regrouped(Arena *arena, const char *blocks, const char *old, uint32_t size) {
  const char *rounded = str_printf(arena, ", %s)", old), *exact = str_printf(arena, " / %s", old);
  size_t length = strlen(blocks);
  if (str_starts(blocks, "ceil_div(") && str_ends(blocks, rounded) &&
      !strchr(blocks + strlen("ceil_div("), '('))
    return str_printf(arena, "%.*s, %u)", (int)(length - strlen(rounded)), blocks, size);
  const char *by_hand[] = {str_printf(arena, " + %s - 1) / %s", old, old),
                           str_printf(arena, " + %ld) / %s", strtol(old, NULL, 10) - 1, old)};
  for (size_t i = 0; i < COUNT_OF(by_hand); i++)
    if (*blocks == '(' && str_ends(blocks, by_hand[i]) && !strchr(blocks + 1, '('))
      return str_printf(arena, "ceil_div(%.*s, %u)", (int)(length - strlen(by_hand[i]) - 1), blocks + 1,
                        size);
  if (str_ends(blocks, exact) && strcspn(blocks, " ") == length - strlen(exact))
    return str_printf(arena, "ceil_div(%.*s, %u)", (int)(length - strlen(exact)), blocks, size);
  return str_printf(arena, "ceil_div(%s * %s, %u)", bracketed(arena, blocks), bracketed(arena, old), size);
}

static const char *shape_assumption(const Workpiece *piece, const Change *change) {
  Arena *arena = piece->arena;
  return str_printf(arena, "your own host code must launch %s as the script now does: %s",
                    piece->profile->kernel->name, change->what);
}

static Change new_block(const Workpiece *piece, const uint32_t block[3]) {
  Change change = {str_printf(piece->arena, "blocks of %s threads in place of %s",
                              extents_text(piece->arena, block),
                              extents_text(piece->arena, piece->profile->shape.block)),
                   .is_larger_block = true};
  change.assumption = shape_assumption(piece, &change);
  return change;
}

static void offer_block(const Workpiece *piece, const uint32_t block[3]) {
  Change change = new_block(piece, block);
  FOR_EACH (launch, piece->launches) {
    Spelling blocks = spelling_of(piece, part_of(*launch, GRID)),
             threads = spelling_of(piece, part_of(*launch, BLOCK));
    for (size_t axis = 0; axis < 2; axis++) {
      if (block[axis] == piece->profile->shape.block[axis]) continue;
      blocks.extents[axis] =
          regrouped(piece->arena, blocks.extents[axis], threads.extents[axis], block[axis]);
      threads.extents[axis] = str_printf(piece->arena, "%u", block[axis]);
    }
    respell(piece, &change, part_of(*launch, GRID), blocks),
        respell(piece, &change, part_of(*launch, BLOCK), threads);
  }
  workpiece_offer(piece, change);
}

// Where each block has a job of its own, which its threads share.
static void offer_block_alone(const Workpiece *piece, const uint32_t block[3]) {
  Change change = new_block(piece, block);
  change.what = str_printf(piece->arena, "%s, in the same grid", change.what);
  FOR_EACH (launch, piece->launches)
    respell(piece, &change, part_of(*launch, BLOCK),
            (Spelling){{str_printf(piece->arena, "%u", *block), "1", "1"}});
  workpiece_offer(piece, change);
}

// The grid and any shared array then follow by themselves.
static bool offer_named_block(const Workpiece *piece, const uint32_t block[3]) {
  const Expression *named = part_of(*piece->launches.items, BLOCK);
  Span value = named->kind == EXPRESSION_NAME && !names_a_dim3(piece, named)
                   ? workpiece_value_of(piece, named->at)
                   : (Span){0};
  if (!value.first) return false;
  Change change = new_block(piece, block);
  change.what = str_printf(piece->arena, "%s, as %s", change.what, token_text(piece->arena, named->at));
  change_replace(piece->arena, &change, value, str_printf(piece->arena, "%u", *block));
  workpiece_offer(piece, change);
  return true;
}

static bool shares_a_job(const Workpiece *piece) {
  FOR_TOKENS (token, piece->kernel->body)
    if (token_is(token, "+=") && token_is(token + 1, "blockDim") && !token_is(token + 4, "*")) return true;
  return false;
}

void resize_block(const Workpiece *piece) {
  static const uint32_t lines[][3] = {{256, 1, 1}, {128, 1, 1}, {512, 1, 1}},
                        tiles[][3] = {{32, 8, 1}, {64, 4, 1}, {16, 16, 1}};
  const uint32_t *old = piece->profile->shape.block;
  bool is_tile =
      old[1] > 1 || (workpiece_uses(piece, "threadIdx", "y") && workpiece_uses(piece, "blockDim", "y"));
  for (size_t i = 0; i < COUNT_OF(lines) && old[2] == 1; i++) {
    const uint32_t *block = is_tile ? tiles[i] : lines[i];
    if (block[0] == old[0] && block[1] == old[1]) continue;
    bool is_named = !is_tile && offer_named_block(piece, block);
    if (!workpiece_mentions(piece, "blockDim") || (is_named && workpiece_mentions(piece, "__shared__")))
      continue;
    if (!is_tile && shares_a_job(piece))
      offer_block_alone(piece, block);
    else if (!is_named || !i)
      offer_block(piece, block);
  }
}

// Only a kernel that strides by the grid can do with another.
void resize_grid(const Workpiece *piece) {
  static const uint64_t waves[] = {2, 1, 8};
  const Profile *profile = piece->profile;
  uint64_t others = volume_of(profile->shape.grid) / *profile->shape.grid;
  for (size_t i = 0; i < COUNT_OF(waves) && workpiece_uses(piece, "gridDim", "x"); i++) {
    uint64_t blocks =
        howmany(waves[i] * (uint64_t)(MAX(profile->occupancy.blocks, 1) * profile->model.sms), others);
    Change change = {str_printf(piece->arena, "a grid of %" PRIu64 " blocks%s in place of %u", blocks,
                                others > 1 ? " along x" : "", *profile->shape.grid)};
    change.assumption = shape_assumption(piece, &change);
    FOR_EACH (launch, piece->launches) {
      Spelling grid = spelling_of(piece, part_of(*launch, GRID));
      grid.extents[0] = str_printf(piece->arena, "%" PRIu64, blocks);
      respell(piece, &change, part_of(*launch, GRID), grid);
    }
    if (blocks != *profile->shape.grid) workpiece_offer(piece, change);
  }
}

static void swap_extents(const Workpiece *piece, Change *change, int part) {
  FOR_EACH (launch, piece->launches) {
    Spelling old = spelling_of(piece, part_of(*launch, part));
    respell(piece, change, part_of(*launch, part),
            (Spelling){{old.extents[1], old.extents[0], old.extents[2]}});
  }
}

static Change swapped(const Workpiece *piece, bool with_grid) {
  Change change = {with_grid ? "x and y swapped, in the kernel and its launch"
                             : "x and y swapped within a block, in the kernel and its launch"};
  FOR_TOKENS (token, piece->kernel->body)
    if (token_is_in(token, with_grid ? "threadIdx blockDim blockIdx gridDim" : "threadIdx blockDim") &&
        token_is(token + 1, ".") && token_is_in(token + 2, "x y"))
      change_replace(piece->arena, &change, span_of(token + 2), token_is(token + 2, "x") ? "y" : "x");
  swap_extents(piece, &change, BLOCK);
  if (with_grid) swap_extents(piece, &change, GRID);
  change.assumption = shape_assumption(piece, &change);
  return change;
}

// Each thread keeps its job; only which threads make a warp changes.
void swap_axes(const Workpiece *piece) {
  const LaunchShape *shape = &piece->profile->shape;
  if (shape->block[1] == 1) return swap_division(piece);
  workpiece_offer(piece, swapped(piece, true)), workpiece_offer(piece, swapped(piece, false));
}

void prefer_carveout(const Workpiece *piece) {
  static const int percents[] = {0, 100};
  const Profile *profile = piece->profile;
  if (profile->shape.has_carveout || !(profile->kernel->shared_bytes || profile->shape.shared_bytes)) return;
  for (size_t i = 0; i < COUNT_OF(percents); i++) {
    Change change = {
        str_printf(piece->arena, "a carveout of %d%%", percents[i]),
        str_printf(piece->arena,
                   "your own host code must set cudaFuncAttributePreferredSharedMemoryCarveout to %d",
                   percents[i])};
    FOR_EACH (launch, piece->launches)
      change_insert(piece->arena, &change,
                    token_end((*LIST_LAST((*launch)->launch.configuration))->span.end - 1),
                    str_printf(piece->arena, ", carveout(%d)", percents[i]));
    workpiece_offer(piece, change);
  }
}
