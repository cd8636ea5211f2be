/* From records back to the columns of a batch. */
#pragma once

#include "record/fields.h"
#include "value/batch.h"

/* Fills the builder's first columns with the first fields of these records: the keys, or those and
 * the values. The cells borrow from the records, from `texts`, which is replaced, and from `arena`.
 */
bool read_field_columns(FieldReader *reader, const Entry *entries, size_t entry_count,
                        size_t field_count, BatchBuilder *builder, Buffer *texts, Arena *arena);
