/* What the user says about the files to read. */
#pragma once

#include "source/source.h"

#define FILENAME_COLUMN "filename"

typedef enum { CHOICE_UNSET, CHOICE_YES, CHOICE_NO } Choice;

typedef enum { FOOTER_ASK, FOOTER_SKIP, FOOTER_KEEP } FooterRule;

typedef enum {
  INPUT_BY_CONTENT,
  INPUT_CSV,
  INPUT_JSONL,
  INPUT_LOG,
  INPUT_LINES,
  INPUT_WORDS,
  INPUT_PAIRS
} InputFormat;

/* Zero stands for an option that was not given. */
typedef struct {
  InputFormat input;
  const char *delimiter; /* empty for runs of blanks */
  Choice header, quote;
  FooterRule footer;
  uint64_t skip;
  const char *comment;
  const char *const *nulls;
  size_t null_count;
  Notation notation; /* decimal= and dates=, which tables take too */
  const char *encoding;
  const ColumnSpec *columns;
  size_t column_count;
  bool skip_bad_rows, pad_short_rows;
  bool backslash_escapes;
  bool exact_reals;  /* the job writes a REAL as exact_real_text does */
  bool names_values; /* with value=, so other columns are left out on purpose */
  /* Each of these adds a hidden last column with the row's path, unless the file has a column of
   * that name. The first is for secsort_read, which takes just the columns that a query uses. */
  bool is_plain_read, names_filename;
  /* Columns that other options name, other than by position, `columns` or filename. */
  const char *const *header_names;
  /* For each, NULL or a name that does as well: a-b, where a is the name. May itself be NULL. */
  const char *const *header_phrases;
  size_t header_name_count;
} FileOptions;

static inline bool keeps_blank_lines(const FileOptions *options) {
  return options->input == INPUT_LINES || options->input == INPUT_PAIRS;
}

/* Whether null= names the text. */
static inline bool is_named_null(const Cell *text, const FileOptions *options) {
  for (size_t i = 0; i < options->null_count; i++) {
    const char *name = options->nulls[i];
    if (text->bytes[0] == (uint8_t)name[0] && strlen(name) == text->size &&
        memcmp(text->bytes, name, text->size) == 0)
      return true;
  }
  return false;
}

/* Adds to option text. */
static inline void append_option(Context *context, Buffer *text, const char *name,
                                 const char *value) {
  const char *parts[] = {text->size ? ", " : "", name, "=", value};
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    buffer_append(context, text, parts[i], strlen(parts[i]));
}
