// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.
#include "engine/emulator/decode/fragments.h"

#include "engine/emulator/launch.h"

// A row of registers, taken as 16-bit values, is an 8 x 8 matrix by rows.
enum { SIDE = 8, LINE_BYTES = SIDE * sizeof(uint16_t), MOST_MATRICES = 4 };

typedef uint16_t Square[SIDE][SIDE];

static void transpose(void *square) {
  Square from, to;
  memcpy(from, square, sizeof from);
  for (size_t row = 0; row < SIDE; row++)
    for (size_t column = 0; column < SIDE; column++) to[row][column] = from[column][row];
  memcpy(square, to, sizeof to);
}

static void run_transpose(const Op *op, Warp *warp) {
  memmove(output(op, warp, 0), input(op, warp, 0), ROW_BYTES);
  transpose(output(op, warp, 0));
}

static Term transposed_if(Decoder *decoder, bool transposes, Term square) {
  if (!transposes) return square;
  Term result = temporary(decoder, WIDTH_32);
  emit(decoder, run_transpose, FLOW_ACROSS, TERMS(result), TERMS(square))->site->cost = 4;
  return result;
}

// With values to store, or else to load.
static void emit_move(Decoder *decoder, Handler *run, AddressOperand address, bool is_load, Terms values) {
  Op *op = emit_access(decoder, run, address, is_load ? values : NO_TERMS, is_load ? NO_TERMS : values);
  op->site->address =
      (AddressUse){is_load ? USE_READ : USE_WRITE, address.form.space, address.base, address.offset};
}

// Lanes 8i to 8i + 7 give the addresses of matrix i's lines.
static void locate_lines(const Op *op, Warp *warp, AccessKind kind, size_t matrices,
                         uint8_t *lines[WARP_THREADS]) {
  Access access = access_of(op, warp, kind, 0, LINE_BYTES);
  access.lanes = ALL_LANES >> (WARP_THREADS - SIDE * matrices), access.payload = PAYLOAD_SQUARES;
  Mask global = warp->executor->launch->vector->locate(warp, &access, lines);
  if (global)
    warp_fault(warp, op, FAULT_ADDRESS, "%s gives %s an address that is not in shared memory",
               thread_name(warp, first_lane(global)), op->site->instruction->opcode);
}

static void run_load_squares(const Op *op, Warp *warp) {
  uint8_t *lines[WARP_THREADS];
  locate_lines(op, warp, ACCESS_READ, op->outputs, lines);
  for (size_t i = 0; i < op->outputs; i++) {
    uint8_t *square = output(op, warp, i);
    for (size_t line = 0; line < SIDE; line++)
      memcpy(square + line * LINE_BYTES, lines[i * SIDE + line], LINE_BYTES);
  }
}

static void run_store_squares(const Op *op, Warp *warp) {
  uint8_t *lines[WARP_THREADS];
  locate_lines(op, warp, ACCESS_WRITE, op->inputs - 1U, lines);
  for (size_t i = 0; i + 1 < op->inputs; i++) {
    const uint8_t *square = input(op, warp, 1 + i);
    for (size_t line = 0; line < SIDE; line++)
      memcpy(lines[i * SIDE + line], square + line * LINE_BYTES, LINE_BYTES);
  }
  access_changed(warp, false);
}

static void load_squares(Decoder *decoder, AddressOperand address, bool transposes, Terms squares) {
  FOR_EACH (square, squares) *square = temporary(decoder, WIDTH_32);
  emit_move(decoder, run_load_squares, address, true, squares);
  FOR_EACH (square, squares) *square = transposed_if(decoder, transposes, *square);
}

// The lanes leave such an instruction together too, and code relies on it.
static void leave_together(Decoder *decoder) {
  if (decoder->image->has_shadows) emit_whole_warp(decoder);
}

static void take_square_shape(Decoder *decoder) {
  emit_whole_warp(decoder);
  if (!take(decoder, "m8n8") || !take(decoder, "b16")) refuse(decoder, "of its shape");
}

void decode_matrix_transfer(Decoder *decoder, int is_load) {
  take_square_shape(decoder);
  int choice = take_choice(decoder, "x1 x2 x4");
  bool transposes = take(decoder, "trans");
  Terms squares = {(Term[MOST_MATRICES]){0}, choice < 0 ? 1 : 1U << choice};
  AddressOperand address = address_of(decoder, operand(decoder, is_load), take_space(decoder));
  if (is_load) {
    load_squares(decoder, address, transposes, squares);
    assign_fragment(decoder, squares);
    return leave_together(decoder);
  }
  PtxOperands parts = fragment_operands(decoder, 1, squares.count);
  for (size_t i = 0; i < squares.count; i++)
    squares.items[i] = transposed_if(decoder, transposes, value_of(decoder, &parts.items[i], PTX_B32));
  emit_move(decoder, run_store_squares, address, false, squares);
  leave_together(decoder);
}

void decode_matrix_transpose(Decoder *decoder, int variant) {
  (void)variant;
  take_square_shape(decoder);
  assign(decoder, transposed_if(decoder, take(decoder, "trans"), source(decoder, 1, PTX_B32)));
}

// ---- wmma's fragments. Their accesses are the ordinary ones that ptxas makes of them.

typedef struct {
  Fragment fragment;
  bool is_load;
  bool is_crosswise; // Memory has the fragment's lines side by side, so that a run's elements are apart.
  AddressOperand address;
  Term stride;
} Transfer;

// Where each lane's element is: how many strides on, and how many elements after that.
typedef struct {
  uint32_t strides[WARP_THREADS], elements[WARP_THREADS];
} Spots;

// The inputs are the matrix's address and the stride. `flags` is an element's bits.
static void run_spot_addresses(const Op *op, Warp *warp) {
  const Spots *spots = op->detail;
  const uint32_t *stride = input(op, warp, 1);
  uint32_t offsets[WARP_THREADS], bits = op->flags;
  for (size_t lane = 0; lane < WARP_THREADS; lane++)
    offsets[lane] = spots->strides[lane] * stride[lane] + spots->elements[lane];
  if (*op->site->widths == WIDTH_64) {
    uint64_t *result = output(op, warp, 0);
    const uint64_t *start = input(op, warp, 0);
    for (size_t lane = 0; lane < WARP_THREADS; lane++)
      result[lane] = start[lane] + (uint64_t)offsets[lane] * bits / 8;
  } else {
    uint32_t *result = output(op, warp, 0);
    const uint32_t *start = input(op, warp, 0);
    for (size_t lane = 0; lane < WARP_THREADS; lane++) result[lane] = start[lane] + offsets[lane] * bits / 8;
  }
}

static AddressOperand spot_addresses(Decoder *decoder, const Transfer *transfer, const Spots *spots) {
  AddressOperand address = transfer->address;
  address.base = temporary(decoder, width_of(decoder, address.base));
  Op *op = emit(decoder, run_spot_addresses, FLOW_SUM, TERMS(address.base),
                TERMS(transfer->address.base, transfer->stride));
  op->detail = spots, op->flags = transfer->fragment.bits, op->site->cost = 3;
  return address;
}

// The element that is `line` and `along` from a patch's start. As a square, a patch is read the way it lies.
static void set_spot(Spots *spots, unsigned lane, const Transfer *transfer, unsigned patch, unsigned line,
                     unsigned along) {
  PatchStart start = patch_start(transfer->fragment, patch);
  bool is_crosswise = transfer->is_crosswise, swaps = is_crosswise && transfer->fragment.bits != 16;
  spots->strides[lane] = (is_crosswise ? start.along : start.line) + (swaps ? along : line);
  spots->elements[lane] = (is_crosswise ? start.line : start.along) + (swaps ? line : along);
}

// Moves `values`, of `bytes` each, from element `first` of each lane's run on.
static void move_run(Decoder *decoder, const Transfer *transfer, unsigned patch, unsigned first,
                     unsigned bytes, Terms values) {
  Spots *spots = NEW(decoder->arena, Spots);
  for (unsigned lane = 0; lane < WARP_THREADS; lane++)
    set_spot(spots, lane, transfer, patch, lane / 4, lane % 4 * transfer->fragment.run + first);
  AddressOperand address = spot_addresses(decoder, transfer, spots);
  size_t size = (size_t)__builtin_ctz(bytes), count = (size_t)__builtin_ctzl(values.count);
  if (!transfer->is_load)
    return emit_move(decoder, decoder->vector->store[size][count], address, false, values);
  FOR_EACH (value, values) *value = temporary(decoder, bytes == 8 ? WIDTH_64 : WIDTH_32);
  emit_move(decoder, decoder->vector->load[size][count], address, true, values);
}

static void move_patch(Decoder *decoder, const Transfer *transfer, unsigned patch, Terms values) {
  unsigned bits = transfer->fragment.bits, register_bytes = bits == 64 ? 8 : 4;
  if (bits == 16) {
    if (!transfer->is_load) *values.items = transposed_if(decoder, transfer->is_crosswise, *values.items);
    move_run(decoder, transfer, patch, 0, register_bytes, values);
    if (transfer->is_load) *values.items = transposed_if(decoder, transfer->is_crosswise, *values.items);
  } else if (!transfer->is_crosswise) {
    move_run(decoder, transfer, patch, 0, register_bytes, values);
  } else if (bits >= 32) {
    for (unsigned i = 0; i < values.count; i++)
      move_run(decoder, transfer, patch, i, register_bytes, (Terms){values.items + i, 1});
  } else if (bits == 8 && transfer->is_load) {
    Term bytes[4];
    for (unsigned i = 0; i < COUNT_OF(bytes); i++)
      move_run(decoder, transfer, patch, i, 1, (Terms){bytes + i, 1});
    Term low = packed(decoder, bytes[0], bytes[1], PTX_B16);
    *values.items = packed(decoder, low, packed(decoder, bytes[2], bytes[3], PTX_B16), PTX_B32);
  } else {
    refuse(decoder, "of its layout");
  }
}

static void load_patches_as_squares(Decoder *decoder, const Transfer *transfer, Terms values) {
  for (unsigned first = 0; first < values.count; first += MOST_MATRICES) {
    Terms squares = {values.items + first, values.count < MOST_MATRICES ? values.count : MOST_MATRICES};
    Spots *spots = NEW(decoder->arena, Spots);
    for (unsigned lane = 0; lane < SIDE * squares.count; lane++)
      set_spot(spots, lane, transfer, first + lane / SIDE, lane % SIDE, 0);
    load_squares(decoder, spot_addresses(decoder, transfer, spots), transfer->is_crosswise, squares);
  }
}

void decode_fragment_transfer(Decoder *decoder, bool is_load) {
  emit_whole_warp(decoder);
  int letter = take_choice(decoder, "a b c d");
  MatrixRole role = letter == 0 ? MATRIX_A : letter == 1 ? MATRIX_B : MATRIX_SUMS;
  MatrixShape shape = take_matrix_shape(decoder);
  MatrixElement element = take_matrix_element(decoder);
  if (element == NO_ELEMENT) return (void)refuse(decoder, "of its type");
  Fragment fragment = fragment_of(shape, role, element);
  if (!patch_count(fragment)) return (void)refuse(decoder, "of its shape");
  Transfer transfer = {fragment, is_load,
                       (take_choice(decoder, "row col") == 1) != fragment.lines_are_columns};
  transfer.address = address_of(decoder, operand(decoder, is_load), take_space(decoder));
  transfer.stride = operand_count(decoder) > 2
                        ? source(decoder, 2, PTX_U32)
                        : constant_32(decoder, transfer.is_crosswise ? fragment.lines : fragment.length);
  size_t each = patch_registers(fragment), count = each * patch_count(fragment);
  Terms values = is_load ? (Terms){NEW_ARRAY(decoder->scratch, Term, count), count}
                         : fragment_source(decoder, 1, fragment);
  if (role != MATRIX_SUMS && fragment.bits == 16 && transfer.address.form.space == SPACE_SHARED)
    load_patches_as_squares(decoder, &transfer, values);
  else
    for (unsigned patch = 0; patch < patch_count(fragment); patch++)
      move_patch(decoder, &transfer, patch, (Terms){values.items + patch * each, each});
  if (is_load) assign_fragment(decoder, values);
  leave_together(decoder);
}
