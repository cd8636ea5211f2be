/* Delimited text, such as CSV and TSV, as a FileFormat. */
#pragma once

#include "source/format.h"

FileFormat *csv_format_new(Context *context);
