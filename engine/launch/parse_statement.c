// The statements of a launch script.
#include "engine/launch/parser.h"

enum { MOST_SCRIPT_BYTES = 1 << 20 };

static const char ALLOCATION_ADVICE[] = "buffers are declared, not allocated: write `float x[n] = random();`";
static const char SOURCE_ADVICE[] =
    "types and functions belong in the source, where the script can name them";

static const struct {
  const char *words, *advice;
} host_code[] = {
    {"cudaMalloc cudaMallocManaged cudaFree malloc free new delete", ALLOCATION_ADVICE},
    {"__device__ __managed__ __constant__ __shared__ __global__",
     "this belongs in the source; a script's buffer is in device memory already: `float x[n] = random();`, "
     "and `extern float taps[9] = random();` fills a variable of the source"},
    {"cudaMemcpyToSymbol", "write `extern float taps[9] = random();` to fill a variable of the source"},
    {"cuTensorMapEncodeTiled", "write `CUtensorMap map = tensor_map(a, box(64, 64), swizzle(128));`"},
    {"cudaFuncSetAttribute", "leave this out: a launch opts into the dynamic shared memory that it asks for"},
    {"cudaCreateTextureObject cudaResourceDesc cudaTextureDesc cudaArray_t cudaMallocArray",
     "a texture is made from a buffer: `cudaTextureObject_t t = texture(image, linear);`"},
    {"cudaLaunchCooperativeKernel", "write `kernel<<<grid, block, 0, cooperative>>>(arguments);`"},
    {"cudaMemcpy memcpy memset", "a buffer gets its contents where it is declared: `float x[n] = 0;`"},
    {"printf cout", "there is no host output; the tool's `print` argument shows buffers"},
    {"do switch return goto",
     "a script's control flow is `for`, `while`, `if`, `else`, `break` and `continue`"},
    {"else", "this `else` follows no `if`"},
    {"enum class union template void", SOURCE_ADVICE},
};

void parser_add(Parser *parser, Statement statement) {
  LIST_PUSH(parser->task->arena, parser->block, statement);
}

bool parse_identifier(Parser *parser, const char *what, const Token **name) {
  *name = parser->token;
  if ((*name)->kind != TOKEN_NAME) return PARSE_FAIL(parser, *name, "expected %s here", what);
  parser->token++;
  return true;
}

static bool skip_brackets(Parser *parser) {
  const Token *open = parser->token, *close = token_closing(open);
  if (close->kind == TOKEN_END) return PARSE_FAIL(parser, open, "this `%c` is never closed", *open->start);
  parser->token = close + 1;
  return true;
}

static bool starts_statement(const Token *token) {
  if (!token->starts_line || token->kind != TOKEN_NAME) return false;
  return token_is_in(token, "expect verify setup for while if") || token[1].kind == TOKEN_NAME ||
         token_is(token + 1, "<<<");
}

bool parse_device_expression(Parser *parser, Span *code) {
  code->first = parser->token;
  while (parser->token->kind != TOKEN_END && !token_is_in(parser->token, "; , ) ] }") &&
         !starts_statement(parser->token)) {
    if (starts_tolerance(parser->token))
      return PARSE_FAIL(parser, parser->token,
                        "the tolerance comes first: `expect within(1e-2, 1e-3) y[i] = ...;`");
    if (!token_is_in(parser->token, "( [ {"))
      parser->token++;
    else if (!skip_brackets(parser))
      return false;
  }
  code->end = parser->token;
  return code->end > code->first || PARSE_FAIL(parser, code->first, "expected a value after `=`");
}

bool parse_device_body(Parser *parser, Span *code) {
  code->first = parser->token + 1;
  if (!token_is(parser->token, "{")) return parser_require(parser, "{", "and the reference's statements");
  if (!skip_brackets(parser)) return false;
  code->end = parser->token - 1;
  return true;
}

bool parse_subscripts(Parser *parser, bool first_may_be_empty, Expressions *list) {
  while (parser_accept(parser, "[")) {
    const Expression *item = NULL;
    bool is_empty = first_may_be_empty && !list->count && token_is(parser->token, "]");
    if (!is_empty && !(item = parse_expression(parser))) return false;
    LIST_PUSH(parser->task->arena, list, item);
    if (!parser_require(parser, "]", "here; each dimension has its own brackets")) return false;
  }
  return true;
}

static bool parse_buffer(Parser *parser, BufferStatement buffer, const Token *name) {
  if (parser->blocks) return PARSE_FAIL(parser, name, "declare buffers outside `for`, `if` and braces");
  if (!parse_subscripts(parser, true, &buffer.extents)) return false;
  bool has_contents = parser_accept(parser, "=") || token_is(parser->token, "{");
  if (has_contents && !parse_device_expression(parser, &buffer.contents)) return false;
  parser_add(parser, (Statement){STATEMENT_BUFFER, name, .buffer = buffer});
  return true;
}

static bool parse_scalar(Parser *parser, TypeName type, const Token *name) {
  ScalarStatement scalar = {.type = type};
  if (parser_accept(parser, "="))
    scalar.value = parse_expression(parser);
  else if (token_is_in(parser->token, "( {"))
    scalar.value = parse_braces(parser);
  else if (type.pointers)
    return PARSE_FAIL(parser, name, "declare a buffer with its size, as in `%s %.*s[n];`",
                      span_text(parser->task->arena, type.span), name->length, name->start);
  else
    return PARSE_FAIL(parser, name, "`%.*s` needs a value, or extents if it is a buffer", name->length,
                      name->start);
  if (scalar.value) parser_add(parser, (Statement){STATEMENT_SCALAR, name, .scalar = scalar});
  return scalar.value;
}

static bool parse_declarators(Parser *parser, TypeName type) {
  do {
    while (parser_accept(parser, "*")) type.pointers++;
    const Token *name;
    if (!parse_identifier(parser, "a name", &name)) return false;
    if (!(token_is(parser->token, "[") ? parse_buffer(parser, (BufferStatement){type}, name)
                                       : parse_scalar(parser, type, name)))
      return false;
    type.pointers = 0;
  } while (parser_accept(parser, ","));
  return true;
}

static bool parse_extern(Parser *parser) {
  BufferStatement buffer = {0};
  parser->token++;
  while (token_is_in(parser->token, "__constant__ __device__ __managed__")) parser->token++;
  if (!parse_type_name(parser, &buffer.type))
    return PARSE_FAIL(parser, parser->token, "expected a type here, as in `extern float taps[9] = 0;`");
  do {
    const Token *name;
    buffer.variable.first = parser->token;
    do {
      if (!parse_identifier(parser, "the name of a variable of the source", &name)) return false;
    } while (parser_accept(parser, "::"));
    buffer.variable.end = parser->token;
    if (!parse_buffer(parser, buffer, name)) return false;
  } while (parser_accept(parser, ","));
  return true;
}

static bool parse_alias(Parser *parser) {
  bool is_typedef = token_is(parser->token++, "typedef");
  Statement alias = {STATEMENT_ALIAS};
  if (!is_typedef &&
      !(parse_identifier(parser, "a name", &alias.at) && parser_require(parser, "=", "and a type")))
    return false;
  if (!parse_type_name(parser, &alias.alias))
    return PARSE_FAIL(parser, parser->token, "expected a type here");
  if (is_typedef && !parse_identifier(parser, "a name", &alias.at)) return false;
  parser_add(parser, alias);
  return true;
}

static bool parse_define(Parser *parser) {
  const Token *hash = parser->token, *end = directive_end(hash), *name = hash + 2;
  if (end - hash < 4 || !token_is(hash + 1, "define") ||
      (token_is(name + 1, "(") && token_touches_previous(name + 1)))
    return PARSE_FAIL(parser, hash, "directives belong in the source; here, write `int N = 1024;`");
  parser->token = name + 1;
  ScalarStatement scalar = {.value = parse_expression(parser)};
  if (!scalar.value) return false;
  parser_add(parser, (Statement){STATEMENT_SCALAR, name, .scalar = scalar});
  return parser->token == end || PARSE_FAIL(parser, hash, "a #define in a script must be one value");
}

static bool parse_launch(Parser *parser, const Token *chevrons) {
  bool is_setup = parser->token[1].kind == TOKEN_NAME && parser_accept(parser, "setup");
  LaunchStatement launch = {.kernel = {parser->token, chevrons}, .is_setup = is_setup};
  if (parser->token == chevrons) return PARSE_FAIL(parser, chevrons, "expected a kernel's name before `<<<`");
  parser->token = chevrons + 1;
  if (!parse_list(parser, ">>>", &launch.configuration) ||
      !parser_require(parser, "(", "and the arguments") || !parse_list(parser, ")", &launch.arguments))
    return false;
  if (launch.configuration.count < 2)
    return PARSE_FAIL(parser, chevrons, "a launch needs a grid and a block: `<<<blocks, threads>>>`");
  parser_add(parser, (Statement){STATEMENT_LAUNCH, launch.kernel.first, .launch = launch});
  return true;
}

static const struct {
  const char *names;
  StatementKind kind;
  size_t least, most; // Arguments.
  const char *form;
} calls[] = {
    {"swap", STATEMENT_SWAP, 2, 2, "swap(x, y)"},
    {"cudaMemset cudaMemsetAsync", STATEMENT_MEMSET, 3, 4, "cudaMemset(x, 0, bytes)"},
    {"assert static_assert", STATEMENT_ASSERT, 1, 2, "assert(n % 32 == 0)"},
};

static bool parse_call(Parser *parser, const Token *name, size_t row) {
  Statement call = {calls[row].kind, name, .arguments = {0}};
  parser->token = name + 2;
  if (!parse_list(parser, ")", &call.arguments)) return false;
  if (call.arguments.count < calls[row].least || call.arguments.count > calls[row].most)
    return PARSE_FAIL(parser, name, "write `%s;`", calls[row].form);
  parser_add(parser, call);
  return true;
}

static const Token *launch_chevrons(const Token *token) {
  for (const Token *first = token; token->kind != TOKEN_END && !token_is_in(token, "; = [ { )"); token++) {
    if (token_is(token, "(") && token_closing(token)->kind != TOKEN_END) token = token_closing(token);
    if (token_is(token, "<<<")) return token;
    if (token > first && token->starts_line && token->kind == TOKEN_NAME) break;
  }
  return NULL;
}

static bool refuse_statement(Parser *parser, const Token *first) {
  if (token_is(first, "struct")) return PARSE_FAIL(parser, first, "%s", SOURCE_ADVICE);
  if (strncasecmp(first->start, "cuda", strlen("cuda")) == 0 && token_is(first + 1, "("))
    return PARSE_FAIL(parser, first,
                      "leave this out: no host code is run, and every launch is checked for errors");
  if (first->kind == TOKEN_NAME && token_is(first + 1, "("))
    return PARSE_FAIL(parser, first,
                      "a launch is written `%.*s<<<blocks, threads>>>(...);`; no host code is run",
                      first->length, first->start);
  if (first->kind == TOKEN_NAME && token_is(first + 1, "."))
    return PARSE_FAIL(parser, first,
                      "a member gets its value with the whole, where it is declared or assigned, as in `grid "
                      "= dim3(4, 2);`");
  if (first->kind == TOKEN_NAME && token_is(first + 1, "["))
    return PARSE_FAIL(parser, first,
                      "a buffer gets its contents where it is declared, as in `float x[n] = 2 * i;`, or in "
                      "`setup { x[0] = 1; }`; a wanted result starts with `expect`");
  return PARSE_FAIL(parser, first, "expected a declaration, a launch or an `expect`");
}

static bool check_for_host_code(Parser *parser, const Token *first) {
  for (size_t i = 0; i < COUNT_OF(host_code); i++)
    if (token_is_in(first, host_code[i].words)) return PARSE_FAIL(parser, first, "%s", host_code[i].advice);
  for (const Token *token = first; token->kind != TOKEN_END && !token_is_in(token, "; { ["); token++) {
    if (token_is(token, "main") && token_is(token + 1, "("))
      return PARSE_FAIL(parser, token, "write the statements alone, with no function around them");
    if ((token_is_in(token, "vector device_vector") && token_is(token + 1, "<")) ||
        (token_is(token, "malloc") && token_is(token + 1, "(")) || token_is(token, "new"))
      return PARSE_FAIL(parser, token, "%s", ALLOCATION_ADVICE);
  }
  return true;
}

bool parse_simple_statement(Parser *parser) {
  const Token *first = parser->token, *chevrons = launch_chevrons(first);
  TypeName type;
  if (token_is_in(first, "using typedef")) return parse_alias(parser);
  if (token_is(first, "extern")) return parse_extern(parser);
  if (token_is_in(first, "break continue")) return parse_jump(parser);
  const Token *name = token_is(first, "std") && token_is(first + 1, "::") ? first + 2 : first;
  for (size_t i = 0; i < COUNT_OF(calls); i++)
    if (token_is_in(name, calls[i].names) && token_is(name + 1, "(")) return parse_call(parser, name, i);
  if (token_is(first, "cudaDeviceSynchronize") && token_is(first + 1, "("))
    return parser->token++, skip_brackets(parser);
  if (!check_for_host_code(parser, first)) return false;
  if (starts_assignment(first)) return parse_assignment(parser);
  if (chevrons) return parse_launch(parser, chevrons);
  if (parse_type_name(parser, &type) && parser->token->kind == TOKEN_NAME)
    return parse_declarators(parser, type);
  return refuse_statement(parser, first);
}

static bool parse_any_statement(Parser *parser) {
  const Token *first = parser->token;
  if (parser_accept(parser, ";")) return true;
  if (token_is(first, "#")) return parse_define(parser);
  if (token_is(first, "expect")) return parse_expect(parser);
  if (token_is_in(first, "for while if {")) return parse_block(parser);
  if (token_is_in(first, "setup verify") && (token_is_in(first + 1, "for {") || !launch_chevrons(first)))
    return parse_setup_or_verify(parser);
  return parse_simple_statement(parser) && parser_require(parser, ";", "after the statement");
}

bool parse_statement(Parser *parser) {
  const Token *first = parser->token;
  size_t next = parser->block->count;
  if (!parse_any_statement(parser)) return false;
  while (next < parser->block->count) parser->block->items[next++].whole = (Span){first, parser->token};
  return true;
}

bool script_parse(Task *task, Script *script) {
  if (strlen(script->text) > MOST_SCRIPT_BYTES)
    return FAIL(task, "the launch script is over the limit of %s; load(\"x.npy\") takes large data",
                str_bytes(task->arena, MOST_SCRIPT_BYTES));
  Lexed lexed = lex(task->arena, script->text, script->first_line, script->first_column);
  // A `launch` argument may come with the comment's own delimiters.
  if (lexed.tokens.count == 1 && script_find(task->arena, script->label, lexed.comments, script))
    return script_parse(task, script);
  Parser parser = {task, script, lexed.tokens.items, .block = &script->statements};
  while (parser.token->kind != TOKEN_END)
    if (!parse_statement(&parser)) return false;
  return true;
}
