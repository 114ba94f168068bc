#include "server/command_line.h"

#include "engine/compiler/flags.h"
#include "server/trace.h"

#include <ctype.h>
#include <sys/param.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, ACTIVITY_WIDTH = 55 };

static const char *with_character(Arena *arena, const char *word, char from, char to) {
  char *copy = str_copy(arena, word, strlen(word));
  for (char *at = copy; (at = strchr(at, from));) *at = to;
  return copy;
}

const Tool *command_named(const char *word) {
  Arena arena = {0};
  const char *name = with_character(&arena, word, '-', '_');
  const Tool *tool = tool_named(str_starts(name, "cuda_") ? name : str_printf(&arena, "cuda_%s", name));
  arena_free(&arena);
  return tool;
}

static const char *text_of(const json_t *schema, const char *key) {
  return json_string_value(json_object_get(schema, key));
}

static const char *command_of(Arena *arena, const Tool *tool) {
  return with_character(arena, tool->name + strlen("cuda_"), '_', '-');
}

void command_print_usage(FILE *stream) {
  Arena arena = {0};
  fputs("usage: cuda-mcp [--listen PATH|PORT]       serve MCP, on standard input and output by default\n"
        "       cuda-mcp COMMAND [FILE] [OPTIONS]   run one tool; COMMAND --help lists its options\n"
        "\ncommands:\n",
        stream);
  for (const Tool *tool = tools; tool < tools + tool_count; tool++) {
    json_t *schema = tool_schema(tool);
    fprintf(stream, "  %-16s %s\n", command_of(&arena, tool), text_of(schema, "title"));
    json_decref(schema);
  }
  fputs("\noptions:\n"
        "  --workspace DIR  where relative paths start (default: CLAUDE_PROJECT_DIR, else the working "
        "directory)\n"
        "  --target TARGET  the server's target when there is no GPU (default: sm_100)\n"
        "  --version, --help\n\nA command exits with 0 for pass, 1 for fail, and 2 otherwise.\n",
        stream);
  arena_free(&arena);
}

static void print_help(Arena *arena, const Tool *tool, json_t *schema) {
  json_t *properties = json_object_get(schema, "properties"), *rule;
  printf("usage: cuda-mcp %s%s [OPTIONS]\n\n%s\n\n", command_of(arena, tool),
         json_object_get(properties, "file") ? " FILE" : "", text_of(schema, "description"));
  const char *name;
  json_object_foreach(properties, name, rule) {
    const char *type = text_of(rule, "type");
    const char *value = str_equal(type, "object")    ? " NAME=VALUE (repeatable)"
                        : str_equal(type, "array")   ? " ITEM (repeatable)"
                        : str_equal(type, "boolean") ? ""
                                                     : " VALUE";
    printf("  --%s%s\n      %s\n", with_character(arena, name, '_', '-'), value,
           with_character(arena, text_of(rule, "description"), '\n', ' '));
  }
}

// In "n=64 TILE=16", the second name; or NULL.
static const char *next_member(const char *text) {
  for (const char *word = text; (word = strchr(word, ' '));) {
    const char *end = ++word;
    while (isalnum((unsigned char)*end) || *end == '_') end++;
    if (end > word && end[0] == '=' && end[1] != '=') return word;
  }
  return NULL;
}

// Repeats of an array's or an object's option add to it.
static bool add_argument(Task *task, json_t *arguments, const char *name, const char *type,
                         const char *text) {
  json_t *value = json_string(text), *earlier = json_object_get(arguments, name);
  const char *equals = strchr(text, '=');
  bool is_item = str_equal(type, "array") && *text != '[',
       is_member = str_equal(type, "object") && equals && *text != '{';
  if (!value) return FAIL(task, "the value of --%s is not UTF-8", name);
  const char *next = is_member ? next_member(equals) : NULL;
  if (next)
    return json_decref(value),
           add_argument(task, arguments, name, type,
                        str_trim(task->arena, str_copy(task->arena, text, (size_t)(next - text)))) &&
               add_argument(task, arguments, name, type, next);
  if (!earlier && (is_item || is_member))
    json_object_set_new(arguments, name, earlier = is_item ? json_array() : json_object());
  if (is_member) json_string_set(value, equals + 1);
  int error = is_item     ? json_array_append_new(earlier, value)
              : is_member ? json_object_setn_new(earlier, text, (size_t)(equals - text), value)
                          : json_object_set_new(arguments, name, value);
  return (!error && (is_item || is_member || !earlier)) || FAIL(task, "`%s` is given twice", name);
}

// How many of the words make a flag as nvcc takes it (-DN=4, -I include, --use_fast_math); 0 if they do not.
static size_t compiler_flag_length(Arena *arena, const char **words, size_t count) {
  for (size_t length = 1; length <= MIN(count, 2); length++) {
    Task trial = task_begin(arena, INFINITY);
    if (flags_parse(&trial, (Strings){words, length}, "/", &(Flags){0})) return length;
  }
  return 0;
}

static bool read_arguments(Task *task, json_t *properties, Strings words, json_t *arguments) {
  for (size_t i = 0; i < words.count; i++) {
    const char *word = words.items[i], *name = "file", *value = word;
    size_t flag_length = compiler_flag_length(task->arena, words.items + i, words.count - i);
    if (flag_length == 2) value = str_printf(task->arena, "%s %s", word, words.items[++i]);
    if (str_starts(word, "--") && !flag_length) {
      size_t length = strcspn(word, "=");
      name = with_character(task->arena, str_copy(task->arena, word + 2, length - 2), '-', '_');
      value = word[length] ? word + length + 1 : NULL;
    } else if (*word == '-') {
      name = "flags";
    }
    const char *type = text_of(json_object_get(properties, name), "type");
    if (!value && (!type || str_equal(type, "boolean"))) value = "true"; // An unknown name is refused later.
    if (!value && i + 1 == words.count) return FAIL(task, "%s needs a value", word);
    if (!add_argument(task, arguments, name, type ? type : "string", value ? value : words.items[++i]))
      return false;
    if (!type) break;
  }
  return true;
}

static void show_progress(Task *task) {
  trace_stage(task);
  if (!isatty(STDERR_FILENO)) return;
  int filled = MIN(BAR_WIDTH, BAR_WIDTH * task->step / (task->steps + 1));
  fprintf(stderr, "\r[%-*.*s] %s\033[K", BAR_WIDTH, filled, "####################",
          str_to_utf8(task->arena, task->stage.activity, ACTIVITY_WIDTH));
}

int command_run(const Tool *tool, Strings words, const ToolDefaults *defaults) {
  Arena arena = {0};
  Task task = task_begin(&arena, INFINITY);
  task.on_stage = show_progress;
  json_t *schema = tool_schema(tool), *arguments = json_object();
  ToolResult result = {.verdict = VERDICT_PASS, .text = ""};
  if (strings_find(words, "--help") >= 0 || strings_find(words, "-h") >= 0)
    print_help(&arena, tool, schema);
  else if (read_arguments(&task, json_object_get(schema, "properties"), words, arguments))
    result = tool_call(&task, tool, arguments, defaults);
  else
    result = (ToolResult){true, VERDICT_INCOMPLETE, task.failure.message};
  trace_end(&task);
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
  if (result.is_error)
    fprintf(stderr, "cuda-mcp: %s\n", result.text);
  else
    printf(result.structured ? "%s\n" : "%s", result.text);
  json_decref(result.structured);
  json_decref(arguments);
  json_decref(schema);
  arena_free(&arena);
  if (fflush(stdout) || ferror(stdout)) return perror("cuda-mcp: cannot write the report"), EXIT_OTHER;
  return result.verdict == VERDICT_PASS ? EXIT_PASS : result.verdict == VERDICT_FAIL ? EXIT_FAIL : EXIT_OTHER;
}
