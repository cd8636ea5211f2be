/* Every reducer. BLOB is the type that converts nothing. */
#include "reduce/reducer.h"

const Reducer count_of_rows = {
    {&counts_of_rows}, finish_count, "INTEGER", RESULT_CELLS, IN_ANY_ORDER};
const Reducer plain_list = {{&list_texts}, finish_list, "TEXT", RESULT_CELLS, LISTS_IN_ORDER};
static const Reducer distinct_count = {
    {&all_cells}, finish_distinct_count, "INTEGER", RESULT_CELLS, IN_ANY_ORDER};

static const Reducer reducers[] = {
    [REDUCER_COUNT] = {{&counts_of_cells}, finish_count, "INTEGER", RESULT_CELLS, IN_ANY_ORDER},
    [REDUCER_SUM] = {{&sums_of_numbers}, finish_sum, "NUMERIC", RESULT_SUMMANDS, IN_ANY_ORDER},
    [REDUCER_AVG] = {{&sums_of_numbers}, finish_average, "REAL", RESULT_SUMMANDS, IN_ANY_ORDER},
    [REDUCER_STDDEV] = {{&sums_of_numbers, &sums_of_squares},
                        finish_deviation,
                        "REAL",
                        RESULT_SUMMANDS,
                        IN_ANY_ORDER},
    [REDUCER_MEDIAN] = {{&all_numbers}, finish_quantile, "REAL", RESULT_SUMMANDS, IN_ANY_ORDER},
    [REDUCER_QUANTILE] = {{&all_numbers}, finish_quantile, "REAL", RESULT_SUMMANDS, IN_ANY_ORDER},
    [REDUCER_MIN] = {{&least_cells}, finish_chosen, "BLOB", RESULT_VALUES, IN_ANY_ORDER},
    [REDUCER_MAX] = {{&greatest_cells}, finish_chosen, "BLOB", RESULT_VALUES, IN_ANY_ORDER},
    [REDUCER_FIRST] = {{&first_cells}, finish_chosen, "BLOB", RESULT_CELLS, IN_ORDER},
    [REDUCER_LAST] = {{&last_cells}, finish_chosen, "BLOB", RESULT_CELLS, IN_ORDER},
    [REDUCER_LIST] = {{&all_cells}, finish_distinct_list, "TEXT", RESULT_CELLS, LISTS_IN_ORDER}};

const Reducer *reducer_called(const Expr *call) {
  if (!call->operand_count) return &count_of_rows;
  if (call->reducer == REDUCER_COUNT && call->distinct) return &distinct_count;
  if (call->reducer == REDUCER_LIST && !call->distinct) return &plain_list;
  return &reducers[call->reducer];
}
