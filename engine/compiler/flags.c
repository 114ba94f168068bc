#include "engine/compiler/flags.h"

#include "engine/base/files.h"

typedef enum {
  FLAG_IGNORED, // It concerns the host compiler, or asks for what is always done.
  FLAG_PASSED,
  FLAG_INCLUDE,
  FLAG_DEFINE,
  FLAG_UNDEFINE,
  FLAG_TARGET,
} FlagUse;

typedef struct {
  const char *spellings;
  FlagUse use;
  const char *option; // NVRTC's spelling.
  const char *values; // NULL for a switch; else those allowed, "#" for a number or "*" for any.
} FlagRule;

static const FlagRule rules[] = {
    {"-I --include-path -isystem", FLAG_INCLUDE, NULL, "*"},
    {"-D --define-macro", FLAG_DEFINE, NULL, "*"},
    {"-U --undefine-macro", FLAG_UNDEFINE, NULL, "*"},
    {"-arch --gpu-architecture", FLAG_TARGET, NULL, "*"},
    {"-std --std", FLAG_PASSED, "-std", "c++11 c++14 c++17 c++20"},
    {"-G --device-debug", FLAG_PASSED, "-G", NULL},
    {"--use_fast_math -use_fast_math", FLAG_PASSED, "--use_fast_math", NULL},
    {"-maxrregcount --maxrregcount", FLAG_PASSED, "-maxrregcount", "#"},
    {"-ftz --ftz", FLAG_PASSED, "-ftz", "true false"},
    {"-fmad --fmad", FLAG_PASSED, "-fmad", "true false"},
    {"-prec-div --prec-div", FLAG_PASSED, "-prec-div", "true false"},
    {"-prec-sqrt --prec-sqrt", FLAG_PASSED, "-prec-sqrt", "true false"},
    {"-restrict --restrict", FLAG_PASSED, "-restrict", NULL},
    {"--extra-device-vectorization -extra-device-vectorization", FLAG_PASSED, "-extra-device-vectorization",
     NULL},
    {"-rdc --relocatable-device-code", FLAG_PASSED, "-rdc", "true false"},
    {"-w --disable-warnings", FLAG_PASSED, "-w", NULL},
    {"-diag-suppress --diag-suppress", FLAG_PASSED, "-diag-suppress", "#"},
    {"-Xptxas --ptxas-options", FLAG_PASSED, "-Xptxas", "-v -O0 -O1 -O2 -O3 -dlcm=ca -dlcm=cg -dlcm=cs"},
    {"-O0 -O1 -O2 -O3 -g -lineinfo --generate-line-info -Wall --extended-lambda --expt-extended-lambda "
     "--expt-relaxed-constexpr -expt-relaxed-constexpr",
     FLAG_IGNORED, NULL, NULL},
};

static const FlagRule *rule_for(const char *name) {
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    if (str_is_in(name, rules[i].spellings)) return &rules[i];
  return NULL;
}

static bool refuse(Task *task, const char *flag) {
  Text allowed = {task->arena};
  for (const FlagRule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
    if (rule->use != FLAG_IGNORED)
      text_item(&allowed, ", ", "%.*s", (int)strcspn(rule->spellings, " "), rule->spellings);
  return FAIL(task, "the flag \"%s\" is not allowed; send one flag an item, from: %s", flag, allowed.data);
}

// -Ipath, -DNAME and -UNAME have their values attached.
static size_t name_length(const char *word) {
  return word[0] == '-' && word[1] && strchr("IDU", word[1]) ? 2 : strcspn(word, "= ");
}

static bool holds_flag(Arena *arena, const char *value) {
  Strings words = str_split(arena, value, ' ');
  FOR_EACH (word, words)
    if (rule_for(str_copy(arena, *word, name_length(*word)))) return word > words.items;
  return false;
}

static bool check_value(Task *task, const FlagRule *rule, const char *name, const char *value) {
  if (!*value) return FAIL(task, "the flag %s needs a value", name);
  if (holds_flag(task->arena, value))
    return FAIL(task, "\"%s\" after %s holds another flag; send one flag an item", value, name);
  if (str_equal(rule->values, "*"))
    return !strpbrk(value, "\r\n") || FAIL(task, "the value of %s must be on one line", name);
  if (str_equal(rule->values, "#"))
    return !value[strspn(value, "0123456789")] || FAIL(task, "%s takes a number, not \"%s\"", name, value);
  return str_is_in(value, rule->values) ||
         FAIL(task, "%s takes one of %s, not \"%s\"", name, rule->values, value);
}

static void undefine(Flags *flags, const char *name) {
  size_t kept = 0, length = strcspn(name, "=");
  FOR_EACH (define, flags->defines)
    if (strcspn(*define, "=") != length || strncmp(*define, name, length) != 0)
      flags->defines.items[kept++] = *define;
  flags->defines.count = kept;
}

static void apply(Arena *arena, Flags *flags, const FlagRule *rule, const char *value,
                  const char *workspace) {
  switch (rule->use) {
  case FLAG_IGNORED: break;
  case FLAG_PASSED:
    strings_intern(arena, &flags->options,
                   *value ? str_printf(arena, "%s=%s", rule->option, value) : rule->option);
    break;
  case FLAG_INCLUDE: LIST_PUSH(arena, &flags->include_directories, path_join(arena, workspace, value)); break;
  case FLAG_DEFINE:
    undefine(flags, value);
    LIST_PUSH(arena, &flags->defines, value);
    break;
  case FLAG_UNDEFINE:
    undefine(flags, value);
    LIST_PUSH(arena, &flags->undefined, value);
    break;
  case FLAG_TARGET: flags->target = str_equal(value, "native") ? NULL : value; break;
  }
}

bool flags_parse(Task *task, Strings words, const char *workspace, Flags *flags) {
  *flags = (Flags){0};
  for (size_t i = 0; i < words.count; i++) {
    const char *word = str_trim(task->arena, words.items[i]);
    size_t length = name_length(word);
    const char *name = str_copy(task->arena, word, length), *value = "";
    if (word[length]) value = str_trim(task->arena, word + length + (word[length] == '='));
    const FlagRule *rule = rule_for(name);
    if (!rule || (word[length] && !rule->values)) return refuse(task, word);
    if (rule->values && !word[length] && i + 1 < words.count) value = words.items[++i];
    if (rule->values && !check_value(task, rule, name, value)) return false;
    apply(task->arena, flags, rule, value, workspace);
  }
  return true;
}

void flags_add_defaults(Arena *arena, Flags *flags, Flags *defaults) {
  FOR_EACH (name, flags->undefined) undefine(defaults, *name);
  FOR_EACH (define, flags->defines) undefine(defaults, *define);
  FOR_EACH (define, defaults->defines) LIST_PUSH(arena, &flags->defines, *define);
  FOR_EACH (directory, defaults->include_directories)
    LIST_PUSH(arena, &flags->include_directories, *directory);
  FOR_EACH (option, flags->options)
    if (str_starts(*option, "-std=")) return;
  FOR_EACH (option, defaults->options) LIST_PUSH(arena, &flags->options, *option);
}
