/* Which format a job's files are in. A new format is added here. */
#pragma once

#include "source/format.h"

/* By input=, or else by the first line of the first file that has one. NULL on failure. */
FileFormat *choose_format(Context *context, const Input *input);
