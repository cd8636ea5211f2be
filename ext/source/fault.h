/* Something wrong with the input. Threads read ahead, so a fault waits here until all the input
 * before it has proved sound: the first one is then reported, with its true line. */
#pragma once

#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

/* Zero-initialised is no fault. */
typedef struct {
  char cause[320];
} Fault;

static inline bool has_fault(const Fault *fault) { return fault->cause[0] != 0; }

/* Keeps the first cause, and returns false. */
__attribute__((format(printf, 2, 3))) static inline bool set_fault(Fault *fault, const char *format,
                                                                   ...) {
  if (has_fault(fault)) return false;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(fault->cause, sizeof fault->cause, format, arguments);
  va_end(arguments);
  return false;
}
