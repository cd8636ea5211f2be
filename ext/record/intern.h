/* Gives each distinct text of a column a number, so that a tuple can hold that in its place.
 *
 * All of a job's threads share one table. They look texts up with no lock, and take one only to add
 * those that are new. A table closes when it is full, or as soon as its first texts show that there
 * are too many to hold. Ids count from 1, in no order. */
#pragma once

#include "base/memory.h"
#include "value/cell.h"

enum { INTERNED_MAX = 1 << 17, INTERNED_SIZE_MAX = 1024, INTERNED_AT_ONCE = 128 };

typedef struct InternTable InternTable;

InternTable *intern_table_new(Context *context);
/* Accepts NULL. */
void intern_table_free(InternTable *table);

/* Takes texts of up to INTERNED_SIZE_MAX bytes. False if one is new and the table has closed, or on
 * failure. */
bool intern_texts(InternTable *table, const Cell *texts, size_t text_count, uint64_t *ids);

/* The way back. The texts have SLACK, and last as long as the table. Id 0 gives an empty one. */
void find_interned(const InternTable *table, const uint64_t *ids, size_t id_count, Cell *texts);

/* The highest id. Call it before the texts up to there are read while others may still be added. */
size_t settle_interned(InternTable *table);

/* Whether none is empty, starts with a blank, or holds a control byte, a quote or `special`. */
bool interned_texts_are_plain(const InternTable *table, uint8_t special);

/* True once it has closed, until someone has found that nothing else can hold its texts. */
bool intern_table_needs_replacing(const InternTable *table);
void intern_table_keep_closed(InternTable *table);
