/* Every kind of cell to its term's bytes and back; term_key.h has short cuts for the usual ones. */
#include "record/term_key.h"

#include "value/collations.h"

/* In a natural key, a run of digits is a '0', its length and its digits. No byte of that is 0. */
enum { RUN_LENGTH_BIAS = 2, RUN_LENGTH_LONG = 0xFF, LONG_LENGTH_BYTES = 5 };

static bool is_natural(const TermKey *term) {
  return term->collation == COLLATE_NATURAL || term->collation == COLLATE_NATURAL_NOCASE;
}

static uint8_t *put_escaped(uint8_t *key, uint8_t byte) {
  if (byte <= TEXT_ESCAPE) *key++ = TEXT_ESCAPE, byte++;
  *key = byte;
  return key + 1;
}

static uint8_t *encode_bytes(uint8_t *key, uint8_t tag, const uint8_t *bytes, size_t size) {
  *key++ = tag;
  for (size_t done = 0; done < size;) {
    size_t clean = lesser(copy_until_escape(key, bytes + done, 0), size - done);
    key += clean;
    done += clean;
    if (clean < 16 && done < size) key = put_escaped(key, bytes[done++]);
  }
  *key = 0;
  return key + 1;
}

static uint8_t *encode_text(uint8_t *key, const TermKey *term, const Cell *cell) {
  const uint8_t *rest = cell->bytes;
  size_t size = cell->size;
  uint8_t tag = take_prefix(term, &rest, &size);
  return encode_bytes(key, tag, rest, size);
}

/* Seven bits a byte, so that none is 0. */
static uint8_t *put_long_length(uint8_t *key, size_t length) {
  for (int i = LONG_LENGTH_BYTES - 1; i >= 0; i--) *key++ = (uint8_t)(length >> 7 * i | 0x80);
  return key;
}

/* SQLite's NOCASE compares no further than a NUL, and then goes by the size. */
static uint8_t *encode_nocase(uint8_t *key, const Cell *cell, bool *exact) {
  uint8_t *end = encode_bytes(key, TAG_TEXT_PREFIXED, cell->bytes, cell->size);
  bool has_escapes = end - key > (ptrdiff_t)cell->size + 2;
  const uint8_t *nul = has_escapes ? memchr(cell->bytes, 0, cell->size) : NULL;
  if (nul) {
    end = encode_bytes(key, TAG_TEXT_PREFIXED, cell->bytes, (size_t)(nul + 1 - cell->bytes));
    end = put_long_length(end - 1, cell->size);
    *end++ = 0;
    *exact = false;
  }
  for (uint8_t *at = key + 1; at < end; at += 16) {
    Bytes16 capitals = capital_bits(load16(at));
    *exact &= first_set((Bytes16)(capitals != 0)) >= lesser((size_t)(end - at), 16);
    store16(at, load16(at) | capitals);
  }
  return end;
}

static uint8_t *encode_rtrim(uint8_t *key, const TermKey *term, Cell text, bool *exact) {
  for (; text.size && text.bytes[text.size - 1] == ' '; text.size--) *exact = false;
  return encode_text(key, term, &text);
}

static uint8_t *put_digit_run(uint8_t *key, const uint8_t *digits, size_t digit_count) {
  *key++ = '0';
  *key++ = (uint8_t)lesser(digit_count + RUN_LENGTH_BIAS, RUN_LENGTH_LONG);
  if (key[-1] == RUN_LENGTH_LONG) key = put_long_length(key, digit_count);
  return copy_short(key, digits, digit_count);
}

static uint8_t *encode_natural(uint8_t *key, const TermKey *term, const Cell *cell) {
  bool fold_case = term->collation == COLLATE_NATURAL_NOCASE;
  *key++ = TAG_TEXT_PREFIXED;
  for (const uint8_t *at = cell->bytes, *end = at + cell->size; at < end;) {
    Bytes16 block = load16(at);
    if (fold_case) block |= capital_bits(block);
    size_t plain =
        lesser(first_set((Bytes16)(((Bytes16)(block - '0') <= 9) | (block <= TEXT_ESCAPE))),
               (size_t)(end - at));
    store16(key, block);
    key += plain;
    at += plain;
    if (plain == 16 || at == end) continue;
    if (!is_digit(*at)) {
      key = put_escaped(key, *at++);
      continue;
    }
    size_t digit_count = lesser(first_non_digit(load16(at)), (size_t)(end - at));
    if (*at == '0' || digit_count == 16)
      digit_count = take_digit_run(&at, end);
    else
      at += digit_count;
    key = put_digit_run(key, at - digit_count, digit_count);
  }
  *key = 0;
  return key + 1;
}

static uint8_t *encode_real(uint8_t *key, const TermKey *term, double real) {
  if (!term->holds_reals) return pack_real(key, real);
  *key = TAG_REAL;
  return pack_binary_real(key + 1, real, 0);
}

static uint8_t *encode_decimal(uint8_t *key, const TermKey *term, const Decimal *decimal) {
  if (!term->holds_reals) return pack_decimal(key, decimal);
  *key = TAG_REAL;
  return pack_beside_real(key + 1, decimal);
}

static uint8_t *encode_integer(uint8_t *key, const TermKey *term, int64_t integer) {
  double real = (double)integer;
  if (term->holds_reals && real < 0x1p63 && (int64_t)real == integer)
    return encode_real(key, term, real);
  uint8_t text[NUMBER_TEXT_MAX], *end = pack_short_fixed(key, integer, 0, 0);
  Decimal decimal;
  if (end) return end;
  decimal_parse(text, integer_text(integer, text), &decimal);
  return encode_decimal(key, term, &decimal);
}

static uint8_t *encode_ascending(uint8_t *key, const TermKey *term, const Cell *cell, bool *exact) {
  Decimal decimal;
  switch (cell->type) {
  case CELL_NULL: *key = term->nulls_high ? TAG_NULL_HIGH : TAG_NULL_LOW; return key + 1;
  case CELL_INTEGER:
    *exact &= !term->numbers_are_text && !term->holds_reals;
    return encode_integer(key, term, cell->integer);
  case CELL_REAL:
    *exact &= term->holds_reals && !is_negative_zero(cell->real);
    return encode_real(key, term, cell->real);
  case CELL_BLOB: return encode_bytes(key, TAG_BLOB, cell->bytes, cell->size);
  case CELL_JSON: *exact = false; break;
  case CELL_TEXT: break;
  }
  if (is_natural(term)) {
    *exact = false;
    return encode_natural(key, term, cell);
  }
  if (term->collation == COLLATE_NOCASE) return encode_nocase(key, cell, exact);
  if (term->collation == COLLATE_RTRIM) return encode_rtrim(key, term, *cell, exact);
  if (term->collation == COLLATE_AUTO && !cell->size) { /* it ties with NULL, as in a file */
    *exact = false;
    *key = TAG_NULL_HIGH;
    return key + 1;
  }
  if (!collates_numbers(term->collation) || !decimal_parse(cell->bytes, cell->size, &decimal))
    return encode_text(key, term, cell);
  *exact &= term->numbers_are_text && is_plain_form(&decimal, cell->bytes, cell->size);
  return encode_decimal(key, term, &decimal);
}

/* Turns an ascending key to the term's direction. */
static uint8_t *direct_key(uint8_t *key, uint8_t *end, const TermKey *term) {
  if (!term->flip) return end;
  uint8_t tag = *key;
  for (uint8_t *at = key; at < end; at += 16) store16(at, ~load16(at));
  if (!is_number_tag(tag)) *key = tag ^ term->tag_flip;
  return end;
}

uint8_t *term_encode_any(uint8_t *key, const TermKey *term, const Cell *cell, bool *exact) {
  return direct_key(key, encode_ascending(key, term, cell, exact), term);
}

uint8_t *term_encode_value(uint8_t *key, const TermKey *term, const Cell *cell, const Value *value,
                           bool *exact) {
  if (cell->type < CELL_TEXT || value_type(value) > VALUE_TIME)
    return term_encode_any(key, term, cell, exact);
  *exact = false;
  if (value_type(value) == VALUE_TIME) return term_encode_time(key, term, value);
  if (value_type(value) == VALUE_REAL)
    return direct_key(key, encode_real(key, term, value->real), term);
  uint8_t digits[REAL_DIGITS_MAX];
  Decimal decimal = value_as_decimal(value, digits);
  return direct_key(key, encode_decimal(key, term, &decimal), term);
}

/* Seconds, a point, and attoseconds with no zeros before them: the same text for equal times. */
static uint8_t *decode_time(uint8_t *text, const TermKey *term, const uint8_t *key) {
  Value time;
  unpack_time(key, term->flip, &time);
  text += integer_text(time.seconds, text);
  *text++ = '.';
  return text + integer_text((int64_t)value_attoseconds(&time), text);
}

/* `key` is past the tag. Natural text comes out with no leading zeros. */
static uint8_t *decode_bytes(uint8_t *text, const uint8_t *key, uint8_t flip, bool natural) {
  for (bool in_run = false; *key != flip;) {
    uint8_t byte = *key++ ^ flip;
    if (natural && byte == '0' && !in_run) {
      uint8_t length = *key++ ^ flip;
      if (length == RUN_LENGTH_LONG) key += LONG_LENGTH_BYTES;
      if (length == RUN_LENGTH_BIAS) *text++ = '0';
    } else {
      *text++ = byte == TEXT_ESCAPE ? (uint8_t)((*key++ ^ flip) - 1) : byte;
    }
    in_run = is_digit(byte);
  }
  return text;
}

static uint8_t *decode_text(uint8_t *text, const TermKey *term, const uint8_t *key, bool natural) {
  uint8_t flip = (uint8_t)term->flip;
  for (size_t clean = 16; clean == 16 && !natural; key += clean, text += clean) {
    Bytes16 block = load16(key) ^ flip;
    store16(text, block);
    clean = first_set((Bytes16)(block <= TEXT_ESCAPE));
  }
  return decode_bytes(text, key, flip, natural);
}

bool term_decode(Context *context, const TermKey *term, const uint8_t *key, Buffer *scratch,
                 Cell *cell) {
  uint8_t tag = term_tag(term, key);
  *cell = (Cell){.type = CELL_NULL};
  if (tag == TAG_NULL_LOW || tag == TAG_NULL_HIGH) return true;
  if (tag == TAG_REAL) {
    *cell = (Cell){.real = unpack_binary_real(key + 1, term->flip), .type = CELL_REAL};
    return true;
  }
  scratch->size = 0;
  if (!buffer_reserve(context, scratch, term_room((size_t)(term_skip(term, key) - key))))
    return false;
  uint8_t *text = scratch->bytes, *end = text;
  if (is_number_tag(*key)) {
    end = format_number_key(text, key, term->flip);
  } else if (tag == TAG_TIME) {
    end = decode_time(text, term, key + 1);
  } else {
    if (tag == TAG_TEXT_PREFIXED) end = copy_short(text, term->prefix, term->prefix_size);
    end = decode_text(end, term, key + 1, is_natural(term) && tag != TAG_BLOB);
  }
  *cell = text_cell(text, (size_t)(end - text));
  if (tag == TAG_BLOB) cell->type = CELL_BLOB;

  Decimal decimal;
  int64_t integer;
  if (is_number_tag(*key) && !term->numbers_are_text && decimal_parse(text, cell->size, &decimal) &&
      decimal_to_integer(&decimal, &integer))
    *cell = (Cell){.integer = integer, .type = CELL_INTEGER};
  return true;
}

/* Later rows are likely to count past the digits of these. Zeros that pad are safe to keep only if
 * the sample is from all over the range, which a sorted one is not. */
static size_t without_counting_digits(const uint8_t *prefix, size_t size, bool sorted) {
  size_t kept = size;
  while (kept && is_digit(prefix[kept - 1])) kept--;
  while (!sorted && kept < size && prefix[kept] == '0') kept++;
  return kept;
}

static void learn_prefix(TermKey *term, const Cell *cells, size_t cell_count) {
  const Cell *first = NULL, *last = NULL;
  bool rises = false, falls = false;
  size_t size = 0;
  for (const Cell *cell = cells; cell < cells + cell_count; cell++) {
    if (cell->type != CELL_TEXT) continue;
    if (!first) {
      first = last = cell;
      size = lesser(cell->size, PREFIX_MAX);
    }
    size = shared_prefix(first->bytes, cell->bytes, lesser(size, cell->size));
    int order =
        rises && falls ? 0 : compare_bytes(last->bytes, last->size, cell->bytes, cell->size);
    rises |= order < 0;
    falls |= order > 0;
    last = cell;
  }
  if (!first || is_natural(term) || term->collation == COLLATE_NOCASE) return;
  term->prefix_size = (uint32_t)without_counting_digits(first->bytes, size, !rises || !falls);
  memcpy(term->prefix, first->bytes, term->prefix_size);
}

/* Times and money need their originals. A field that is simply carried is then quicker. */
static bool loses_many_cells(const TermKey *term, const Column *column, size_t cell_count) {
  enum { TRIED_CELLS = 16, TRIED_SIZE_MAX = 64 };
  const Value *values = term_values(term, column);
  size_t tried = lesser(cell_count, TRIED_CELLS), lost = 0;
  for (size_t i = 0; i < tried; i++) {
    const Cell *cell = &column->cells[i];
    uint8_t key[TERM_GROWTH * TRIED_SIZE_MAX + NUMBER_KEY_ROOM];
    bool exact = true;
    if (cell->size > TRIED_SIZE_MAX) continue;
    if (values)
      term_encode_value(key, term, cell, &values[i], &exact);
    else
      term_encode_any(key, term, cell, &exact);
    lost += !exact;
  }
  return 3 * lost > tried;
}

void term_learn(TermKey *term, const Column *column, size_t cell_count) {
  size_t integers = 0, reals = 0, texts = 0;
  for (size_t i = 0; i < cell_count; i++) {
    integers += column->cells[i].type == CELL_INTEGER;
    reals += column->cells[i].type == CELL_REAL;
    texts += column->cells[i].type == CELL_TEXT;
  }
  /* An INTEGER among REALs costs far less than a REAL among INTEGERs. */
  term->holds_reals = !term->needs_digits && reals > texts && 4 * reals > integers;
  term->numbers_are_text =
      !term->holds_reals && collates_numbers(term->collation) && texts >= integers;
  learn_prefix(term, column->cells, cell_count);
  bool is_simple =
      integers == cell_count || (texts == cell_count && term->collation == COLLATE_BINARY);
  term->is_lossy = term->gives_field && !is_simple && loses_many_cells(term, column, cell_count);
}
