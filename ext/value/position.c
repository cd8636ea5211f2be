/* Only long numbers need their digits. */
#include "value/position.h"

#include <math.h>

enum { POSITION_WHOLE_DIGITS = 19 };

bool position_of(const Value *value, Position *position) {
  if (value_type(value) == VALUE_TIME) {
    *position = time_position(value);
    return true;
  }
  if (value_type(value) == VALUE_FIXED) {
    *position = (Position)value->units * powers_of_ten[VALUE_SCALE_MAX - value_scale(value)];
    return true;
  }
  if (value_type(value) == VALUE_REAL && isinf(value->real)) return false;
  uint8_t digits[REAL_DIGITS_MAX];
  Decimal decimal = value_as_decimal(value, digits);
  if (decimal.exponent > POSITION_WHOLE_DIGITS) return false;
  *position = 0;
  for (int64_t i = 0; i < decimal.exponent + VALUE_SCALE_MAX; i++)
    *position = *position * 10 + decimal_digit(&decimal, (size_t)i);
  if (decimal.negative) *position = -*position;
  return true;
}
