// The functions that the driver provides to device code: printf, assert, malloc and free.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/heap.h"
#include "engine/emulator/launch.h"

#include <stdlib.h>
#include <sys/param.h>

// One lane, in a call.
typedef struct {
  Warp *warp;
  const Op *op;
  unsigned lane;
  Arena *arena;
} Caller;

static uint8_t *passed_word(const Caller *caller, StackRange range, uint32_t at) {
  return stack_byte(caller->warp, caller->lane, caller->warp->frame->stack_start + range.offset + at);
}

static uint64_t argument(const Caller *caller, size_t index) {
  StackRange range = ((const CallSite *)caller->op->detail)->arguments.items[index];
  uint64_t value = 0;
  for (uint32_t at = 0; at < MIN(range.bytes, sizeof value); at += 4)
    memcpy((char *)&value + at, passed_word(caller, range, at), 4);
  return value;
}

static void give_result(const Caller *caller, uint64_t value) {
  FOR_EACH (range, ((const CallSite *)caller->op->detail)->results)
    for (uint32_t at = 0; at < MIN(range->bytes, sizeof value); at += 4) {
      const Warp *warp = caller->warp;
      memcpy(passed_word(caller, *range, at), (char *)&value + at, 4);
      if (warp->observer)
        *stack_shadow(warp, caller->lane, warp->frame->stack_start + range->offset + at) = 0;
    }
}

static uint64_t read_number(const Caller *caller, Address address, uint32_t bytes) {
  Address addresses[WARP_THREADS];
  uint8_t data[WARP_THREADS * sizeof(uint64_t)];
  addresses[caller->lane] = address;
  access_each_lane(caller->warp,
                   &(Access){caller->op, ACCESS_READ, SPACE_GENERIC, 1U << caller->lane, bytes, addresses},
                   data);
  uint64_t value = 0;
  memcpy(&value, data + (size_t)caller->lane * bytes, bytes);
  return value;
}

static const char *read_string(const Caller *caller, Address address) {
  if (!address) return "(null)";
  Text text = {caller->arena};
  for (char character; (character = (char)read_number(caller, address++, 1));)
    text_add_bytes(&text, &character, 1);
  return text_string(&text);
}

// Arguments lie one after another, each at a multiple of its size.
static uint64_t next_argument(const Caller *caller, Address *at, uint32_t bytes) {
  *at = roundup(*at, (Address)bytes) + bytes;
  return read_number(caller, *at - bytes, bytes);
}

// Prints the conversion at `*format`, which is past its %. The host's printf only sees a format that was
// built here.
static void print_conversion(const Caller *caller, const char **format, Address *arguments, Text *text) {
  enum { MOST_WIDTH = 4096 };
  const char *at = *format;
  Text own = {caller->arena};
  text_printf(&own, "%%%.*s", (int)strspn(at, "-+ #0"), at);
  at += strspn(at, "-+ #0");
  for (int part = 0; part < 2 && (!part || *at == '.'); part++) {
    char *end = (char *)(at += part) + 1;
    long number = *at == '*' ? (int32_t)next_argument(caller, arguments, 4)
                             : (long)MIN(strtoul(at, &end, 10), MOST_WIDTH);
    if (part ? number >= 0 : number != 0)
      text_printf(&own, "%s%ld", part ? "." : "", MAX(MIN(number, MOST_WIDTH), -MOST_WIDTH));
    at = end;
  }
  size_t size_length = strspn(at, "hlzjt");
  bool is_long = size_length && *at != 'h';
  char conversion = at[size_length];
  *format = at + size_length + (conversion != 0);
  if (!conversion || !strchr("diouxXcspfFeEgGaA", conversion))
    return text_printf(text, "%%%.*s", conversion && conversion != '%', &conversion);
  const char *spelled = str_printf(caller->arena, "%s%.*s%c", own.data,
                                   is_long && strchr("diouxX", conversion) ? 1
                                   : *at == 'h'                            ? (int)MIN(size_length, 2)
                                                                           : 0,
                                   is_long ? "l" : at, conversion);
  if (strchr("fFeEgGaA", conversion))
    text_printf(text, spelled, double_of(next_argument(caller, arguments, 8)));
  else if (conversion == 's')
    text_printf(text, spelled, read_string(caller, next_argument(caller, arguments, 8)));
  else if (conversion == 'p' || (is_long && conversion != 'c'))
    text_printf(text, spelled, next_argument(caller, arguments, 8));
  else
    text_printf(text, spelled, (int)next_argument(caller, arguments, 4));
}

static void call_printf(const Caller *caller) {
  Launch *launch = caller->warp->executor->launch;
  Address arguments = argument(caller, 1);
  Text text = {caller->arena};
  uint64_t count = 0;
  for (const char *format = read_string(caller, argument(caller, 0)); *format;) {
    size_t plain = strcspn(format, "%");
    text_add_bytes(&text, format, plain);
    if (!*(format += plain)) break;
    count += *++format != '%';
    print_conversion(caller, &format, &arguments, &text);
  }
  printed_add(launch->printed, text.data, text.size);
  give_result(caller, count);
}

static void call_assert(const Caller *caller) {
  warp_fault(caller->warp, caller->op, FAULT_ASSERTION, "assert(%s) failed in %s",
             read_string(caller, argument(caller, 0)), thread_name(caller->warp, caller->lane));
}

static void call_malloc(const Caller *caller) { give_result(caller, heap_allocate(argument(caller, 0))); }

static void call_free(const Caller *caller) {
  if (!heap_free(argument(caller, 0)))
    warp_fault(caller->warp, caller->op, FAULT_ADDRESS,
               "%s frees a pointer that malloc did not give, or that is free already",
               thread_name(caller->warp, caller->lane));
}

static const struct {
  const char *name;
  void (*call)(const Caller *caller);
  size_t arguments;
  unsigned cost;
} builtins[] = {{"vprintf", call_printf, 2, 4096},
                {"__assertfail", call_assert, 5, 1},
                {"malloc", call_malloc, 1, 256},
                {"free", call_free, 1, 256}};

static void run_builtin(const Op *op, Warp *warp) {
  launch_take_turn(warp);
  Arena *scratch = &warp->executor->scratch;
  FOR_LANES (lane, warp->active) builtins[op->immediate].call(&(Caller){warp, op, lane, scratch});
  arena_free(scratch);
}

Op *emit_builtin(Decoder *decoder, const char *name, size_t arguments) {
  Op *op = emit(decoder, run_builtin, FLOW_VALUE, NO_TERMS, NO_TERMS);
  while ((size_t)op->immediate < COUNT_OF(builtins) &&
         !(str_equal(builtins[op->immediate].name, name) && builtins[op->immediate].arguments == arguments))
    op->immediate++;
  if (op->immediate == COUNT_OF(builtins))
    refuse(decoder, "it calls %s, which is not defined in this source", name);
  else
    op->site->cost = builtins[op->immediate].cost;
  decoder->image->uses_heap |= str_equal(name, "malloc");
  return op;
}
