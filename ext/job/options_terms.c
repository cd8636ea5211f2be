/* A column's name needs no quotes, even if it is `unit price`, `a-b` or `Price (USD)`. So a term is
 * read twice, as an expression and as a name, and plan_columns.c chooses once it knows the columns.
 *
 *   text              column        expr       alias
 *   unit price DESC   unit price    none
 *   a-b AS change     a-b           a - b      change
 *   "a-b"             a-b           none
 */
#include "job/options_terms.h"

#include "base/names.h"
#include "expr/parse.h"
#include "expr/tokens.h"

static bool starts_modifier(OptionText *text) {
  size_t size = option_word_size(text);
  return is_word(text->at, size, "collate") || is_word(text->at, size, "asc") ||
         is_word(text->at, size, "desc") || is_word(text->at, size, "nulls");
}

static bool read_modifier(OptionText *text, TermSpec *term) {
  bool repeated = false;
  if (option_takes_keyword(text, "collate")) {
    repeated = term->collation != NULL;
    option_text_takes(text, '=');
    if (!option_name(text, option_word_size(text), "collation", &term->collation)) return false;
  } else if (option_takes_keyword(text, "nulls")) {
    repeated = term->nulls_last != CHOICE_UNSET;
    term->nulls_last = option_takes_keyword(text, "last") ? CHOICE_YES : CHOICE_NO;
    if (term->nulls_last == CHOICE_NO && !option_takes_keyword(text, "first"))
      return fail(text->context, "%s= needs FIRST or LAST after NULLS", text->option);
  } else {
    repeated = term->descending != CHOICE_UNSET;
    term->descending = option_takes_keyword(text, "desc") ? CHOICE_YES : CHOICE_NO;
    if (term->descending == CHOICE_NO) option_takes_keyword(text, "asc");
  }
  if (!repeated) return true;
  return fail(text->context, "a term of %s= repeats COLLATE, NULLS or its direction", text->option);
}

static bool read_modifiers(OptionText *text, TermSpec *term) {
  while (starts_modifier(text))
    if (!read_modifier(text, term)) return false;
  return true;
}

/* These four look ahead, in a copy of the text. */

static OptionText text_from(const OptionText *text, const char *at) {
  OptionText rest = *text;
  rest.at = at;
  return rest;
}

static bool ends_item(OptionText text) {
  return option_text_ended(&text) || *text.at == ',' || *text.at == ')';
}

static bool starts_alias(OptionText text) {
  if (!option_takes_keyword(&text, "as")) return false;
  size_t word_size = option_word_size(&text);
  size_t size = quoted_size(text.at, (size_t)(text.end - text.at));
  text.at += size ? size : word_size;
  return size + word_size && (ends_item(text) || starts_modifier(&text));
}

static bool ends_term(OptionText text) {
  return ends_item(text) || starts_modifier(&text) || starts_alias(text);
}

/* Takes a word, or text in parentheses. False if there is neither, or if those are not closed. */
static bool take_piece_of_name(OptionText *text) {
  size_t size = option_word_size(text);
  text->at += size;
  if (size || !option_text_takes(text, '(')) return size;
  size_t open = 1;
  for (; open && text->at < text->end; text->at++) open += (*text->at == '(') - (*text->at == ')');
  return !open;
}

/* The first word is always part of the name, so that a column may be called desc. */
static const char *end_of_name(OptionText text) {
  size_t size = quoted_size(text.at, (size_t)(text.end - text.at));
  if (size) return text.at + size;
  const char *start = text.at, *end = start;
  while ((end == start || !ends_term(text)) && take_piece_of_name(&text)) {
    const char *piece_end = text.at;
    if (end != start && option_text_takes(&text, '=')) break; /* the next option lacks its comma */
    end = text.at = piece_end;
  }
  return end;
}

/* In `a-b COLLATE nocase` the name ends before the expression does. */
static bool is_one_collation(OptionText text, const char *end) {
  if (!option_takes_keyword(&text, "collate")) return false;
  Token name = next_token(text.at, text.end, false);
  return name.text + name.size == end;
}

/* A quoted name or a number is only ever a column, and so is text such as 2024-01 or null. */
static bool is_only_a_name(const Expr *expr, const char *start, const char *end) {
  Token first = next_token(start, end, false);
  if (first.text + first.size == end) return expr->kind != EXPR_CALL;
  if (memchr(start, '(', (size_t)(end - start))) return false;
  return !find_in_expr(expr, EXPR_NAME) && !find_in_expr(expr, EXPR_CALL);
}

static bool take_column_text(OptionText *text, const char *end, TermSpec *term) {
  size_t size = (size_t)(end - text->at);
  if (!size || quoted_size(text->at, size) == size)
    return option_name(text, size, "column", &term->column);
  term->column = arena_string(text->context, text->arena, text->at, size);
  text->at = end;
  return term->column != NULL;
}

static bool read_column_or_expression(OptionText *text, TermSpec *term) {
  ParsedExpr parsed;
  if (ends_item(*text)) return option_name(text, 0, "column", &term->column);
  option_text_ended(text);
  if (!parse_expr(text->context, text->arena, text->at, text->end, &parsed)) return false;
  const char *start = text->at, *end = end_of_name(*text);
  if (parsed.expr && ends_term(text_from(text, parsed.end))) {
    bool has_alias = starts_alias(text_from(text, parsed.end));
    if (has_alias || !is_one_collation(text_from(text, end), parsed.end)) end = parsed.end;
    if (!is_only_a_name(parsed.expr, start, end)) term->expr = parsed.expr;
    return take_column_text(text, end, term);
  }
  bool has_open_quote = next_token(start, text->end, false).kind == TOKEN_UNCLOSED;
  if (parsed.problem && (has_open_quote || !ends_term(text_from(text, end))))
    return fail(text->context, "%s= %s", text->option, parsed.problem);
  if (!take_column_text(text, end, term)) return false;
  if (strpbrk(term->column, "(+-*/<>|")) term->problem = parsed.problem;
  return true;
}

static bool read_named_term(OptionText *text, TermSpec *term) {
  option_text_ended(text);
  const char *start = text->at;
  if (!read_column_or_expression(text, term)) return false;
  if (!starts_alias(*text)) return true;
  option_takes_keyword(text, "as");
  if (!option_name(text, option_word_size(text), "result", &term->alias)) return false;
  term->text_with_alias =
      arena_string(text->context, text->arena, start, (size_t)(text->at - start));
  return term->text_with_alias != NULL;
}

static bool read_whole_term(OptionText *text, void *item) {
  TermSpec *term = item;
  if (!read_named_term(text, term) || !read_modifiers(text, term)) return false;
  if (term->expr && !term->collation) term->collation = collation_of_expr(term->expr);
  return true;
}

static bool read_unordered_term(OptionText *text, void *item) {
  if (!read_named_term(text, item)) return false;
  if (!starts_modifier(text)) return true;
  return fail(text->context, "%s= gives no order; '%.*s' belongs in order= or key=", text->option,
              (int)option_word_size(text), text->at);
}

static bool read_columnless_term(OptionText *text, void *item) {
  if (starts_modifier(text)) return read_modifiers(text, item);
  return fail(text->context,
              "in secsort_group a term of %s= is ASC, DESC, COLLATE or NULLS, not '%.*s'; pass "
              "what to sort by as an argument: secsort_group(value, 'desc', sort_key)",
              text->option, option_excerpt_size(text), text->at);
}

/* Whether the parenthesis that comes next opens no list but one term, as in `(a + b) / 2 DESC`. */
static bool opens_lone_term(OptionText *text) {
  ParsedExpr parsed;
  if (option_text_ended(text) || *text->at != '(') return false;
  if (!parse_expr(text->context, text->arena, text->at, text->end, &parsed) || !parsed.expr)
    return false;
  OptionText rest = text_from(text, parsed.end);
  return parsed.expr->text == text->at || (ends_term(rest) && !ends_item(rest));
}

bool option_terms(OptionText *text, TermForm form, TermList *list) {
  static ReadItem *const readers[] = {[TERM_WHOLE] = read_whole_term,
                                      [TERM_UNORDERED] = read_unordered_term,
                                      [TERM_WITHOUT_COLUMN] = read_columnless_term};
  list->given = true;
  if (form == TERM_WITHOUT_COLUMN || !opens_lone_term(text)) {
    list->terms = option_list(text, readers[form], sizeof *list->terms, &list->count);
    return list->terms != NULL;
  }
  TermSpec *term = arena_zeroed(text->context, text->arena, sizeof *term);
  *list = (TermList){.given = true, .terms = term, .count = term != NULL};
  return term && readers[form](text, term);
}

bool option_condition(OptionText *text, const Expr **condition) {
  ParsedExpr parsed;
  if (!parse_expr(text->context, text->arena, text->at, text->end, &parsed)) return false;
  if (!parsed.expr) return fail(text->context, "%s= %s", text->option, parsed.problem);
  if (parsed.expr->kind == EXPR_LITERAL && parsed.expr->cell.type == CELL_TEXT)
    return fail(text->context,
                "%s= has only a text in quotes; put the condition in parentheses instead",
                text->option);
  *condition = parsed.expr;
  text->at = parsed.end;
  return true;
}
