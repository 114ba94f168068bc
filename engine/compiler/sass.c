#include "engine/compiler/sass.h"

#include <sys/param.h>

enum { INSTRUCTION_BYTES = 16, OPCODE_BITS = 0x1ff, SIZE_BYTE = 9, FIRST_CAPABILITY = 70 };

typedef enum { MOVES_NOTHING, MOVES_IN, MOVES_OUT } Movement;

static const struct {
  const char *mnemonic;
  SassKind kind;
  Movement movement;
} opcodes[OPCODE_BITS + 1] = {
    [0x02] = {"MOV"},
    [0x07] = {"SEL", SASS_INTEGER},
    [0x08] = {"FSEL", SASS_FP32},
    [0x09] = {"FMNMX", SASS_FP32},
    [0x0b] = {"FSETP", SASS_FP32},
    [0x0c] = {"ISETP", SASS_INTEGER},
    [0x10] = {"IADD3", SASS_INTEGER},
    [0x11] = {"LEA", SASS_INTEGER},
    [0x12] = {"LOP3", SASS_INTEGER},
    [0x13] = {"IABS", SASS_INTEGER},
    [0x16] = {"PRMT", SASS_INTEGER},
    [0x17] = {"IMNMX", SASS_INTEGER},
    [0x19] = {"SHF", SASS_INTEGER},
    [0x1b] = {"BMSK", SASS_INTEGER},
    [0x20] = {"FMUL", SASS_FP32},
    [0x21] = {"FADD", SASS_FP32},
    [0x23] = {"FFMA", SASS_FP32},
    [0x24] = {"IMAD", SASS_INTEGER},
    [0x25] = {"IMAD", SASS_INTEGER},
    [0x26] = {"IDP", SASS_INTEGER},
    [0x27] = {"IMAD", SASS_INTEGER},
    [0x28] = {"DMUL", SASS_FP64},
    [0x29] = {"DADD", SASS_FP64},
    [0x2a] = {"DSETP", SASS_FP64},
    [0x2b] = {"DFMA", SASS_FP64},
    [0x30] = {"HADD2", SASS_FP16},
    [0x31] = {"HFMA2", SASS_FP16},
    [0x32] = {"HMUL2", SASS_FP16},
    [0x35] = {"HFMA2", SASS_FP16},
    [0x36] = {"VIADD", SASS_INTEGER},
    [0x37] = {"IMMA", SASS_TENSOR},
    [0x3a] = {"MOVM", SASS_WARP},
    [0x3b] = {"LDSM", SASS_SHARED},
    [0x3c] = {"HMMA", SASS_TENSOR},
    [0x3e] = {"F2FP", SASS_CONVERSION},
    [0x3f] = {"DMMA", SASS_TENSOR},
    [0x44] = {"STSM", SASS_SHARED},
    [0x45] = {"I2FP", SASS_CONVERSION},
    [0x46] = {"VIADDMNMX", SASS_INTEGER},
    [0x48] = {"VIMNMX", SASS_INTEGER},
    [0x7a] = {"QMMA", SASS_TENSOR},
    [0x7f] = {"OMMA", SASS_TENSOR},
    [0x86] = {"VOTEU", SASS_WARP},
    [0x06] = {"VOTE", SASS_WARP},
    [0x8c] = {"UISETP", SASS_INTEGER},
    [0x90] = {"UIADD3", SASS_INTEGER},
    [0x91] = {"ULEA", SASS_INTEGER},
    [0x92] = {"ULOP3", SASS_INTEGER},
    [0x97] = {"UIADD3", SASS_INTEGER},
    [0x99] = {"USHF", SASS_INTEGER},
    [0xa4] = {"UIMAD", SASS_INTEGER},
    [0xa5] = {"UIMAD", SASS_INTEGER},
    [0xb9] = {"ULDC", SASS_CONSTANT},
    [0xcc] = {"CREDUX", SASS_WARP},
    [0x100] = {"FLO", SASS_INTEGER},
    [0x101] = {"BREV", SASS_INTEGER},
    [0x102] = {"FCHK", SASS_FP32},
    [0x104] = {"F2F", SASS_CONVERSION},
    [0x105] = {"F2I", SASS_CONVERSION},
    [0x106] = {"I2F", SASS_CONVERSION},
    [0x107] = {"FRND", SASS_CONVERSION},
    [0x108] = {"MUFU", SASS_SPECIAL},
    [0x109] = {"POPC", SASS_INTEGER},
    [0x110] = {"F2F", SASS_CONVERSION},
    [0x111] = {"F2I", SASS_CONVERSION},
    [0x112] = {"I2F", SASS_CONVERSION},
    [0x118] = {"NOP"},
    [0x11d] = {"BAR", SASS_BARRIER},
    [0x141] = {"BSYNC", SASS_CONTROL},
    [0x143] = {"CALL", SASS_CONTROL},
    [0x144] = {"CALL", SASS_CONTROL},
    [0x145] = {"BSSY", SASS_CONTROL},
    [0x147] = {"BRA", SASS_CONTROL},
    [0x148] = {"WARPSYNC", SASS_WARP},
    [0x14d] = {"EXIT", SASS_CONTROL},
    [0x150] = {"RET", SASS_CONTROL},
    [0x160] = {"TEX", SASS_TEXTURE},
    [0x161] = {"TEX", SASS_TEXTURE},
    [0x163] = {"TLD4", SASS_TEXTURE},
    [0x164] = {"TLD4", SASS_TEXTURE},
    [0x166] = {"TLD", SASS_TEXTURE},
    [0x167] = {"TLD", SASS_TEXTURE},
    [0x180] = {"LD", SASS_GENERIC, MOVES_IN},
    [0x181] = {"LDG", SASS_GLOBAL, MOVES_IN},
    [0x182] = {"LDC", SASS_CONSTANT},
    [0x183] = {"LDL", SASS_LOCAL, MOVES_IN},
    [0x184] = {"LDS", SASS_SHARED, MOVES_IN},
    [0x185] = {"ST", SASS_GENERIC, MOVES_OUT},
    [0x186] = {"STG", SASS_GLOBAL, MOVES_OUT},
    [0x187] = {"STL", SASS_LOCAL, MOVES_OUT},
    [0x188] = {"STS", SASS_SHARED, MOVES_OUT},
    [0x189] = {"SHFL", SASS_WARP},
    [0x18a] = {"ATOM", SASS_ATOMIC},
    [0x18b] = {"ATOM", SASS_ATOMIC},
    [0x18c] = {"ATOMS", SASS_ATOMIC},
    [0x18d] = {"ATOMS", SASS_ATOMIC},
    [0x18e] = {"RED", SASS_ATOMIC},
    [0x192] = {"MEMBAR", SASS_BARRIER},
    [0x1a1] = {"MATCH", SASS_WARP},
    [0x1a3] = {"ATOMG", SASS_ATOMIC},
    [0x1a6] = {"RED", SASS_ATOMIC},
    [0x1a7] = {"SYNCS", SASS_BARRIER},
    [0x1a8] = {"ATOMG", SASS_ATOMIC},
    [0x1a9] = {"ATOMG", SASS_ATOMIC},
    [0x1ac] = {"LDCU", SASS_CONSTANT},
    [0x1ae] = {"LDGSTS", SASS_ASYNC_COPY},
    [0x1b4] = {"UTMALDG", SASS_TMA},
    [0x1b5] = {"UTMASTG", SASS_TMA},
    [0x1ba] = {"UBLKCP", SASS_TMA},
    [0x1c4] = {"REDUX", SASS_WARP},
    [0x1ea] = {"UTC", SASS_TENSOR},
    [0x1f0] = {"HGMMA", SASS_TENSOR},
    [0x1f1] = {"IGMMA", SASS_TENSOR},
    [0x1f3] = {"QGMMA", SASS_TENSOR},
};

static SassInstruction decode(const uint8_t *bytes, int capability) {
  static const unsigned sizes[] = {1, 1, 2, 2, 4, 8, 16, 16};
  unsigned opcode = (bytes[0] | (unsigned)bytes[1] << 8) & OPCODE_BITS;
  if (opcode == 0x35 && capability >= 120) return (SassInstruction){"IADD", SASS_INTEGER};
  Movement movement = opcodes[opcode].movement;
  return (SassInstruction){opcodes[opcode].mnemonic, opcodes[opcode].kind, movement == MOVES_OUT,
                           opcode == 0x18c && (bytes[1] & 0xf) == 0xf,
                           movement ? sizes[bytes[SIZE_BYTE] >> 1 & 7] : 0};
}

BuildCode build_code_read(Arena *arena, const Source *source, const Build *build, int capability) {
  BuildCode code = {ptx_lines_read(arena, source, build->ptx), NULL, cubin_ptx_lines(arena, build->cubin),
                    capability};
  code.by_line =
      NEW_ARRAY(arena, const PtxLine *, code.ptx.count ? (size_t)LIST_LAST(code.ptx)->ptx_line + 1 : 0);
  for (size_t i = code.ptx.count; i-- > 0;) code.by_line[code.ptx.items[i].ptx_line] = &code.ptx.items[i];
  return code;
}

const PtxLine *build_code_line(const BuildCode *build, int ptx_line) {
  return ptx_line > 0 && build->ptx.count && ptx_line <= LIST_LAST(build->ptx)->ptx_line
             ? build->by_line[ptx_line]
             : NULL;
}

static bool is_assemblers_own(const CodeLines *machine, uint64_t address) {
  FOR_EACH (function, machine->functions)
    if (address - function->start < function->code.size && strstr(function->symbol, "$__cuda_")) return true;
  return false;
}

static void add_function(Arena *arena, const BuildCode *build, const CodeFunction *function,
                         KernelCode *code) {
  size_t count = function->code.size / INSTRUCTION_BYTES, first = code->sass.count;
  int *starts = NEW_ARRAY(arena, int, count), line = 0;
  FOR_EACH (row, build->machine.rows)
    if (row->address - function->start < count * INSTRUCTION_BYTES)
      starts[(row->address - function->start) / INSTRUCTION_BYTES] = row->location.line;
  for (uint32_t i = 0; i < count; i++) {
    SassInstruction instruction =
        decode(function->code.data + (size_t)i * INSTRUCTION_BYTES, build->capability);
    instruction.function = function->symbol, instruction.offset = i * INSTRUCTION_BYTES;
    if (starts[i]) line = starts[i];
    if (starts[i] || !is_assemblers_own(&build->machine, function->start + instruction.offset))
      instruction.origin = build_code_line(build, line);
    LIST_PUSH(arena, &code->sass, instruction);
  }
  // The padding at the end.
  while (code->sass.count > first && LIST_LAST(code->sass)->mnemonic &&
         str_equal(LIST_LAST(code->sass)->mnemonic, "NOP"))
    code->sass.count--;
}

KernelCode kernel_code_read(Arena *arena, const BuildCode *build, const char *symbol) {
  KernelCode code = {ptx_lines_of_kernel(arena, build->ptx, symbol)};
  Strings functions = {0};
  for (size_t i = 0; i < code.ptx.count; i++)
    if (!i || code.ptx.items[i].function != code.ptx.items[i - 1].function)
      strings_intern(arena, &functions, code.ptx.items[i].function);
  FOR_EACH (function, build->machine.functions)
    if (build->capability >= FIRST_CAPABILITY && build->machine.rows.count &&
        strings_find(functions, function->symbol) >= 0)
      add_function(arena, build, function, &code);
  return code;
}

bool sass_is_spill(const SassInstruction *instruction) {
  const PtxLine *origin = instruction->origin;
  if (instruction->kind != SASS_LOCAL || !origin) return false;
  return !ptx_line_is(origin, instruction->is_store ? "st" : "ld") ||
         ptx_line_has(origin, "global shared const param");
}

const char *sass_kind_name(SassKind kind) {
#define SASS_WORDS(name, words) words,
  static const char *const names[] = {SASS_KINDS(SASS_WORDS)};
  return names[kind];
}
