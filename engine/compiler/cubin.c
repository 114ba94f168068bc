#include "engine/compiler/cubin.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <pthread.h>

typedef struct {
  const char *name, *section_name;
  GElf_Sym entry;
} Symbol;

typedef LIST(Symbol) Symbols;

static void choose_elf_version(void) { elf_version(EV_CURRENT); }

Elf *cubin_open(Arena *arena, Bytes cubin) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_elf_version);
  return elf_memory(arena_copy(arena, cubin.data, cubin.size), cubin.size);
}

static const char *section_name(Elf *elf, Elf_Scn *section) {
  size_t names;
  GElf_Shdr header;
  if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(section, &header)) return "";
  const char *name = elf_strptr(elf, names, header.sh_name);
  return name ? name : "";
}

static Elf_Scn *section_named(Elf *elf, const char *name) {
  Elf_Scn *section = NULL;
  while ((section = elf_nextscn(elf, section)) && !str_equal(section_name(elf, section), name)) continue;
  return section;
}

static Symbols read_symbols(Arena *arena, Elf *elf) {
  Symbols symbols = {0};
  Elf_Scn *table = section_named(elf, ".symtab");
  GElf_Shdr header;
  if (!gelf_getshdr(table, &header)) return symbols;
  for (GElf_Sym entry; gelf_getsym(elf_getdata(table, NULL), (int)symbols.count, &entry);) {
    const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
    LIST_PUSH(arena, &symbols, {name ? name : "", section_name(elf, elf_getscn(elf, entry.st_shndx)), entry});
  }
  return symbols;
}

static bool is_variable(const Symbol *symbol) {
  return symbol->entry.st_size && str_starts(symbol->section_name, ".nv.global");
}

bool cubin_variable(Arena *arena, Elf *elf, const char *name, Bytes *contents) {
  Symbols symbols = read_symbols(arena, elf);
  FOR_EACH (symbol, symbols) {
    if (!is_variable(symbol) || !str_equal(symbol->name, name)) continue;
    Elf_Data *data = elf_getdata(elf_getscn(elf, symbol->entry.st_shndx), NULL);
    uint8_t *copy = arena_alloc(arena, symbol->entry.st_size);
    if (data && data->d_buf)
      memcpy(copy, (uint8_t *)data->d_buf + symbol->entry.st_value, symbol->entry.st_size);
    *contents = (Bytes){copy, symbol->entry.st_size};
    return true;
  }
  return false;
}

Strings cubin_variables(Arena *arena, Bytes cubin) {
  Elf *elf = cubin_open(arena, cubin);
  Symbols symbols = read_symbols(arena, elf);
  Strings names = {0};
  FOR_EACH (symbol, symbols)
    if (is_variable(symbol) && symbol->name[0] != '$')
      LIST_PUSH(arena, &names, symbol->name); // $str is a literal.
  elf_end(elf);
  return names;
}

static uint64_t address_of(const Symbol *symbol) {
  return ((uint64_t)symbol->entry.st_shndx << 32) + symbol->entry.st_value;
}

// Every function's rows start at address 0 until their relocations are applied.
static void relocate_lines(Arena *arena, Elf *elf, const char *table, Symbols symbols) {
  Elf_Data *lines = elf_getdata(section_named(elf, table), NULL);
  Elf_Data *with_addends = elf_getdata(section_named(elf, str_printf(arena, ".rela%s", table)), NULL);
  Elf_Data *without = elf_getdata(section_named(elf, str_printf(arena, ".rel%s", table)), NULL);
  for (int i = 0; lines; i++) {
    GElf_Rela entry;
    GElf_Rel plain;
    if (without && gelf_getrel(without, i, &plain))
      entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    else if (!with_addends || !gelf_getrela(with_addends, i, &entry))
      return;
    uint64_t address;
    if (GELF_R_SYM(entry.r_info) >= symbols.count || entry.r_offset + sizeof address > lines->d_size)
      continue;
    memcpy(&address, (char *)lines->d_buf + entry.r_offset, sizeof address);
    address += address_of(&symbols.items[GELF_R_SYM(entry.r_info)]) + (uint64_t)entry.r_addend;
    memcpy((char *)lines->d_buf + entry.r_offset, &address, sizeof address);
  }
}

// The lines of the PTX have a table of their own, which libdw reads only under the usual name.
static void swap_names(Elf_Scn *first, Elf_Scn *second) {
  GElf_Shdr a, b;
  if (!gelf_getshdr(first, &a) || !gelf_getshdr(second, &b)) return;
  GElf_Word name = a.sh_name;
  a.sh_name = b.sh_name, b.sh_name = name;
  gelf_update_shdr(first, &a), gelf_update_shdr(second, &b);
}

static Location users_location(const Source *source, Dwarf_Lines *rows, Dwarf_Line *row) {
  enum { MOST_INLINING = 256 };
  int line = 0;
  if (!source) return (Location){NULL, dwarf_lineno(row, &line) == 0 ? line : 0};
  for (int depth = 0; row && depth < MOST_INLINING; depth++, row = dwarf_linecontext(rows, row)) {
    const char *path = dwarf_linesrc(row, NULL, NULL);
    const SourceFile *file = source_is_ptx(source) ? source->files.items
                             : path                ? source_file_at(source, path)
                                                   : NULL;
    if (file && dwarf_lineno(row, &line) == 0 && line) return (Location){file->label, line};
  }
  return (Location){0};
}

static Bytes code_of(Arena *arena, Elf *elf, const Symbol *function) {
  const Elf_Data *data = elf_getdata(elf_getscn(elf, function->entry.st_shndx), NULL);
  size_t start = function->entry.st_value, size = function->entry.st_size;
  if (!data || !data->d_buf || start + size > data->d_size) return (Bytes){0};
  return (Bytes){arena_copy(arena, (const uint8_t *)data->d_buf + start, size), size};
}

static CodeLines read_lines(Arena *arena, const Source *source, Bytes cubin) {
  bool is_ptx = !source || source_is_ptx(source);
  CodeLines lines = {0};
  Elf *elf = cubin_open(arena, cubin);
  Symbols symbols = read_symbols(arena, elf);
  FOR_EACH (symbol, symbols)
    if (GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC)
      LIST_PUSH(arena, &lines.functions, {symbol->name, address_of(symbol), code_of(arena, elf, symbol)});
  static const char SOURCE_TABLE[] = ".debug_line", PTX_TABLE[] = ".nv_debug_line_sass";
  relocate_lines(arena, elf, is_ptx ? PTX_TABLE : SOURCE_TABLE, symbols);
  if (is_ptx) swap_names(section_named(elf, SOURCE_TABLE), section_named(elf, PTX_TABLE));
  Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  Dwarf_CU *unit = NULL;
  Dwarf_Lines *rows;
  size_t count;
  for (Dwarf_Off offset = 0;
       dwarf_next_lines(dwarf, offset, &offset, &unit, NULL, NULL, &rows, &count) == 0;) {
    for (size_t i = 0; i < count; i++) {
      Dwarf_Line *row = dwarf_onesrcline(rows, i);
      Dwarf_Addr address;
      if (dwarf_lineaddr(row, &address) == 0)
        LIST_PUSH(arena, &lines.rows, {address, users_location(source, rows, row)});
    }
  }
  dwarf_end(dwarf);
  elf_end(elf);
  return lines;
}

CodeLines cubin_lines(Arena *arena, const Source *source, Bytes cubin) {
  return read_lines(arena, source, cubin);
}

CodeLines cubin_ptx_lines(Arena *arena, Bytes cubin) { return read_lines(arena, NULL, cubin); }

Location code_lines_locate(const CodeLines *lines, const char *symbol, uint64_t offset) {
  FOR_EACH (function, lines->functions) {
    if (!str_equal(function->symbol, symbol)) continue;
    const CodeRow *best = NULL;
    FOR_EACH (row, lines->rows)
      if (row->address >= function->start && row->address <= function->start + offset &&
          (!best || row->address >= best->address))
        best = row;
    if (best) return best->location;
  }
  return (Location){0};
}
