/* Numbers and dates as spreadsheets save them: what one cell can mean. */
#pragma once

#include "base/text.h"
#include "source/file_options.h"
#include "value/cell.h"

enum { RESPELLED_MAX = 64 };

/* What a cell shows of its column: a convention that it rules out, or that it needs one. */
typedef enum {
  CLUE_NOT_POINT,
  CLUE_NOT_COMMA,
  CLUE_NOT_MDY,
  CLUE_NOT_DMY,
  CLUE_NOT_YMD,
  CLUE_DOUBTFUL_POINT, /* 1.234 */
  CLUE_DOUBTFUL_COMMA, /* 1,234 */
  CLUE_DOUBTFUL_DATE,  /* 3/4/2024 */
  CLUE_DOUBTFUL_MONTH, /* Mar-24 */
  CLUE_COUNT
} Clue;

ALWAYS_INLINE unsigned clue_bit(Clue clue) { return 1U << clue; }

ALWAYS_INLINE unsigned clue_against(DateOrder order) {
  return clue_bit(CLUE_NOT_MDY) << (order - DATES_MDY);
}

/* The plain spelling of a cell is `size` bytes; 0 if it is not of the kind that was asked for. */
typedef struct {
  size_t size;
  unsigned clues;
  bool has_unit; /* a currency or percent sign was dropped */
} Reading;

/* 1,234.50  1.234,5  1 234  1'234  $5  5 €  (12)  12-  7%  1,5E+03. `decimal` settles a doubt. */
Reading read_spelled_number(const Cell *cell, char decimal, uint8_t plain[RESPELLED_MAX]);

/* 3/14/2024  14.03.24  2024/3/14  14-Mar-2024  March 14, 2024, perhaps with a time, become ISO
 * 8601. A time alone becomes seconds. `order` settles a doubt; `given` if the user chose it. */
Reading read_spelled_date(const Cell *cell, DateOrder order, bool given,
                          uint8_t plain[RESPELLED_MAX]);

/* The unread part of a cell. */
typedef struct {
  const uint8_t *at, *end;
} CellText;

/* Whether it starts with YYYY-MM-DD and so sorts rightly as it stands. */
ALWAYS_INLINE bool is_iso_date(const Cell *cell) {
  const uint8_t *text = cell->bytes;
  if (cell->size < 10 || text[4] != '-' || text[7] != '-' || !is_digit(text[0]) ||
      !is_digit(text[9]))
    return false;
  /* Spreadsheets also write 2024-03-14 9:05 and 2024-03-14 09:05 PM. */
  return cell->size == 10 ||
         (cell->size >= 16 && text[13] == ':' && lower_ascii(text[cell->size - 1]) != 'm');
}

/* Reads `word`, which is in lower case, if it comes next in any case. */
ALWAYS_INLINE bool take_word(CellText *text, const char *word) {
  const uint8_t *at = text->at;
  for (; *word; word++, at++)
    if (at == text->end || lower_ascii(*at) != (uint8_t)*word) return false;
  text->at = at;
  return true;
}

/* A space, also a no-break or narrow one. */
ALWAYS_INLINE bool take_space(CellText *text) {
  return take_word(text, " ") || take_word(text, "\xc2\xa0") || take_word(text, "\xe2\x80\xaf");
}

static inline CellText trimmed_text(const Cell *cell) {
  CellText text = {cell->bytes, cell->bytes + cell->size};
  while (text.at < text.end && *text.at <= ' ') text.at++;
  while (text.at < text.end && text.end[-1] <= ' ') text.end--;
  return text;
}

/* Excel quotes 1,234 in TSV too, where the quotes stay in the cell. */
static inline CellText unwrapped_text(const Cell *cell) {
  CellText text = trimmed_text(cell);
  if (text.end - text.at < 2 || *text.at != '"' || text.end[-1] != '"') return text;
  Cell inner = text_cell(text.at + 1, (size_t)(text.end - text.at - 2));
  return trimmed_text(&inner);
}
