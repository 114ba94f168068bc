#include "tests/differential/forms.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

enum { BLOCK_THREADS = 128, BUFFER_BYTES = 4 << 20 };

// What `ld.param` and `ld.const` read.
static const uint64_t NAMED_WORDS[] = {0x80f17fe2d3c4b5a6, 0xf123456789abcdef, 0x0fedcba987654321,
                                       0x7f80ff0001fe8081};

// ---- Choices

typedef struct {
  Arena *arena;
  const char *chosen[26]; // By name.
  Strings texts;
} Expansion;

static void add_part(Text *text, const char *word, int part) {
  while (part--) word = strchr(word, '/') + 1;
  size_t length = strcspn(word, "/ >");
  if (length != 1 || *word != '-') text_add_bytes(text, word, length);
}

static void expand(Expansion *expansion, const char *rest, Text *text) {
  const char *open = strchrnul(rest, '<'), *word = open + 1;
  text_add_bytes(text, rest, (size_t)(open - rest));
  if (!*open) {
    LIST_PUSH(expansion->arena, &expansion->texts, str_copy(expansion->arena, text->data, text->size));
    return;
  }
  const char *close = strchr(open, '>'), **chosen = isupper(*word) ? &expansion->chosen[*word - 'A'] : NULL;
  if (chosen && word[1] != ':') {
    add_part(text, *chosen, isdigit(word[1]) ? word[1] - '1' : 0);
    expand(expansion, close + 1, text);
    return;
  }
  size_t size = text->size;
  for (word += chosen ? 2 : 0; word < close; word += strcspn(word, " >") + 1) {
    if (chosen) *chosen = word;
    text->size = size;
    add_part(text, word, 0);
    expand(expansion, close + 1, text);
  }
}

Strings pattern_expand(Arena *arena, const Pattern *pattern) {
  Expansion expansion = {arena};
  expand(&expansion, pattern->text, &(Text){arena});
  return expansion.texts;
}

// ---- Kernels
//
// Operands come from memory and results go straight back to it, so that ptxas has nothing to fold or fuse.

typedef struct {
  Arena *arena;
  Form form;
  Text before, body, after;
  int names;
  size_t scratch_bytes;
} Builder;

static int declare(Builder *builder, const Kind *kind) {
  if (kind->bytes == 1)
    text_printf(&builder->before, ".reg .pred %%v%d; ", builder->names);
  else
    text_printf(&builder->before, ".reg .b%u %%v%d; ", 8 * kind->bytes, builder->names);
  return builder->names++;
}

// Adds a column, and points %at to this thread's place in it.
static size_t add_column(Builder *builder, Text *text, Kinds *columns, const Kind *kind, const char *base) {
  size_t offset = kinds_bytes(*columns) * builder->form.pattern->threads;
  LIST_PUSH(builder->arena, columns, kind);
  text_printf(text, "mad.wide.u32 %%at, %%thread, %u, %s; ", kind->bytes, base);
  return offset;
}

static void load_operand(Builder *builder, const Kind *kind, int name) {
  Text *text = &builder->before;
  size_t offset = add_column(builder, text, &builder->form.operands, kind, "%operands");
  if (kind->bytes == 1)
    text_printf(text, "ld.global.u8 %%word, [%%at+%zu]; setp.ne.u32 %%v%d, %%word, 0; ", offset, name);
  else
    text_printf(text, "ld.global.b%u %%v%d, [%%at+%zu]; ", 8 * kind->bytes, name, offset);
}

static void store_result(Builder *builder, const Kind *kind, int name) {
  Text *text = &builder->after;
  size_t offset = add_column(builder, text, &builder->form.results, kind, "%results");
  if (kind->bytes == 1)
    text_printf(text, "selp.u32 %%word, 1, 0, %%v%d; st.global.u8 [%%at+%zu], %%word; ", name, offset);
  else
    text_printf(text, "st.global.b%u [%%at+%zu], %%v%d; ", 8 * kind->bytes, offset, name);
}

// "f32" or "f32*4". The count is 0 for the first.
static const Kind *read_kind(const char **at, unsigned *count) {
  const char *name = *at;
  while (isalnum(**at)) ++*at;
  const Kind *kind = kind_named(name, (size_t)(*at - name));
  assert(kind);
  *count = **at == '*' ? (unsigned)strtoul(*at + 1, (char **)at, 10) : 0;
  return kind;
}

static void add_registers(Builder *builder, const char **at, bool is_result) {
  unsigned count;
  const Kind *kind = read_kind(at, &count);
  if (count) text_add(&builder->body, "{");
  for (unsigned i = 0; i == 0 || i < count; i++) {
    int name = declare(builder, kind);
    (is_result ? store_result : load_operand)(builder, kind, name);
    if (is_result && strchr(builder->form.text, '@') && kind->bytes == 1)
      text_printf(&builder->before, "mov.pred %%v%d, 0; ", name);
    else if (is_result && strchr(builder->form.text, '@'))
      text_printf(&builder->before, "mov.b%u %%v%d, 0; ", 8 * kind->bytes, name);
    text_printf(&builder->body, "%s%%v%d", i ? ", " : "", name);
  }
  if (count) text_add(&builder->body, "}");
}

// Sets %a<name> to the place for `bytes` of the thread, or of its warp's first thread.
static int add_address(Builder *builder, const char *space, int array, size_t bytes, bool of_warp) {
  Text *text = &builder->before;
  int name = builder->names++;
  text_printf(text, ".reg .b64 %%a%d; and.b32 %%word, %%thread, %d; ", name,
              (str_equal(space, "global")   ? -1
               : str_equal(space, "shared") ? BLOCK_THREADS - 1
                                            : 0) &
                  (of_warp ? -32 : -1));
  if (str_equal(space, "global"))
    text_printf(text, "add.u64 %%at, %%scratch, %zu; ", builder->scratch_bytes);
  else
    text_printf(text, "mov.u64 %%at, array%d; ", array);
  text_printf(text, "mad.wide.u32 %%a%d, %%word, %zu, %%at; ", name, bytes);
  return name;
}

static void add_memory(Builder *builder, const char **at, bool is_result) {
  bool of_warp = **at == '&', is_generic = str_starts(*at + of_warp, "any_");
  const char *start = *at + of_warp + (is_generic ? strlen("any_") : 0);
  const char *space = str_copy(builder->arena, start, strcspn(start, ":"));
  *at = start + strlen(space) + 1;
  unsigned count;
  const Kind *kind = read_kind(at, &count);
  size_t bytes = kind->bytes * (count ? count : 1);
  int array = builder->names++;
  if (!str_equal(space, "global"))
    text_printf(&builder->before, ".%s .align 128 .b8 array%d[%zu]; ", space, array,
                bytes * (str_equal(space, "shared") ? BLOCK_THREADS : 1));
  int own = add_address(builder, space, array, bytes, false),
      used = add_address(builder, space, array, bytes, of_warp);
  builder->scratch_bytes += bytes * builder->form.pattern->threads;
  if (is_result) text_add(&builder->after, "bar.sync 0; ");
  for (size_t offset = 0; offset < bytes; offset += kind->bytes) {
    int name = declare(builder, kind);
    load_operand(builder, kind, name);
    text_printf(&builder->before, "st.%s.b%u [%%a%d+%zu], %%v%d; ", space, 8 * kind->bytes, own, offset,
                name);
    if (!is_result) continue;
    text_printf(&builder->after, "ld.%s.b%u %%v%d, [%%a%d+%zu]; ", space, 8 * kind->bytes, name, own, offset);
    store_result(builder, kind, name);
  }
  if (is_generic) text_printf(&builder->before, "cvta.%s.u64 %%a%d, %%a%d; ", space, used, used);
  text_add(&builder->before, "bar.sync 0; ");
  text_printf(&builder->body, "%%a%d", used);
}

Form form_build(Arena *arena, const Pattern *pattern, const char *text, size_t number) {
  Builder builder = {arena, {pattern, text, str_printf(arena, "form%zu", number)}, {arena}, {arena}, {arena}};
  for (const char *at = text; *at;) {
    size_t plain = strcspn(at, "$=&");
    text_add_bytes(&builder.body, at, plain);
    if (!*(at += plain)) break;
    bool is_result = *at == '=', is_memory = at[is_result] == '&';
    at += 1 + (is_result && is_memory);
    (is_memory ? add_memory : add_registers)(&builder, &at, is_result);
  }
  builder.form.kernel = str_printf(
      arena,
      ".visible .entry %s(.param .u64 operands, .param .u64 results, .param .u64 scratch, "
      ".param .align 16 .b8 in_param[32]) { .reg .b64 %%operands, %%results, %%scratch, %%at; "
      ".reg .b32 %%thread, %%word; ld.param.u64 %%operands, [operands]; ld.param.u64 %%results, [results]; "
      "ld.param.u64 %%scratch, [scratch]; mov.u32 %%thread, %%tid.x; mov.u32 %%word, %%ctaid.x; "
      "mad.lo.u32 %%thread, %%word, %d, %%thread; %s%s; %sret; }\n",
      builder.form.symbol, BLOCK_THREADS, text_string(&builder.before), text_string(&builder.body),
      text_string(&builder.after));
  return builder.form;
}

const char *forms_ptx(Arena *arena, Forms forms) {
  Text text = {arena};
  text_add(&text, ".version 8.7\n.target sm_90\n.address_size 64\n.const .align 16 .b64 in_const[4] = {");
  for (size_t i = 0; i < COUNT_OF(NAMED_WORDS); i++)
    text_printf(&text, "%s%#llx", i ? ", " : "", (unsigned long long)NAMED_WORDS[i]);
  text_add(&text, "};\n");
  FOR_EACH (form, forms) text_add(&text, form->kernel);
  return text_string(&text);
}

// ---- Running

typedef struct {
  const Machine *machine;
  Module *module;
  Region operands, results, scratch;
  LIST(struct Drawn {
    Kinds kinds;
    Bytes values;
  }) drawn;
} Bench;

// Most of a pattern's forms have the same kinds of operands as an earlier one.
static Bytes operands_for(Arena *arena, Bench *bench, const Form *form) {
  Kinds kinds = form->operands;
  if (!kinds.count) return (Bytes){(const uint8_t *)""};
  FOR_EACH (drawn, bench->drawn)
    if (drawn->kinds.count == kinds.count &&
        !memcmp(drawn->kinds.items, kinds.items, kinds.count * sizeof *kinds.items))
      return drawn->values;
  LIST_PUSH(arena, &bench->drawn, {kinds, operands_draw(arena, form->pattern, kinds)});
  return LIST_LAST(bench->drawn)->values;
}

static bool run_form(Task *task, Bench *bench, Form *form) {
  const Machine *machine = bench->machine;
  Bytes operands = operands_for(task->arena, bench, form);
  size_t size = kinds_bytes(form->results) * form->pattern->threads;
  uint8_t *answer = arena_alloc(task->arena, size);
  form->answer = (Bytes){answer, size};
  Call call = {
      bench->module,
      form->symbol,
      {{form->pattern->threads / BLOCK_THREADS, 1, 1}, {BLOCK_THREADS, 1, 1}},
      (void *[]){&bench->operands.start, &bench->results.start, &bench->scratch.start, (void *)NAMED_WORDS}};
  Fault fault = {0};
  if (!machine->write(task, bench->operands.start, operands.data, operands.size) ||
      !machine->set(task, bench->results.start, 0xdeadbeef, size) || !machine->launch(task, &call, &fault) ||
      (!fault.kind && !machine->finish(task, &fault)))
    return false;
  if (!fault.kind) return machine->read(task, answer, bench->results.start, size);
  form->fault = fault.message;
  return true;
}

bool forms_run(Task *task, const Machine *machine, Code code, Forms forms) {
  Bench bench = {machine};
  Region *regions[] = {&bench.operands, &bench.results, &bench.scratch};
  if (!machine->load(task, code, &bench.module)) return false;
  bool ok = true;
  for (size_t i = 0; i < COUNT_OF(regions); i++)
    ok = ok && machine->allocate(task, BUFFER_BYTES, false, regions[i]);
  FOR_EACH (form, forms) ok = ok && run_form(task, &bench, form);
  for (size_t i = 0; i < COUNT_OF(regions); i++)
    if (regions[i]->start) machine->release(*regions[i]);
  machine->unload(bench.module);
  return ok;
}
