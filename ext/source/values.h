/* Another source's rows with their meaning: each column that is wanted by value gets its Values,
 * and a file's typed columns get their types. Every way in reads its rows through this. */
#pragma once

#include "source/source.h"

/* What a scan does if a doubt is still open when the input ends. */
typedef enum {
  DOUBT_FAILS,      /* before any row in doubt is handed on */
  DOUBT_IS_COMPARED /* rows go on in the likeliest reading, and the caller must try the others */
} DoubtPolicy;

/* Takes `inner` over, even on failure. Accepts NULL. */
Source *value_source(Context *context, Source *inner, Notation notation, DoubtPolicy policy);

/* After a scan: whether its cells would mean the same beside any others. */
bool value_source_is_settled(const Source *source);

/* After a scan: the clues of any column that has several units, as in value/units.h. */
Clues value_source_clashing_units(const Source *source);

/* Fails for such a column, if these clashing units meet in one group. */
bool value_source_refuse_units(Source *source, Clues clashing);

/* After a scan: whether its cells have several readings. The rest are for when they do. */
bool value_source_is_in_doubt(const Source *source);

/* Whether the scan was in no one reading: rows went on as settled, and a later cell contradicted
 * what had settled them. */
bool value_source_has_misread(const Source *source);

/* The next scan gives the same rows, in the same reading. */
void value_source_repeat(Source *source);

/* The next scan gives the same rows in the next reading. False if there is none. */
bool value_source_next_reading(Source *source);

/* Fails with the doubt, for when two readings gave different results. */
bool value_source_refuse(Source *source);
