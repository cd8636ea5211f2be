/* The part number that leads a record's key. */
#pragma once

#include "record/encode.h"

/* Writes the row's part at `body`, before the key terms that are already there. */
bool encode_part(Context *context, const Codec *codec, Encoder *encoder, const Column *columns,
                 size_t row, uint8_t *body);
