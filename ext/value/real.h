/* The first decimal digits of a REAL, in the same time for any exponent, and its text. */
#pragma once

#include "value/decimal.h"

enum {
  LEADING_DIGITS = 19, /* no two REALs share that many, and no INTEGER has more */
  PORTABLE_DIGITS = 15 /* that SQLite prints before 3.52 */
};

/* The magnitude is 0.digits × 10^exponent, cut off after LEADING_DIGITS and not rounded. */
typedef struct {
  uint64_t digits;
  int exponent;
  bool is_exact; /* nothing was cut off */
} LeadingDigits;

/* For a REAL that is neither 0 nor infinite. */
LeadingDigits leading_real_digits(double real);

/* Takes a number of more than LEADING_DIGITS. If a REAL starts with the same digits and has more
 * too, returns true, with the number's order against it. */
bool compare_with_like_real(const Decimal *decimal, int *order);

enum { REALS_AT_ONCE = 64 };

/* Writes from 1 to REALS_AT_ONCE finite REALs as the host would, with the separator between them,
 * and returns their end. It needs room for NUMBER_TEXT_MAX bytes each, and as many more. Unless it
 * is NULL, `texts` gets where each is. */
uint8_t *format_reals(const Host *host, const double *reals, size_t real_count, uint8_t separator,
                      uint8_t *to, Cell *texts);

/* The cell as TEXT: a number is formatted into `text` as the host would, and NULL is empty. */
Cell cell_as_text(const Host *host, const Cell *cell, uint8_t text[NUMBER_TEXT_MAX]);

/* The text of a finite REAL, in the fewest digits from 15 on that are read as the same REAL. */
Cell exact_real_text(double real, uint8_t text[NUMBER_TEXT_MAX]);
