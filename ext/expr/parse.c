/* Parses by precedence climbing. Each function reads one construct and leaves its node on the
 * parser's stack, where the node around it finds it as an operand.
 *
 * For `a + b * 2`, parse_from reads a, sees +, and asks for an operand that binds more tightly than
 * +. That call reads b * 2. The stack then holds a and b * 2, which become the operands of +. */
#include "expr/parse.h"

#include "base/names.h"
#include "expr/parser.h"

/* From the loosest to the tightest, as in SQLite. */
typedef enum {
  LEVEL_OR,
  LEVEL_AND,
  LEVEL_NOT,
  LEVEL_EQUALITY,
  LEVEL_ORDERING,
  LEVEL_BITS,
  LEVEL_SUM,
  LEVEL_PRODUCT,
  LEVEL_CONCATENATION,
  LEVEL_COLLATE,
  LEVEL_PREFIX
} Precedence;

typedef struct {
  const char *text;
  Precedence level;
  ExprKind kind;
  bool negated;
  bool may_follow_not;
} Operator;

static const Operator infix_operators[] = {
    {.text = "OR", LEVEL_OR, EXPR_OR},
    {.text = "AND", LEVEL_AND, EXPR_AND},
    {.text = "=", LEVEL_EQUALITY, EXPR_EQUAL},
    {.text = "==", LEVEL_EQUALITY, EXPR_EQUAL},
    {.text = "<>", LEVEL_EQUALITY, EXPR_EQUAL, .negated = true},
    {.text = "!=", LEVEL_EQUALITY, EXPR_EQUAL, .negated = true},
    {.text = "IS", LEVEL_EQUALITY, EXPR_IS},
    {.text = "ISNULL", LEVEL_EQUALITY, EXPR_IS},
    {.text = "NOTNULL", LEVEL_EQUALITY, EXPR_IS, .negated = true},
    {.text = "NULL", LEVEL_EQUALITY, EXPR_IS, .may_follow_not = true},
    {.text = "BETWEEN", LEVEL_EQUALITY, EXPR_BETWEEN, .may_follow_not = true},
    {.text = "IN", LEVEL_EQUALITY, EXPR_IN, .may_follow_not = true},
    {.text = "LIKE", LEVEL_EQUALITY, EXPR_LIKE, .may_follow_not = true},
    {.text = "GLOB", LEVEL_EQUALITY, EXPR_GLOB, .may_follow_not = true},
    {.text = "REGEXP", LEVEL_EQUALITY, EXPR_CALL, .may_follow_not = true},
    {.text = "MATCH", LEVEL_EQUALITY, EXPR_CALL, .may_follow_not = true},
    {.text = "<", LEVEL_ORDERING, EXPR_LESS},
    {.text = "<=", LEVEL_ORDERING, EXPR_AT_MOST},
    {.text = ">", LEVEL_ORDERING, EXPR_GREATER},
    {.text = ">=", LEVEL_ORDERING, EXPR_AT_LEAST},
    {.text = "&", LEVEL_BITS, EXPR_BIT_AND},
    {.text = "|", LEVEL_BITS, EXPR_BIT_OR},
    {.text = "<<", LEVEL_BITS, EXPR_SHIFT_LEFT},
    {.text = ">>", LEVEL_BITS, EXPR_SHIFT_RIGHT},
    {.text = "+", LEVEL_SUM, EXPR_ADD},
    {.text = "-", LEVEL_SUM, EXPR_SUBTRACT},
    {.text = "*", LEVEL_PRODUCT, EXPR_MULTIPLY},
    {.text = "/", LEVEL_PRODUCT, EXPR_DIVIDE},
    {.text = "%", LEVEL_PRODUCT, EXPR_REMAINDER},
    {.text = "||", LEVEL_CONCATENATION, EXPR_CONCATENATE},
    {.text = "->", LEVEL_CONCATENATION, EXPR_CALL},
    {.text = "->>", LEVEL_CONCATENATION, EXPR_CALL},
    {.text = "COLLATE", LEVEL_COLLATE, EXPR_COLLATE},
};

static const struct {
  const char *name;
  size_t least, most; /* arguments */
  const char *example;
  bool takes_distinct;
} reducer_forms[] = {
    [REDUCER_COUNT] = {"count", 0, 1, "() or count(x)", true},
    [REDUCER_SUM] = {"sum", 1, 1, "(x)", false},
    [REDUCER_AVG] = {"avg", 1, 1, "(x)", false},
    [REDUCER_MIN] = {"min", 1, 1, "(x)", true},
    [REDUCER_MAX] = {"max", 1, 1, "(x)", true},
    [REDUCER_MEDIAN] = {"median", 1, 1, "(x)", false},
    [REDUCER_QUANTILE] = {"quantile", 2, 2, "(x, 0.9)", false},
    [REDUCER_STDDEV] = {"stddev", 1, 1, "(x)", false},
    [REDUCER_FIRST] = {"first", 1, 1, "(x)", false},
    [REDUCER_LAST] = {"last", 1, 1, "(x)", false},
    [REDUCER_LIST] = {"list", 1, 1, "(DISTINCT x)", true},
};

static bool parse_from(ExprParser *parser, Precedence level);
static bool parse_whole(ExprParser *parser) { return parse_from(parser, LEVEL_OR); }

static bool push_null(ExprParser *parser) {
  NodeStart start = {parser->taken_end, start_node(parser).operand};
  return finish_node(parser, start, EXPR_LITERAL) != NULL;
}

static bool finish_integer(ExprParser *parser, NodeStart start, int64_t integer) {
  Expr *literal = finish_node(parser, start, EXPR_LITERAL);
  if (!literal) return false;
  literal->cell = (Cell){.integer = integer, .type = CELL_INTEGER};
  literal->value = fixed_value(integer, 0);
  return true;
}

static bool finish_named(ExprParser *parser, NodeStart start, ExprKind kind, const char *name) {
  Expr *node = name ? finish_node(parser, start, kind) : NULL;
  if (node) node->name = name;
  return node != NULL;
}

static const char *take_name(ExprParser *parser, const char *wanted) {
  Token token = parser->token;
  if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_NAME && token.kind != TOKEN_STRING) {
    note_unexpected(parser, wanted);
    return NULL;
  }
  take_token(parser);
  return token_text(parser->context, parser->arena, token);
}

/* The items and the closing parenthesis of a list whose opening one is taken. */
static bool parse_list(ExprParser *parser) {
  if (accept_token(parser, ")")) return true;
  do {
    if (!parse_whole(parser)) return false;
  } while (accept_token(parser, ","));
  return accept_token(parser, ")") || note_unexpected(parser, "a comma or a closing parenthesis");
}

/* A dot is part of a name, as in the user.id of JSON Lines. */
static bool parse_column(ExprParser *parser, NodeStart start, const char *first_part) {
  Buffer name = {0};
  bool read = buffer_append(parser->context, &name, first_part, strlen(first_part));
  while (read && accept_token(parser, ".")) {
    const char *part = take_name(parser, "a name");
    read = part && buffer_append(parser->context, &name, ".", 1) &&
           buffer_append(parser->context, &name, part, strlen(part));
  }
  const char *joined =
      read ? arena_string(parser->context, parser->arena, name.bytes, name.size) : NULL;
  buffer_free(parser->context, &name);
  return finish_named(parser, start, EXPR_NAME, joined);
}

const char *nearest_reducer_name(const char *typed) {
  Suggestion suggestion = {.typed = typed};
  for (size_t i = 0; i < COUNT_OF(reducer_forms); i++)
    suggestion_offer(&suggestion, reducer_forms[i].name);
  return suggestion.nearest;
}

/* Reducers skip NULL, so sum(x) FILTER (WHERE c) is sum(CASE WHEN c THEN x END). */
static bool parse_reducer_filter(ExprParser *parser, NodeStart start, size_t argument_count) {
  const Expr *second = argument_count == 2 ? pop_operand(parser) : NULL;
  if (!argument_count && !finish_integer(parser, start, 1)) return false;
  const Expr *first = pop_operand(parser);
  return expect_token(parser, "(") && expect_token(parser, "WHERE") && parse_whole(parser) &&
         expect_token(parser, ")") && push_operand(parser, first) && push_null(parser) &&
         finish_node(parser, start, EXPR_CASE) && (!second || push_operand(parser, second));
}

/* key=4 is the fourth column, so sum(4) is surely meant so too. sum(1) is SQL's way to count. */
static bool looks_like_position(const Expr *expr) {
  return expr->kind == EXPR_LITERAL && expr->cell.type == CELL_INTEGER && expr->cell.integer > 1;
}

static bool finish_reducer(ExprParser *parser, NodeStart start, ReducerKind kind, bool distinct) {
  size_t argument_count = start_node(parser).operand - start.operand;
  const char *name = reducer_forms[kind].name;
  if (argument_count < greater(reducer_forms[kind].least, distinct) ||
      argument_count > reducer_forms[kind].most)
    return note_problem(parser, "has '%.*s', which should be like %s%s",
                        (int)(parser->taken_end - start.text), start.text, name,
                        reducer_forms[kind].example);
  if (distinct && !reducer_forms[kind].takes_distinct)
    return note_problem(parser, "has '%.*s', but %s takes no DISTINCT; count and list do",
                        (int)(parser->taken_end - start.text), start.text, name);
  const Expr *first = argument_count ? ITEMS(parser->operands, const Expr *)[start.operand] : NULL;
  if (first && kind != REDUCER_COUNT && looks_like_position(first))
    return note_problem(parser, "has '%.*s', where %.*s is a number; for that column, write c%.*s",
                        (int)(parser->taken_end - start.text), start.text, first->text_size,
                        first->text, first->text_size, first->text);
  if (accept_token(parser, "FILTER") && !parse_reducer_filter(parser, start, argument_count))
    return false;
  Expr *node = finish_node(parser, start, EXPR_REDUCER);
  if (!node) return false;
  node->name = name;
  node->reducer = kind;
  node->distinct = distinct;
  return true;
}

static bool parse_call(ExprParser *parser, NodeStart start, const char *name) {
  size_t kind = 0;
  while (kind < COUNT_OF(reducer_forms) && !same_name(name, reducer_forms[kind].name)) kind++;
  bool is_reducer = kind < COUNT_OF(reducer_forms);
  bool distinct = is_reducer && accept_token(parser, "DISTINCT");
  bool starred = kind == REDUCER_COUNT && accept_token(parser, "*");
  if (!(starred ? expect_token(parser, ")") : parse_list(parser))) return false;
  /* With several arguments, these two are SQLite's scalar functions. */
  if ((kind == REDUCER_MIN || kind == REDUCER_MAX) && !distinct)
    is_reducer = start_node(parser).operand - start.operand < 2;
  bool finished = is_reducer ? finish_reducer(parser, start, (ReducerKind)kind, distinct)
                             : finish_named(parser, start, EXPR_CALL, name);
  if (!finished || !token_is(parser->token, "OVER")) return finished;
  return note_problem(parser,
                      "cannot hold the window function %s(); use it in a SELECT from a table with "
                      "the option rows",
                      name);
}

static bool parse_case(ExprParser *parser, NodeStart start) {
  ExprKind kind = token_is(parser->token, "WHEN") ? EXPR_CASE : EXPR_CASE_OF;
  if (kind == EXPR_CASE_OF && !parse_whole(parser)) return false;
  if (!expect_token(parser, "WHEN")) return false;
  do {
    if (!parse_whole(parser) || !expect_token(parser, "THEN") || !parse_whole(parser)) return false;
  } while (accept_token(parser, "WHEN"));
  bool ended = accept_token(parser, "ELSE") ? parse_whole(parser) : push_null(parser);
  return ended && expect_token(parser, "END") && finish_node(parser, start, kind);
}

/* The type is kept as its words. SQLite ignores its sizes, as in DECIMAL(10, 2). */
static bool parse_cast(ExprParser *parser, NodeStart start) {
  if (!parse_whole(parser) || !expect_token(parser, "AS")) return false;
  if (parser->token.kind != TOKEN_WORD) return note_unexpected(parser, "a type");
  const char *words = parser->token.text;
  while (parser->token.kind == TOKEN_WORD) take_token(parser);
  const char *type =
      arena_string(parser->context, parser->arena, words, (size_t)(parser->taken_end - words));
  if (accept_token(parser, "(")) {
    while (parser->token.kind == TOKEN_NUMBER || token_is(parser->token, ",")) take_token(parser);
    if (!expect_token(parser, ")")) return false;
  }
  return expect_token(parser, ")") && finish_named(parser, start, EXPR_CAST, type);
}

/* A shell drops the quotes of day>'2024-02-01', and SQL would then compare with 2021. A term that
 * begins this way may be a column's name. */
static bool is_at_unquoted_date(const ExprParser *parser) {
  const char *text = parser->token.text;
  return text != parser->start && starts_like_iso_date(text, (size_t)(parser->end - text));
}

static bool parse_literal(ExprParser *parser, NodeStart start) {
  Token token = parser->token;
  if (is_at_unquoted_date(parser))
    return note_problem(parser, "has the date %.*s without quotes; write '%.*s'", ISO_DATE_SIZE,
                        token.text, ISO_DATE_SIZE, token.text);
  take_token(parser);
  Expr *literal = finish_node(parser, start, EXPR_LITERAL);
  return literal && read_literal(parser->context, parser->arena, token, literal);
}

static bool parse_negation(ExprParser *parser, NodeStart start) {
  /* The least INTEGER has no positive twin to negate. */
  if (accept_token(parser, "9223372036854775808")) return finish_integer(parser, start, INT64_MIN);
  return parse_from(parser, LEVEL_PREFIX) && finish_node(parser, start, EXPR_NEGATE);
}

static bool token_is_any(Token token, const char *const *words) {
  while (*words && !token_is(token, *words)) words++;
  return *words != NULL;
}

/* Other keywords may be names here, so that `end - start` and `in + out` need no quotes. */
static bool parse_name(ExprParser *parser, NodeStart start) {
  static const char *const reserved[] = {"AND", "OR", "WHEN", "THEN", "ELSE", "DISTINCT", NULL};
  static const char *const modifiers[] = {"AS", "COLLATE", "ASC", "DESC", "NULLS", NULL};
  static const char *const clocks[] = {"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", NULL};
  Token token = parser->token;
  if (token_is(token, "SELECT"))
    return note_problem(parser, "cannot hold a SELECT; make the source a SELECT, and put it there");
  /* `growth % DESC` is a name and its direction. */
  bool may_end_term = !parser->parentheses && token.text != parser->start;
  if (token_is_any(token, reserved) || (may_end_term && token_is_any(token, modifiers)))
    return note_unexpected(parser, "a value");
  const char *name = take_name(parser, "a value");
  if (!name) return false;
  if (!accept_token(parser, "("))
    return token_is_any(token, clocks) ? finish_named(parser, start, EXPR_CALL, name)
                                       : parse_column(parser, start, name);
  return token_is(token, "CAST") ? parse_cast(parser, start) : parse_call(parser, start, name);
}

static bool parse_operand(ExprParser *parser) {
  NodeStart start = start_node(parser);
  TokenKind kind = parser->token.kind;
  if (kind == TOKEN_NUMBER || kind == TOKEN_STRING || kind == TOKEN_BLOB)
    return parse_literal(parser, start);
  if (accept_token(parser, "(")) return parse_whole(parser) && expect_token(parser, ")");
  if (accept_token(parser, "+")) return parse_from(parser, LEVEL_PREFIX);
  if (accept_token(parser, "-")) return parse_negation(parser, start);
  if (accept_token(parser, "~"))
    return parse_from(parser, LEVEL_PREFIX) && finish_node(parser, start, EXPR_BIT_NOT);
  if (accept_token(parser, "NOT"))
    return parse_from(parser, LEVEL_NOT) && finish_node(parser, start, EXPR_NOT);
  if (accept_token(parser, "NULL")) return finish_node(parser, start, EXPR_LITERAL) != NULL;
  if (accept_token(parser, "TRUE")) return finish_integer(parser, start, 1);
  if (accept_token(parser, "FALSE")) return finish_integer(parser, start, 0);
  if (accept_token(parser, "CASE")) return parse_case(parser, start);
  return parse_name(parser, start);
}

/* What follows IS, which may change what the operator is. */
static bool parse_is(ExprParser *parser, Operator *op) {
  op->negated = accept_token(parser, "NOT");
  if (accept_token(parser, "DISTINCT")) {
    op->negated = !op->negated;
    if (!expect_token(parser, "FROM")) return false;
  }
  if (!parse_from(parser, LEVEL_ORDERING)) return false;
  const Expr *right = pop_operand(parser);
  if (is_word(right->text, (size_t)right->text_size, "TRUE")) op->kind = EXPR_IS_TRUE;
  if (is_word(right->text, (size_t)right->text_size, "FALSE")) op->kind = EXPR_IS_FALSE;
  return op->kind != EXPR_IS || push_operand(parser, right);
}

/* `a REGEXP b` is regexp(b, a). */
static bool swap_operands(ExprParser *parser) {
  const Expr *right = pop_operand(parser);
  const Expr *left = pop_operand(parser);
  return push_operand(parser, right) && push_operand(parser, left);
}

static bool parse_right_side(ExprParser *parser, Operator *op) {
  Precedence tighter = op->level + 1;
  switch (op->kind) {
  case EXPR_OR:
  case EXPR_AND:
    do {
      if (!parse_from(parser, tighter)) return false;
    } while (accept_token(parser, op->text));
    return true;
  case EXPR_IS: return strcmp(op->text, "IS") == 0 ? parse_is(parser, op) : push_null(parser);
  case EXPR_BETWEEN:
    return parse_from(parser, LEVEL_NOT) && expect_token(parser, "AND") &&
           parse_from(parser, tighter);
  case EXPR_IN:
    if (!accept_token(parser, "(")) return note_unexpected(parser, "a list in parentheses");
    return parse_list(parser);
  case EXPR_LIKE:
    return parse_from(parser, tighter) &&
           (!accept_token(parser, "ESCAPE") || parse_from(parser, tighter));
  case EXPR_CALL:
    return parse_from(parser, tighter) && (op->level != LEVEL_EQUALITY || swap_operands(parser));
  case EXPR_COLLATE: return (op->text = take_name(parser, "the name of a collation")) != NULL;
  default: return parse_from(parser, tighter);
  }
}

/* Takes the next operator, unless it binds more loosely than `level`. */
static bool accept_operator(ExprParser *parser, Precedence level, Operator *op) {
  bool after_not = token_is(parser->token, "NOT");
  Token token = after_not ? token_after_next(parser) : parser->token;
  if (token_is(token, "NULL") && !after_not) return false;
  for (size_t i = 0; i < COUNT_OF(infix_operators); i++) {
    *op = infix_operators[i];
    if (!token_is(token, op->text)) continue;
    if (op->level < level || (after_not && !op->may_follow_not)) return false;
    op->negated |= after_not;
    if (after_not) take_token(parser);
    take_token(parser);
    return true;
  }
  return false;
}

/* An operand, and every operator after it that binds at least as tightly as `level`. */
static bool parse_from(ExprParser *parser, Precedence level) {
  if (++parser->nesting > EXPR_DEPTH_MAX) return note_too_deep(parser);
  NodeStart start = start_node(parser);
  if (!parse_operand(parser)) return false;
  for (Operator op; accept_operator(parser, level, &op);) {
    Expr *node = parse_right_side(parser, &op) ? finish_node(parser, start, op.kind) : NULL;
    if (!node) return false;
    if (op.kind == EXPR_CALL || op.kind == EXPR_COLLATE) node->name = op.text;
    if (op.negated && !finish_node(parser, start, EXPR_NOT)) return false;
  }
  parser->nesting--;
  return true;
}

bool parse_expr(Context *context, Arena *arena, const char *text, const char *end,
                ParsedExpr *parsed) {
  Token first = next_token(text, end, false);
  ExprParser parser = {.context = context,
                       .arena = arena,
                       .start = first.text,
                       .end = end,
                       .token = first,
                       .taken_end = first.text};
  const Expr *expr = parse_whole(&parser) ? pop_operand(&parser) : NULL;
  *parsed = (ParsedExpr){expr, parser.taken_end, parser.problem};
  buffer_free(context, &parser.operands);
  return !failed(context);
}
