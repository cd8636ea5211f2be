/* What a cell may have in common with others of its column. Each trait is a number to compare. */
#pragma once

#include "value/cell.h"

enum { NAME_SIZE_MAX = 40 };

/* The bits of a shape. */
enum {
  HAS_SMALL = 1,
  HAS_CAPITAL = 2, /* after the first character */
  STARTS_CAPITAL = 4,
  HAS_SPACE = 8,
  HAS_UNDERSCORE = 16,
  HAS_POINT = 32,
  HAS_HYPHEN = 64,
  STARTS_FOREIGN = 128, /* outside ASCII */
  HAS_DIGIT = 256,
  HAS_OTHER_MARK = 512,
  CODE_SHAPE = STARTS_CAPITAL | HAS_CAPITAL
};

typedef uint64_t Trait(const Cell *cell);

/* The classes of character that it has. */
uint64_t shape_of(const Cell *cell);

uint64_t length_of(const Cell *cell);
uint64_t text_of(const Cell *cell);

/* The text before its first digit, as str of str12. */
uint64_t stem_of(const Cell *cell);

/* Whether it is an id, a path or a sentence rather than a name. */
uint64_t is_unlike_a_name(const Cell *cell);

/* Whether it is c1, c2 and so on, as secsort names the columns of a file without a header. */
uint64_t is_position_name(const Cell *cell);
