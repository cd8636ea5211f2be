/* The grammar of terms and conditions. Each reader starts after the option's `=`. */
#pragma once

#include "job/options_text.h"

typedef enum {
  TERM_WHOLE,         /* column or expression [AS name] [COLLATE name] [ASC|DESC] [NULLS ...] */
  TERM_UNORDERED,     /* the first two of those */
  TERM_WITHOUT_COLUMN /* the last three */
} TermForm;

/* One term, or any number in parentheses. */
bool option_terms(OptionText *text, TermForm form, TermList *list);

bool option_condition(OptionText *text, const Expr **condition);
