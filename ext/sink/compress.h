/* Compresses files as they are written, a block at a time and on all of the job's threads. */
#pragma once

#include "sink/output.h"

/* Takes the compressed bytes, in order. */
typedef bool CompressedWrite(void *self, uint32_t file, uint64_t offset, const void *bytes,
                             size_t size);

typedef struct Compressor Compressor;

/* Call it before the job reads its input, since it sets its memory aside. */
Compressor *compressor_new(Context *context, Compression compression, CompressedWrite *write,
                           void *self);

/* One thread at a time, and the files in order. Those that it passes over are made empty. */
bool compressor_add(Compressor *compressor, uint32_t file, const uint8_t *bytes, size_t size);

bool compressor_finish(Compressor *compressor, uint32_t file_count);

/* Accepts NULL. */
void compressor_free(Compressor *compressor);
