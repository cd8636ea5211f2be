/* The grammar of dates and times. value.c uses it; all others use value.h. */
#pragma once

#include "value/value.h"
#include "value/words.h"

/* False if the text is no date or time. */
bool parse_time(const TidyText *text, Convention convention, Value *value, Clues *clues);
