/* The numeric and natural orders of two texts. */
#include "value/collations.h"

#include "base/names.h"
#include "value/decimal.h"

int compare_numeric(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size) {
  Decimal a_value, b_value;
  bool a_is_number = decimal_parse(a, a_size, &a_value);
  bool b_is_number = decimal_parse(b, b_size, &b_value);
  if (a_is_number && b_is_number) return decimal_compare(&a_value, &b_value);
  if (a_is_number || b_is_number) return a_is_number ? -1 : 1;
  return compare_bytes(a, a_size, b, b_size);
}

int compare_natural(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size,
                    bool fold_case) {
  const uint8_t *a_end = a + a_size, *b_end = b + b_size;
  while (a < a_end && b < b_end) {
    int order;
    if (is_digit(*a) && is_digit(*b)) {
      size_t a_digits = take_digit_run(&a, a_end), b_digits = take_digit_run(&b, b_end);
      if (a_digits != b_digits) return a_digits < b_digits ? -1 : 1;
      order = memcmp(a - a_digits, b - b_digits, a_digits);
    } else {
      order = fold_case ? lower_ascii(*a++) - lower_ascii(*b++) : *a++ - *b++;
    }
    if (order) return order;
  }
  return (a < a_end) - (b < b_end);
}

const char *registered_collation_name(const char *name) {
  static const char *const own[] = {"secsort_numeric", "secsort_natural", "secsort_natural_nocase"};
  for (size_t i = 0; i < COUNT_OF(own); i++)
    if (same_name(name, own[i] + strlen("secsort_"))) return own[i];
  return name;
}
