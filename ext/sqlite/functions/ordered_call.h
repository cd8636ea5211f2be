/* Whether the call that is running was written secsort_group(value ORDER BY ...). */
#pragma once

#include "sqlite/host/session.h"

/* The call has that many arguments, and those options. Fails if there is no telling. */
bool find_order_by(Session *session, int argument_count, const char *options, bool *is_ordered);
