/* What the two halves of the parser share: its place in the text, and the making of nodes. */
#pragma once

#include "expr/tokens.h"

/* A function that returns NULL or false has set `problem`, or has failed the context. */
typedef struct {
  Context *context;
  Arena *arena;
  const char *start, *end;
  Token token;           /* the next, not yet taken */
  const char *taken_end; /* of the last that was taken */
  unsigned parentheses;  /* that are open */
  unsigned nesting;
  Buffer operands; /* a stack of Expr pointers, for the nodes that are being read */
  const char *problem;
} ExprParser;

/* Where a node starts, in the text and on the stack of operands. */
typedef struct {
  const char *text;
  size_t operand;
} NodeStart;

void take_token(ExprParser *parser);
Token token_after_next(const ExprParser *parser);

/* Takes the next token if it is that keyword or mark. */
bool accept_token(ExprParser *parser, const char *text);
/* The same, but any other token is a problem. */
bool expect_token(ExprParser *parser, const char *text);

__attribute__((format(printf, 2, 3))) bool note_problem(ExprParser *parser, const char *format,
                                                        ...);
/* Notes that `wanted` should have come next. */
bool note_unexpected(ExprParser *parser, const char *wanted);
bool note_too_deep(ExprParser *parser);

static inline NodeStart start_node(const ExprParser *parser) {
  return (NodeStart){parser->token.text, ITEM_COUNT(parser->operands, const Expr *)};
}

/* Accepts NULL, and then returns false. */
bool push_operand(ExprParser *parser, const Expr *operand);

/* Makes a node of the text taken and the operands pushed since `start`, and pushes it instead. */
Expr *finish_node(ExprParser *parser, NodeStart start, ExprKind kind);

/* Takes the top of the stack. */
const Expr *pop_operand(ExprParser *parser);
