/* The general matcher goes left to right. On a mismatch it lets the last % or * take one more
 * character and tries again from there; no earlier one need ever be revisited. So a match takes at
 * most the text's size times the pattern's, and no stack. */
#include "expr/pattern.h"

#include "base/simd/vector.h"
#include "base/text.h"
#include "value/real.h"

enum { PATTERN_SIZE_MAX = 50000, NO_ESCAPE = UTF8_INVALID + 1 };

typedef struct {
  const uint8_t *at, *end;
} Characters;

static Characters characters_of(const Cell *text) {
  return (Characters){text->bytes, text->bytes + text->size};
}

static bool has_ended(const Characters *text) { return text->at == text->end; }

/* A byte that starts no character stands for itself, apart from every character. */
ALWAYS_INLINE uint32_t next_character(Characters *text) {
  const uint8_t *start = text->at;
  if (LIKELY(*start < 0x80)) return *text->at++;
  uint32_t character = utf8_next(&text->at, text->end);
  if (character != UTF8_INVALID) return character;
  text->at = start + 1;
  return UTF8_INVALID + *start;
}

static bool accept_byte(Characters *text, uint8_t byte) {
  if (has_ended(text) || *text->at != byte) return false;
  text->at++;
  return true;
}

/* Takes the rest of a set such as [^a-f_]. A ] that comes first is a member, and so is a - that has
 * no character on each side. A set that is not closed matches nothing. */
static bool glob_set_holds(Characters *pattern, uint32_t character) {
  bool inverted = accept_byte(pattern, '^');
  bool holds = accept_byte(pattern, ']') && character == ']';
  uint32_t before = 0;
  while (!has_ended(pattern)) {
    uint32_t member = next_character(pattern);
    if (member == ']') return holds != inverted;
    if (member == '-' && before && !has_ended(pattern) && *pattern->at != ']') {
      uint32_t last = next_character(pattern);
      holds |= character >= before && character <= last;
      before = 0;
    } else {
      holds |= character == member;
      before = member;
    }
  }
  return false;
}

/* Takes one item of the pattern, which has not ended, and says whether the character fits it. */
static bool item_fits(ExprKind kind, uint32_t escape, Characters *pattern, uint32_t character) {
  uint32_t item = next_character(pattern);
  if (kind == EXPR_GLOB)
    return item == '[' ? glob_set_holds(pattern, character) : item == '?' || item == character;
  if (item == escape) {
    if (has_ended(pattern)) return false;
    item = next_character(pattern);
  } else if (item == '_') {
    return true;
  }
  if (item >= 0x80 || character >= 0x80) return item == character;
  return lower_ascii((uint8_t)item) == lower_ascii((uint8_t)character);
}

static uint8_t wildcard_of(ExprKind kind) { return kind == EXPR_LIKE ? '%' : '*'; }

/* Also false if the job is interrupted. */
static bool matches(Context *context, ExprKind kind, uint32_t escape, Characters pattern,
                    Characters text) {
  uint8_t wildcard = wildcard_of(kind);
  Characters pattern_after_wildcard = {0}, text_after_wildcard = {0};
  for (size_t steps = 1; steps % (1 << 20) || keep_going(context); steps++) {
    if (wildcard != escape && accept_byte(&pattern, wildcard)) {
      if (has_ended(&pattern)) return true;
      pattern_after_wildcard = pattern;
      text_after_wildcard = text;
    } else if (has_ended(&text)) {
      return has_ended(&pattern);
    } else if (has_ended(&pattern) || !item_fits(kind, escape, &pattern, next_character(&text))) {
      if (!pattern_after_wildcard.at) return false;
      next_character(&text_after_wildcard);
      pattern = pattern_after_wildcard;
      text = text_after_wildcard;
    }
  }
  return false;
}

/* Nothing is taken from a GLOB after its first set. */
static Characters longest_plain_part(ExprKind kind, Characters pattern) {
  Characters longest = {pattern.at, pattern.at};
  const uint8_t *start = pattern.at;
  for (const uint8_t *at = start; at < pattern.end && !(kind == EXPR_GLOB && *at == '['); at++) {
    if (*at == wildcard_of(kind) || *at == (kind == EXPR_LIKE ? '_' : '?'))
      start = at + 1;
    else if (at + 1 - start > longest.end - longest.at)
      longest = (Characters){start, at + 1};
  }
  return longest;
}

static bool has_only_wildcards(ExprKind kind, Characters pattern) {
  while (accept_byte(&pattern, wildcard_of(kind))) continue;
  return has_ended(&pattern);
}

bool prepare_pattern(Context *context, Arena *arena, Expr *node) {
  const Expr *literal = node->operands[1];
  if (node->operand_count > 2 || literal->kind != EXPR_LITERAL || literal->cell.type != CELL_TEXT ||
      literal->cell.size > PATTERN_SIZE_MAX)
    return true;
  Characters whole = characters_of(&literal->cell);
  Characters plain = longest_plain_part(node->kind, whole);
  size_t size = (size_t)(plain.end - plain.at);
  Pattern *pattern = arena_zeroed(context, arena, sizeof *pattern + size);
  if (!pattern) return false;
  uint8_t *text = (uint8_t *)(pattern + 1);
  *pattern =
      (Pattern){.text = text,
                .size = size,
                .any_before = plain.at > whole.at,
                .any_after = plain.end < whole.end,
                .ignores_case = node->kind == EXPR_LIKE,
                .is_whole = has_only_wildcards(node->kind, (Characters){whole.at, plain.at}) &&
                            has_only_wildcards(node->kind, (Characters){plain.end, whole.end})};
  for (size_t i = 0; i < size; i++)
    text[i] = pattern->ignores_case ? lower_ascii(plain.at[i]) : plain.at[i];
  node->pattern = pattern;
  return true;
}

ALWAYS_INLINE Bytes16 load_for_pattern(const Pattern *pattern, const uint8_t *text) {
  Bytes16 bytes = load16(text);
  return pattern->ignores_case ? bytes | ((Bytes16)(bytes - 'A' < 26) & 0x20) : bytes;
}

ALWAYS_INLINE bool plain_is_at(const Pattern *pattern, const uint8_t *text) {
  for (size_t done = 0;; done += 16) {
    Bytes16 same =
        (Bytes16)(load_for_pattern(pattern, text + done) == load16(pattern->text + done));
    size_t matched = done + first_clear(same);
    if (done + 16 >= pattern->size) return matched >= pattern->size;
    if (matched < done + 16) return false;
  }
}

/* Looks at sixteen places at once for the first and the last byte of the pattern. */
static bool plain_is_inside(const Pattern *pattern, const uint8_t *text, size_t last_start) {
  if (!pattern->size) return true;
  size_t last = pattern->size - 1;
  for (size_t start = 0; start <= last_start;) {
    Bytes16 firsts = load_for_pattern(pattern, text + start);
    Bytes16 lasts = load_for_pattern(pattern, text + start + last);
    size_t skipped =
        first_set((Bytes16)((firsts == pattern->text[0]) & (lasts == pattern->text[last])));
    start += skipped;
    if (skipped == 16) continue;
    if (start <= last_start && plain_is_at(pattern, text + start)) return true;
    start++;
  }
  return false;
}

ALWAYS_INLINE bool matches_plain(const Pattern *pattern, const Cell *text) {
  if (text->size < pattern->size) return false;
  size_t spare = text->size - pattern->size;
  if (pattern->any_before && pattern->any_after)
    return plain_is_inside(pattern, text->bytes, spare);
  if (pattern->any_before) return plain_is_at(pattern, text->bytes + spare);
  return (pattern->any_after || !spare) && plain_is_at(pattern, text->bytes);
}

static bool read_escape(Context *context, const Cell *text, uint32_t *escape) {
  Characters rest = characters_of(text);
  if (text->size) *escape = next_character(&rest);
  if (text->size && has_ended(&rest)) return true;
  return fail(context, "ESCAPE takes one character, not '%.*s'", (int)text->size, text->bytes);
}

static bool match_row(Context *context, const Expr *node, const Operand *operands, size_t row,
                      Truth *truth) {
  enum { TEXT, PATTERN, ESCAPE, OPERANDS_MAX };
  uint8_t digits[OPERANDS_MAX][NUMBER_TEXT_MAX];
  Cell texts[OPERANDS_MAX] = {0};
  *truth = TRUTH_UNKNOWN;
  for (size_t i = 0; i < node->operand_count; i++) {
    const Cell *cell = operand_cell(&operands[i], row);
    if (cell->type == CELL_NULL) return true;
    texts[i] = cell_as_text(context->host, cell, digits[i]);
  }
  if (texts[PATTERN].size > PATTERN_SIZE_MAX)
    return fail(context, "a pattern of LIKE or GLOB is longer than %d bytes", PATTERN_SIZE_MAX);
  uint32_t escape = NO_ESCAPE;
  if (node->operand_count > ESCAPE && !read_escape(context, &texts[ESCAPE], &escape)) return false;
  *truth = truth_of(matches(context, node->kind, escape, characters_of(&texts[PATTERN]),
                            characters_of(&texts[TEXT])));
  return !failed(context);
}

bool match_rows(Context *context, const Expr *node, const Operand *operands, Rows rows,
                Truth *truths) {
  for (size_t i = 0; i < rows.count; i++) {
    size_t row = rows.at[i];
    const Cell *text = operand_cell(operands, row);
    if (node->pattern && text->type == CELL_TEXT) {
      truths[row] = truth_of(matches_plain(node->pattern, text));
      if (node->pattern->is_whole || truths[row] == TRUTH_FALSE) continue;
    }
    if (!match_row(context, node, operands, row, &truths[row])) return false;
  }
  return true;
}
