/* What a writer writes: the format, the compression, and how a file's name chooses them. */
#pragma once

#include "reduce/listing.h"
#include "source/file_options.h"

typedef enum { OUTPUT_BY_NAME, OUTPUT_TSV, OUTPUT_CSV, OUTPUT_JSONL, OUTPUT_EXCEL } OutputFormat;
typedef enum { COMPRESS_BY_NAME, COMPRESS_GZIP, COMPRESS_ZSTD, COMPRESS_NONE } Compression;

typedef struct {
  OutputFormat format;
  Compression compression;
  Choice header;
  const char *foreign_kind; /* such as "a Parquet file", if the name stands for that; else NULL */
} OutputOptions;

/* Settles whatever the options leave open by the destination's name. */
bool settle_output(Context *context, const char *path, OutputOptions *options);

/* Such as ".gz"; empty for none. */
const char *compression_suffix(Compression compression);
