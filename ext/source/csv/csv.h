/* Delimited text, such as CSV and TSV, as a FileFormat. */
#ifndef SECSORT_SOURCE_CSV_CSV_H
#define SECSORT_SOURCE_CSV_CSV_H

#include "source/format.h"

FileFormat *csv_format_new(Context *context);

#endif
