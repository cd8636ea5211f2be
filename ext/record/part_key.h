/* The part number that leads a record's key. */
#ifndef SECSORT_RECORD_PART_KEY_H
#define SECSORT_RECORD_PART_KEY_H

#include "record/encode.h"

/* Writes the row's part at `body`, before the key terms that are already there. */
bool encode_part(Context *context, const Codec *codec, Encoder *encoder, const Column *columns,
                 size_t row, uint8_t *body);

#endif
