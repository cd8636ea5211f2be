/* The common and combined log formats of Apache and nginx. */
#pragma once

#include "source/format.h"

enum { WEB_LOG_COLUMN_COUNT = 11 };

/* By its first line, or by its second, as the first may have been cut. */
bool looks_like_web_log(Sample sample);

FileFormat *web_log_format_new(Context *context);
