/* The words, literals and marks of an expression, cut as SQLite cuts them. */
#pragma once

#include "expr/tree.h"

typedef enum {
  TOKEN_END,
  TOKEN_WORD, /* a keyword or a bare name */
  TOKEN_QUOTED_NAME,
  TOKEN_STRING,
  TOKEN_BLOB,
  TOKEN_NUMBER,
  TOKEN_MARK, /* an operator, or any other one character */
  TOKEN_UNCLOSED,
  TOKEN_MALFORMED /* such as 1st or x'1' */
} TokenKind;

typedef struct {
  TokenKind kind;
  const char *text;
  size_t size;
} Token;

/* The first token after any blanks and, if `comments`, any comments. */
Token next_token(const char *at, const char *end, bool comments);

/* Whether it is that keyword or mark. */
bool token_is(Token token, const char *text);

/* A word, name or string without its quotes. NULL on failure. */
char *token_text(Context *context, Arena *arena, Token token);

/* Sets the cell and the value of a literal from a string, a BLOB or a number. */
bool read_literal(Context *context, Arena *arena, Token token, Expr *literal);

enum { ISO_DATE_SIZE = sizeof "2025-03-16" - 1 };

/* Whether the text starts with digits and hyphens in the places that such a date has them. */
bool starts_like_iso_date(const void *text, size_t size);
