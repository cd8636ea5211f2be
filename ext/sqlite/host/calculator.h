/* Computes the function calls in expressions, with the connection's own functions. */
#pragma once

#include "sqlite/host/session.h"

#define INPUTS_TABLE "secsort_internal_inputs"
#define RESULT_FUNCTION "secsort_internal_result"

/* The two ends of the statements that do it. */
extern const sqlite3_module inputs_table_module;
extern const Function result_function;

/* Call it before planning. A table that is `stored` may call no function, since a stranger may have
 * written its options. */
void use_calculator(Session *session, bool stored);
