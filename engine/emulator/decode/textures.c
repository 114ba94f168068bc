// tex, tld4 and txq, on texture objects with one level and up to two dimensions.
#include "engine/emulator/textures.h"

#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/launch.h"
#include "engine/emulator/vector/arithmetic.h"

#include <inttypes.h>

enum { INPUT_HANDLE, INPUT_X, INPUT_Y, INPUT_OFFSET_X, INPUT_OFFSET_Y };
enum { NO_GATHER = -1 };

// The `detail` of a tex or a tld4.
typedef struct {
  bool has_integers, is_fetch;
  int gathered; // The channel, or NO_GATHER.
} Form;

// The texels that each lane reads, for lanes that share a texture.
typedef struct {
  uint64_t addresses[CORNERS][WARP_THREADS];
  uint32_t weights[2][WARP_THREADS];
  uint8_t texels[CORNERS][WARP_THREADS * MOST_CHANNELS * sizeof(uint32_t)];
} Footprints;

static const Texture *texture_of(const Op *op, Warp *warp, unsigned lane) {
  uint64_t handle = input_lane(op, warp, INPUT_HANDLE, lane);
  const Texture *texture = texture_find(handle);
  if (!texture)
    warp_fault(warp, op, FAULT_TEXTURE, "%s uses %#" PRIx64 ", which is no texture object",
               thread_name(warp, lane), handle);
  return texture;
}

// False if integer coordinates lie outside, where there are only zeros.
static bool place_lane(const Op *op, const Warp *warp, const Texture *texture, unsigned lane, bool is_between,
                       Footprints *prints) {
  const Form *form = op->detail;
  const PlanTexture *plan = &texture->plan;
  const uint32_t extents[] = {plan->width, plan->height};
  uint32_t sides[2][2];
  for (size_t axis = 0; axis < 2; axis++) {
    uint32_t coordinate = (uint32_t)input_lane(op, warp, INPUT_X + axis, lane);
    TexelPosition position = form->has_integers
                                 ? (TexelPosition){(int32_t)coordinate}
                                 : texture_locate(plan, extents[axis], f32_of(coordinate), is_between);
    // An offset has four bits.
    int32_t offset = (int32_t)((uint32_t)input_lane(op, warp, INPUT_OFFSET_X + axis, lane) << 28) >> 28;
    if (form->has_integers && coordinate + (uint32_t)offset >= extents[axis]) return false;
    for (int32_t side = 0; side < 2; side++)
      sides[axis][side] = texture_confine(plan, extents[axis], position.index + offset + side);
    prints->weights[axis][lane] = position.weight;
    // A texel with no weight is not read, so it neither races nor spreads doubt.
    if (!position.weight && form->gathered == NO_GATHER) sides[axis][1] = sides[axis][0];
  }
  for (size_t corner = 0; corner < CORNERS; corner++)
    prints->addresses[corner][lane] =
        texture->buffer +
        ((uint64_t)sides[1][corner / 2] * plan->width + sides[0][corner % 2]) * texel_bytes(plan);
  return true;
}

static uint32_t stored_channel(const PlanTexture *plan, const Footprints *prints, size_t corner,
                               unsigned lane, size_t channel) {
  return (uint32_t)load_bits(
      prints->texels[corner] + lane * texel_bytes(plan) + channel * format_bytes(plan->format), plan->format);
}

static uint32_t result_of(const Form *form, const PlanTexture *plan, const Footprints *prints, unsigned lane,
                          size_t index) {
  static const size_t gather_order[] = {2, 3, 1, 0};
  size_t channel = form->gathered == NO_GATHER ? index : (size_t)form->gathered;
  if (channel >= plan->channels) return 0;
  if (form->gathered != NO_GATHER || form->has_integers || !(plan->sampling & SAMPLING_LINEAR)) {
    size_t corner = form->gathered == NO_GATHER ? 0 : gather_order[index];
    return texture_convert(plan, stored_channel(plan, prints, corner, lane, channel), form->has_integers);
  }
  uint32_t stored[CORNERS];
  for (size_t corner = 0; corner < CORNERS; corner++)
    stored[corner] = stored_channel(plan, prints, corner, lane, channel);
  return texture_filter(plan, stored, prints->weights[0][lane], prints->weights[1][lane]);
}

static void sample(const Op *op, Warp *warp, const Texture *texture, Mask lanes) {
  const Form *form = op->detail;
  const PlanTexture *plan = &texture->plan;
  const Observer *observer = warp->executor->launch->observer;
  if (form->is_fetch != !!(plan->sampling & SAMPLING_FETCHED))
    warp_fault(warp, op, FAULT_TEXTURE,
               "%s reads the texture over %s, which is %s tex1Dfetch; a GPU gives zeros",
               thread_name(warp, first_lane(lanes)), memory_near(texture->buffer)->name,
               form->is_fetch ? "not for" : "only for");
  bool is_between = !form->has_integers && (plan->sampling & SAMPLING_LINEAR || form->gathered != NO_GATHER);
  Footprints prints;
  Mask inside = 0;
  FOR_LANES (lane, lanes) inside |= (Mask)place_lane(op, warp, texture, lane, is_between, &prints) << lane;
  for (size_t corner = 0; inside && corner < (is_between ? CORNERS : 1); corner++) {
    Access access = {
        op, ACCESS_READ, SPACE_GLOBAL, inside, (uint32_t)texel_bytes(plan), prints.addresses[corner]};
    access.payload = PAYLOAD_NONE;
    if (warp->counter && !corner) counter_note_fetch(warp, &access);
    if (observer) access.refused = observer->accessing(observer->state, warp, &access, NULL);
    access_each_lane(warp, &access, prints.texels[corner]);
  }
  for (size_t index = 0; index < op->outputs; index++)
    FOR_LANES (lane, lanes)
      set_output_lane(op, warp, index, lane,
                      inside >> lane & 1 ? result_of(form, plan, &prints, lane, index) : 0);
}

static void run_texture(const Op *op, Warp *warp) {
  for (Mask left = warp->active, same; left; left &= ~same) {
    const Texture *texture = texture_of(op, warp, first_lane(left));
    same = 0;
    FOR_LANES (lane, left)
      same |= (Mask)(input_lane(op, warp, INPUT_HANDLE, lane) == texture->handle) << lane;
    sample(op, warp, texture, same);
  }
}

static Term handle_of(Decoder *decoder, const PtxOperand *address) {
  const PtxSymbol *symbol = operand_symbol(decoder, address);
  if (!symbol || symbol->space != SPACE_REGISTER)
    return refuse(decoder, "it names a texture reference, not an object");
  return value_of(decoder, &(PtxOperand){.name = address->name}, PTX_U64);
}

// Sets the first `count` terms from a vector operand.
static void read_vector(Decoder *decoder, const PtxOperand *vector, PtxType type, size_t count, Term *terms) {
  PtxOperands parts = operand_parts(decoder, vector);
  if (parts.count < count) return (void)refuse(decoder, "of its operands");
  for (size_t i = 0; i < count; i++) terms[i] = value_of(decoder, &parts.items[i], type);
}

// The results are f32 or integers here, whatever the instruction's type.
static void assign_results(Decoder *decoder, PtxOperands targets, PtxType type, const Term *results) {
  if (targets.count != (is_packed(type) ? 2 : MOST_CHANNELS))
    return (void)refuse(decoder, "of its destination");
  bool is_half = type == PTX_F16 || is_packed(type);
  for (size_t i = 0; i < targets.count; i++) {
    Term value =
        is_half ? float_out(decoder, results[is_packed(type) ? 2 * i : i], PTX_F16, false) : results[i];
    if (is_packed(type))
      value = packed(decoder, value, float_out(decoder, results[2 * i + 1], PTX_F16, false), type);
    if (!is_half) value = APPLY(decoder, OP_MOVE_32, value);
    assign_to(decoder, &targets.items[i], value);
  }
}

void decode_texture(Decoder *decoder, int gathers) {
  Form *form = NEW(decoder->arena, Form);
  form->gathered = gathers ? take_choice(decoder, "r g b a") : NO_GATHER;
  // With one level, a level of detail or two gradients change nothing.
  int detail = take_choice(decoder, "base level grad");
  size_t offset_at = 2 + (size_t)(detail < 0 ? 0 : detail);
  int geometry = take_choice(decoder, "1d 2d");
  take(decoder, "v2 v4");
  PtxType type = take_type(decoder), coordinate_type = take_type(decoder);
  const PtxOperand *address = operand(decoder, 1), *targets = operand(decoder, 0);
  if (geometry < 0 || address->items.count != 1 || operand_count(decoder) > offset_at + 1)
    return (void)refuse(decoder, "a script's textures are plain ones of 1 or 2 dimensions");
  size_t rank = (size_t)geometry + 1;
  form->has_integers = !is_float(coordinate_type), form->is_fetch = form->has_integers && rank == 1;

  Term zero = constant_32(decoder, 0), inputs[] = {handle_of(decoder, address), zero, zero, zero, zero},
       results[MOST_CHANNELS];
  read_vector(decoder, address->items.items, coordinate_type, rank, inputs + INPUT_X);
  if (operand_count(decoder) > offset_at)
    read_vector(decoder, operand(decoder, offset_at), PTX_S32, rank, inputs + INPUT_OFFSET_X);
  for (size_t i = 0; i < MOST_CHANNELS; i++) results[i] = temporary(decoder, WIDTH_32);
  Op *op = emit(decoder, run_texture, FLOW_VALUE, (Terms){results, MOST_CHANNELS},
                (Terms){inputs, COUNT_OF(inputs)});
  op->detail = form, op->flags = ((AccessForm){.space = SPACE_GLOBAL}).flags;
  op->site->cost = 400;
  if (targets->kind == OPERAND_PAIR) { // Whether the texels are resident.
    assign_to(decoder, &targets->items.items[1], constant(decoder, WIDTH_PREDICATE, ALL_LANES));
    targets = targets->items.items;
  }
  assign_results(decoder, operand_parts(decoder, targets), type, results);
}

static void run_query(const Op *op, Warp *warp) {
  FOR_LANES (lane, warp->active) {
    const PlanTexture *plan = &texture_of(op, warp, lane)->plan;
    set_output_lane(op, warp, 0, lane, op->flags ? plan->height : plan->width);
  }
}

void decode_texture_query(Decoder *decoder, int variant) {
  (void)variant;
  int axis = take_choice(decoder, "width height");
  take_type(decoder);
  Term result = temporary(decoder, WIDTH_32);
  emit(decoder, run_query, FLOW_VALUE, TERMS(result), TERMS(handle_of(decoder, operand(decoder, 1))))->flags =
      (uint32_t)axis;
  assign(decoder, result);
}
