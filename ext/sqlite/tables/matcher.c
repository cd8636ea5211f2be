/* Hashes a value as it would be after numeric affinity. Most values need no help from SQLite. */
#include "sqlite/tables/matcher.h"

#include "base/hash.h"
#include "base/text.h"

/* Some versions of SQLite stop reading at a NUL. */
size_t number_like_size(const Cell *text) {
  int before = ' ';
  for (size_t i = 0; i < text->size && text->bytes[i]; before = text->bytes[i++]) {
    int byte = text->bytes[i];
    bool signs = (byte == '-' || byte == '+') && !is_digit(before);
    if (!is_digit(byte) && !is_blank(byte) && byte != '.' && (byte | 0x20) != 'e' && !signs)
      return i;
  }
  return text->size;
}

/* Takes text as text. */
static uint64_t hash_as_typed(const Cell *cell, uint64_t seed) {
  if (cell->type >= CELL_TEXT) return hash_bytes(cell->bytes, cell->size, seed + cell->type);
  int64_t bits = cell->type == CELL_NULL ? INT64_MIN : cell->integer;
  if (cell->type == CELL_REAL && is_whole_real(cell->real)) bits = (int64_t)cell->real;
  return hash_bytes(&bits, sizeof bits, seed);
}

/* False for text that only SQLite can read. */
static bool hash_unaided(const Cell *cell, uint64_t seed, uint64_t *hash) {
  Cell number = {.type = CELL_INTEGER};
  if (cell->type == CELL_TEXT && parse_short_integer(cell->bytes, cell->size, &number.integer))
    cell = &number;
  *hash = hash_as_typed(cell, seed);
  return cell->type != CELL_TEXT || number_like_size(cell) < cell->size;
}

static bool hash_converted(Matcher *matcher, const Cell *text, uint64_t *hash) {
  Session *session = matcher->session;
  if (!matcher->converter)
    matcher->converter = session_keep(session, session_prepare(session, "SELECT ?1"));
  if (!matcher->converter) return false;
  int code = bind_text_cell(matcher->converter, 1, text);
  if (code == SQLITE_OK) code = sqlite3_step(matcher->converter);
  /* Not a copy from sqlite3_value_dup: some versions crash on converting one. */
  sqlite3_value *value = code == SQLITE_ROW ? sqlite3_column_value(matcher->converter, 0) : NULL;
  Cell number = *text;
  if (!value)
    session_fail(session, code);
  else if (sqlite3_value_numeric_type(value) != SQLITE_TEXT)
    cell_from_value(value, &number);
  *hash = hash_as_typed(&number, matcher->seed);
  sqlite3_reset(matcher->converter);
  return !failed(&session->context);
}

static bool hash_as_number(Matcher *matcher, const Cell *cell, uint64_t *hash) {
  return hash_unaided(cell, matcher->seed, hash) || hash_converted(matcher, cell, hash);
}

bool matcher_hash(Matcher *matcher, const Cell *cell, bool text_column, uint64_t *hash) {
  if (!hash_as_number(matcher, cell, hash)) return false;
  if (!text_column || cell->type != CELL_REAL) return true;
  /* The REAL may be compared as its text, which can be that of another number. */
  char digits[NUMBER_TEXT_MAX];
  sqlite3_snprintf(sizeof digits, digits, "%!.*g", matcher->session->host.real_digits, cell->real);
  Cell text = text_cell(digits, strlen(digits));
  uint64_t text_hash = 0;
  return hash_as_number(matcher, &text, &text_hash) && text_hash == *hash;
}

bool may_be_sought_key(const void *sought, const Cell *key) {
  const SoughtKey *wanted = sought;
  uint64_t hash = 0;
  return (wanted->text_column && (key->type == CELL_INTEGER || key->type == CELL_REAL)) ||
         !hash_unaided(key, wanted->seed, &hash) || hash == wanted->hash;
}
