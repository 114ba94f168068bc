// mma.sync and wmma.mma. They are split into the tensor cores' steps as ptxas splits them for an H100, since
// that decides how their sums are rounded.
#include "engine/emulator/decode/fragments.h"

#include "engine/emulator/vector/arithmetic.h"

enum { SUMS = 4, MOST_PATCHES_ALONG = 4 };

typedef struct {
  MatrixShape shape;
  MatrixElement d, a, b, c;
  bool is_a_by_columns, is_b_by_columns;
  Rounding rounding;
  TileForm form;
} Product;

// One tile's operands, in the order of mma.sync, with one sum to a row.
typedef struct {
  Term sums[SUMS], a[MOST_PATCHES_ALONG][2], b[MOST_PATCHES_ALONG];
  unsigned along;
} Tile;

// Replaces the tile's sums, having added its patches from `first` to before `end`.
static void emit_step(Decoder *decoder, Handler *run, TileForm form, Tile *tile, unsigned first,
                      unsigned end) {
  Terms inputs = {0};
  for (size_t i = 0; i < SUMS; i++) {
    LIST_PUSH(decoder->scratch, &inputs, tile->sums[i]);
    tile->sums[i] = temporary(decoder, width_of(decoder, tile->sums[i]));
  }
  for (size_t i = 0; i < 2 * (size_t)(end - first); i++)
    LIST_PUSH(decoder->scratch, &inputs, tile->a[first + i / 2][i % 2]);
  for (size_t i = first; i < end; i++) LIST_PUSH(decoder->scratch, &inputs, tile->b[i]);
  Op *op = emit(decoder, run, FLOW_ACROSS, (Terms){tile->sums, SUMS}, inputs);
  op->flags = form.flags;
  if (run != decoder->vector->multiply_integers)
    op->site->result = run == decoder->vector->multiply_doubles ? PTX_F64
                       : form.has_half_sums                     ? PTX_F16
                                                                : PTX_F32;
  op->site->cost = 40 + 30 * (end - first);
}

// Two of the four FP8 values in a register, as f16.
static Term widened_pair(Decoder *decoder, Term four, MatrixElement element, int pair) {
  Term two = unpacked(decoder, four, PTX_B32, pair), halves[2];
  for (int i = 0; i < 2; i++) {
    Term value = float_in(decoder, unpacked(decoder, two, PTX_B16, i),
                          element == ELEMENT_E4M3 ? PTX_E4M3 : PTX_E5M2, false);
    halves[i] = float_out(decoder, value, PTX_F16, false);
  }
  return packed(decoder, halves[0], halves[1], PTX_F16X2);
}

// These take two steps of f16 that start from zero, and then an ordinary addition.
static void multiply_fp8(Decoder *decoder, const Product *product, Tile *tile) {
  Term zero = constant_32(decoder, 0);
  Tile wide = {{zero, zero, zero, zero}};
  for (int pair = 0; pair < 2; pair++) {
    for (size_t i = 0; i < tile->along; i++) {
      for (size_t half = 0; half < 2; half++)
        wide.a[i][half] = widened_pair(decoder, tile->a[i][half], product->a, pair);
      wide.b[i] = widened_pair(decoder, tile->b[i], product->b, pair);
    }
    emit_step(decoder, decoder->vector->multiply_floats, product->form, &wide, 0, tile->along);
  }
  PtxType type = product->form.has_half_sums ? PTX_F16 : PTX_F32;
  for (size_t i = 0; i < SUMS; i++) {
    Term sum = APPLY(decoder, OP_ADD_F32, float_in(decoder, wide.sums[i], type, false),
                     float_in(decoder, tile->sums[i], type, false));
    tile->sums[i] = float_out(decoder, sum, type, false);
  }
}

static void multiply_tile(Decoder *decoder, const Product *product, Tile *tile) {
  if (product->a == ELEMENT_E4M3 || product->a == ELEMENT_E5M2) return multiply_fp8(decoder, product, tile);
  const VectorUnit *unit = decoder->vector;
  Handler *run = product->d == ELEMENT_S32   ? unit->multiply_integers
                 : product->d == ELEMENT_F64 ? unit->multiply_doubles
                                             : unit->multiply_floats;
  unsigned at_once = product->a == ELEMENT_TF32 && product->shape.n == 16 ? 1 : tile->along;
  for (unsigned first = 0; first < tile->along; first += at_once) {
    emit_step(decoder, run, product->form, tile, first, first + at_once);
    rounded(decoder, product->rounding, *tile->sums);
  }
}

// C with one sum to a row, as f32 if `widens`.
static Terms read_sums(Decoder *decoder, Fragment fragment, bool widens) {
  Terms registers = fragment_source(decoder, 3, fragment), sums = {0};
  if (fragment.bits != 16) return registers;
  for (size_t i = 0; i < 2 * registers.count; i++) {
    Term half = unpacked(decoder, registers.items[i / 2], PTX_F16X2, (int)(i % 2));
    LIST_PUSH(decoder->scratch, &sums, widens ? float_in(decoder, half, PTX_F16, false) : half);
  }
  return sums;
}

static void assign_sums(Decoder *decoder, MatrixElement element, Terms sums, bool are_wide) {
  if (element != ELEMENT_F16) return assign_fragment(decoder, sums);
  for (size_t i = 0; are_wide && i < sums.count; i++)
    sums.items[i] = float_out(decoder, sums.items[i], PTX_F16, false);
  for (size_t i = 0; i < sums.count / 2; i++)
    sums.items[i] = packed(decoder, sums.items[2 * i], sums.items[2 * i + 1], PTX_F16X2);
  assign_fragment(decoder, (Terms){sums.items, sums.count / 2});
}

static void multiply_by_tiles(Decoder *decoder, const Product *product) {
  MatrixShape shape = product->shape;
  Fragment fragments[] = {fragment_of(shape, MATRIX_A, product->a), fragment_of(shape, MATRIX_B, product->b)};
  unsigned along = patches_along(*fragments), halves = shape.m * shape.n == 64 ? 1 : 2;
  if (!along || along > (product->a == ELEMENT_F64 ? MOST_PATCHES_ALONG : 2) ||
      along != patches_along(fragments[1]))
    return (void)refuse(decoder, "of its shape");
  size_t tall = is_done_transposed(shape);
  Terms a = fragment_source(decoder, 1 + tall, fragments[tall]),
        b = fragment_source(decoder, 2 - tall, fragments[!tall]);
  Terms sums = read_sums(decoder, fragment_of(shape, MATRIX_SUMS, product->c), !product->form.has_half_sums);
  // There are at most two tiles, which share either A or B. One of 8 rows is filled up with a copy of itself.
  for (size_t first = 0, index = 0; first < sums.count; first += SUMS, index++) {
    Tile tile = {.along = along};
    for (size_t i = 0; i < SUMS; i++) tile.sums[i] = sums.items[(first + i) % sums.count];
    for (size_t i = 0; i < along; i++) {
      for (size_t half = 0; half < 2; half++)
        tile.a[i][half] = a.items[((index * along + i) * halves + half % halves) % a.count];
      tile.b[i] = b.items[(index * along + i) % b.count];
    }
    multiply_tile(decoder, product, &tile);
    memcpy(sums.items + first, tile.sums, 2 * (size_t)halves * sizeof(Term));
  }
  assign_sums(decoder, product->d, sums, !product->form.has_half_sums);
}

// ---- m8n8k4 of f16 is four products, each among lanes 4q to 4q + 3 and the four that are 16 further on.

enum { QUAD_SIDE = 8, QUAD_DEPTH = 4 };

typedef struct {
  unsigned row, column;
} Cell;

static unsigned quad_line(unsigned lane) { return lane % 4 + lane / 16 * 4; }

static Cell quad_sum_cell(MatrixElement element, unsigned lane, unsigned i) {
  if (element == ELEMENT_F16) return (Cell){quad_line(lane), i};
  return (Cell){(lane & 1) + (i & 2) + lane / 16 * 4, (i & 5) + (lane & 2)};
}

// The inputs are the eight sums as f32, then A's two registers and B's.
static void run_quad_products(const Op *op, Warp *warp) {
  const Product *product = op->detail;
  const bool is_along_lines[] = {!product->is_a_by_columns, product->is_b_by_columns};
  f32 factors[4][2][QUAD_SIDE][QUAD_DEPTH], sums[4][QUAD_SIDE][QUAD_SIDE];
  for (unsigned lane = 0; lane < WARP_THREADS; lane++)
    for (unsigned i = 0; i < QUAD_SIDE; i++) {
      Cell cell = quad_sum_cell(product->c, lane, i);
      sums[lane / 4 % 4][cell.row][cell.column] = ((const f32 *)input(op, warp, i))[lane];
      cell = is_along_lines[i / 4] ? (Cell){quad_line(lane), i % 4} : (Cell){i % 4 + lane / 16 * 4, lane % 4};
      u32 pair = ((const u32 *)input(op, warp, QUAD_SIDE + i / 2))[lane];
      factors[lane / 4 % 4][i / 4][cell.row][cell.column] = from_half(pair >> i % 2 * 16);
    }
  for (unsigned lane = 0; lane < WARP_THREADS; lane++)
    for (unsigned i = 0; i < QUAD_SIDE; i++) {
      Cell cell = quad_sum_cell(product->d, lane, i);
      const f32 *a = factors[lane / 4 % 4][0][cell.row], *b = factors[lane / 4 % 4][1][cell.column];
      f32 sum = sums[lane / 4 % 4][cell.row][cell.column];
      if (product->d == ELEMENT_F16)
        sum = sum + (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
      else
        sum += 0.0F + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
      ((f32 *)output(op, warp, i))[lane] = canonical(sum);
    }
}

static void multiply_in_quads(Decoder *decoder, const Product *product) {
  const MatrixShape all_four = {4 * QUAD_SIDE, QUAD_SIDE, 2 * QUAD_DEPTH};
  Terms inputs = read_sums(decoder, fragment_of(all_four, MATRIX_SUMS, product->c), true), sums = {0};
  for (size_t index = 1; index <= 2; index++) {
    PtxOperands parts = fragment_operands(decoder, index, 2);
    for (size_t i = 0; i < 2; i++)
      LIST_PUSH(decoder->scratch, &inputs, value_of(decoder, &parts.items[i], PTX_B32));
  }
  for (size_t i = 0; i < QUAD_SIDE; i++) LIST_PUSH(decoder->scratch, &sums, temporary(decoder, WIDTH_32));
  Op *op = emit(decoder, run_quad_products, FLOW_ACROSS, sums, inputs);
  op->detail = arena_copy(decoder->arena, product, sizeof *product);
  op->site->cost = 400;
  assign_sums(decoder, product->d, sums, true);
}

// ---- The instructions

static bool is_signed_element(MatrixElement element) {
  return element == ELEMENT_S8 || element == ELEMENT_S4;
}

static TileForm take_tile_form(Decoder *decoder, const Product *product) {
  TileForm form = {.type = product->a == ELEMENT_TF32   ? PTX_TF32
                           : product->a == ELEMENT_BF16 ? PTX_BF16
                                                        : PTX_F16,
                   .bits = (uint8_t)matrix_element_bits(product->a),
                   .has_half_sums = product->c == ELEMENT_F16 && product->d == ELEMENT_F16,
                   .is_a_signed = is_signed_element(product->a),
                   .is_b_signed = is_signed_element(product->b)};
  if (product->d == ELEMENT_S32) form.saturates = take(decoder, "satfinite");
  if (take(decoder, "popc")) form.is_exclusive = take_choice(decoder, "and xor") == 1;
  return form;
}

void decode_matrix_product(Decoder *decoder, int variant) {
  (void)variant;
  emit_whole_warp(decoder);
  Product product = {take_matrix_shape(decoder), .rounding = take_rounding(decoder)};
  product.is_a_by_columns = take_choice(decoder, "row col") == 1;
  product.is_b_by_columns = take_choice(decoder, "row col") == 1;
  MatrixElement *elements[] = {&product.d, &product.a, &product.b, &product.c};
  for (size_t i = 0; i < COUNT_OF(elements); i++) *elements[i] = take_matrix_element(decoder);
  if (product.b == NO_ELEMENT &&
      str_starts(decoder->instruction->opcode, "wmma")) // It does not name f16 factors.
    product.c = product.a, product.a = product.b = ELEMENT_F16;
  if (product.c == NO_ELEMENT) return (void)refuse(decoder, "of its types");
  product.form = take_tile_form(decoder, &product);
  (product.a == ELEMENT_F16 && product.shape.k == QUAD_DEPTH ? multiply_in_quads
                                                             : multiply_by_tiles)(decoder, &product);
}

void decode_warp_matrix(Decoder *decoder, int variant) {
  int action = take_choice(decoder, "load store mma");
  if (action == 2)
    decode_matrix_product(decoder, variant);
  else
    decode_fragment_transfer(decoder, action == 0);
}
