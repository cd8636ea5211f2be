/* Words that people name columns with, such as id and date, and words that they fill gaps with. */
#pragma once

#include "value/cell.h"

#include <stddef.h>

typedef enum { USUAL_WORDS_NONE, USUAL_WORDS_SOME, USUAL_WORDS_ALL } UsualWords;

/* How many of the cell's words are such. firstName, first_name and First Names each have two. */
UsualWords usual_words_in(const Cell *cell);

/* Whether it is a word such as absent or TBD, which stands in for a number or a time. */
bool is_placeholder_word(const Cell *cell);

/* Whether it starts with a unit of measure, as m/s, (kg) and °C do. */
bool starts_with_unit(const Cell *cell);

/* Whether the row starts as k,v or x,y do. One such letter by itself means nothing. */
bool starts_with_usual_letters(const Cell *row, size_t width);
