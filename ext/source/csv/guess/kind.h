/* All that guessing asks about the meaning of a cell. */
#pragma once

#include "source/file_options.h"

typedef enum {
  TEXT_MISSING, /* empty, or a mark such as NA */
  TEXT_NUMBER,
  TEXT_TIME,
  TEXT_WORD, /* other text that has a letter */
  TEXT_OTHER
} TextKind;

static inline bool is_number_or_time(TextKind kind) {
  return kind == TEXT_NUMBER || kind == TEXT_TIME;
}

TextKind kind_of_text(const Cell *cell, const FileOptions *options);

/* The kind of what comes before the first comma, as 3 does in the list 3,10,12. */
TextKind kind_of_first_item(const Cell *cell, const FileOptions *options);
