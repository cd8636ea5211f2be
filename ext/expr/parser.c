/* The parser's tokens, problems and stack. The grammar is in parse.c. */
#include "expr/parser.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

enum { PROBLEM_EXCERPT_MAX = 30 };

/* Outside parentheses, a--b may be a column's name, and a comment would swallow later options. */
static Token token_at(const ExprParser *parser, const char *at) {
  return next_token(at, parser->end, parser->parentheses > 0);
}

void take_token(ExprParser *parser) {
  parser->parentheses += token_is(parser->token, "(");
  parser->parentheses -= token_is(parser->token, ")");
  parser->taken_end = parser->token.text + parser->token.size;
  parser->token = token_at(parser, parser->taken_end);
}

Token token_after_next(const ExprParser *parser) {
  return token_at(parser, parser->token.text + parser->token.size);
}

bool accept_token(ExprParser *parser, const char *text) {
  if (!token_is(parser->token, text)) return false;
  take_token(parser);
  return true;
}

bool expect_token(ExprParser *parser, const char *text) {
  if (accept_token(parser, text)) return true;
  return note_unexpected(parser, *text == ')' ? "an operator or a closing parenthesis" : text);
}

bool note_problem(ExprParser *parser, const char *format, ...) {
  char problem[MESSAGE_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(problem, sizeof problem, format, arguments);
  va_end(arguments);
  parser->problem = arena_string(parser->context, parser->arena, problem, strlen(problem));
  return false;
}

bool note_unexpected(ExprParser *parser, const char *wanted) {
  const char *next = parser->token.text;
  int next_size = (int)utf8_prefix_size(next, (size_t)(parser->end - next), PROBLEM_EXCERPT_MAX);
  if (parser->token.kind == TOKEN_UNCLOSED)
    return note_problem(parser, "has an unclosed quote: %.*s", next_size, next);
  if (next_size && *next == '&' && next > parser->start && next[-1] == '&')
    return note_problem(parser, "has &&; write AND");
  if (parser->taken_end == parser->start && !next_size)
    return note_problem(parser, "needs %s", wanted);
  if (parser->taken_end == parser->start)
    return note_problem(parser, "needs %s, not '%.*s'", wanted, next_size, next);

  size_t taken_size = (size_t)(parser->taken_end - parser->start);
  const char *last = parser->taken_end - lesser(taken_size, PROBLEM_EXCERPT_MAX);
  while (last > parser->start && (*last & 0xC0) == 0x80) last--;
  const char *cut = last > parser->start ? "..." : "";
  int last_size = (int)(parser->taken_end - last);
  if (!next_size)
    return note_problem(parser, "needs %s after '%s%.*s'", wanted, cut, last_size, last);
  return note_problem(parser, "needs %s after '%s%.*s', not '%.*s'", wanted, cut, last_size, last,
                      next_size, next);
}

bool note_too_deep(ExprParser *parser) {
  return note_problem(parser, "has an expression that is nested more than %d deep", EXPR_DEPTH_MAX);
}

bool push_operand(ExprParser *parser, const Expr *operand) {
  return operand && buffer_append(parser->context, &parser->operands, &operand, sizeof operand);
}

const Expr *pop_operand(ExprParser *parser) {
  parser->operands.size -= sizeof(const Expr *);
  return ITEMS(parser->operands, const Expr *)[ITEM_COUNT(parser->operands, const Expr *)];
}

Expr *finish_node(ExprParser *parser, NodeStart start, ExprKind kind) {
  size_t operand_count = ITEM_COUNT(parser->operands, const Expr *) - start.operand;
  Expr *node =
      arena_zeroed(parser->context, parser->arena, sizeof *node + operand_count * sizeof node);
  if (!node) return NULL;
  *node = (Expr){.kind = kind,
                 .operands = (const Expr **)(node + 1),
                 .operand_count = operand_count,
                 .depth = 1,
                 .text = start.text,
                 .text_size = (int)(parser->taken_end - start.text),
                 .value = bare_value(VALUE_EMPTY)};
  for (size_t i = operand_count; i-- > 0;) {
    node->operands[i] = pop_operand(parser);
    node->depth = (unsigned)greater(node->depth, node->operands[i]->depth + 1);
  }
  if (node->depth <= EXPR_DEPTH_MAX) return push_operand(parser, node) ? node : NULL;
  note_too_deep(parser);
  return NULL;
}
