/* A name is read from its end: out.csv.gz is gzip, and then CSV. */
#include "sink/output.h"

#include "base/names.h"
#include "os/path_syntax.h"

typedef struct {
  const char *suffix;
  Compression compression;
  OutputFormat format;
  const char *refused; /* what the name stands for, if that is not text */
} Suffix;

static const Suffix suffixes[] = {
    {".gz", .compression = COMPRESS_GZIP},
    {".gzip", .compression = COMPRESS_GZIP},
    {".zst", .compression = COMPRESS_ZSTD},
    {".zstd", .compression = COMPRESS_ZSTD},
    {".csv", .format = OUTPUT_CSV},
    {".jsonl", .format = OUTPUT_JSONL},
    {".ndjson", .format = OUTPUT_JSONL},
    {".json", .format = OUTPUT_JSONL},
    {".parquet", .refused = "a Parquet file"},
    {".pq", .refused = "a Parquet file"},
    {".orc", .refused = "an ORC file"},
    {".avro", .refused = "an Avro file"},
    {".arrow", .refused = "an Arrow file"},
    {".feather", .refused = "an Arrow file"},
    {".xlsx", .refused = "an xlsx workbook"},
    {".xlsm", .refused = "an xlsm workbook"},
    {".xls", .refused = "an xls workbook"},
    {".ods", .refused = "an ods workbook"},
    {".tar", .refused = "a tar archive"},
    {".tgz", .refused = "a tar archive"},
    {".zip", .refused = "a zip archive"},
    {".7z", .refused = "a 7z archive"},
    {".bz2", .refused = "a bzip2 file"},
    {".xz", .refused = "an xz file"},
    {".lz4", .refused = "an LZ4 file"},
    {".snappy", .refused = "a Snappy file"},
    {".db", .refused = "a database"},
    {".db3", .refused = "a database"},
    {".sqlite", .refused = "a SQLite database"},
    {".sqlite3", .refused = "a SQLite database"},
    {".duckdb", .refused = "a DuckDB database"},
};

/* Finds the suffix that the first `*size` bytes of the path end with, and leaves it out of them. */
static Suffix take_suffix(const char *path, size_t *size) {
  for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
    size_t suffix_size = strlen(suffixes[i].suffix);
    if (*size < suffix_size ||
        !is_word(path + *size - suffix_size, suffix_size, suffixes[i].suffix))
      continue;
    *size -= suffix_size;
    return suffixes[i];
  }
  return (Suffix){0};
}

bool settle_output(Context *context, const char *path, OutputOptions *options) {
  size_t size = strlen(path);
  while (size && os_is_separator(path[size - 1])) size--;
  Suffix last = take_suffix(path, &size);
  Suffix inner = last.compression ? take_suffix(path, &size) : last;
  options->foreign_kind = inner.refused;
  if (!options->compression)
    options->compression = last.compression ? last.compression : COMPRESS_NONE;
  if (!options->format) options->format = inner.format ? inner.format : OUTPUT_TSV;
  if (options->format == OUTPUT_JSONL && options->header == CHOICE_YES)
    return fail(context, "JSON Lines has its names in each line, so it takes no write_header");
  bool is_csv = options->format == OUTPUT_CSV || options->format == OUTPUT_EXCEL;
  if (!options->header) options->header = is_csv ? CHOICE_YES : CHOICE_NO;
  return true;
}

const char *compression_suffix(Compression compression) {
  if (compression == COMPRESS_GZIP) return ".gz";
  return compression == COMPRESS_ZSTD ? ".zst" : "";
}
