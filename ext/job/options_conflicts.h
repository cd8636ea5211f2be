/* Finds options that are each valid, but cannot go together. */
#pragma once

#include "job/options.h"

/* What is wrong and what to do instead, or NULL. */
const char *conflict_among_options(const Options *options);
