/* A model of your own for a store whose state spans keys. Its step reads and sets named cells, and
 * the engine works out which calls depend on which. docs/cells.md says how to keep that fast.
 *
 * The model is the function of <plumbline/model.h>, but it has no states. Keys and values are
 * integers, so number any others yourself. It is asked about descriptions of calls and parsing as
 * any model is, and also:
 *
 * PLUMBLINE_ASK_STEP
 *     Run the call through the functions below. `answer` starts as 1. Set it to 0 if the call is
 *     illegal, and give the reason as text if you like. Its changes are then dropped.
 * PLUMBLINE_ASK_FACTS
 *     Only PLUMBLINE_READ_ONLY counts, and only for a step that takes a plain value.
 * PLUMBLINE_ASK_CELL_START
 *     Set `value`, which starts as 0, to what the cell of `family` at `key` first holds. Or set
 *     `answer` to 1 if it may start with any value. This may be asked in the middle of a step.
 * PLUMBLINE_ASK_DESCRIBE_KEY, PLUMBLINE_ASK_DESCRIBE_VALUE
 *     Give a few words for `key` or `value` in `family`, unless the number will do.
 *
 * A step is run several times for one call, mostly on cells whose values are unknown. The engine
 * may end a run in any of these functions. The others then do nothing and give 0, and the outcome
 * of the run is dropped. */
#ifndef PLUMBLINE_CELLS_H
#define PLUMBLINE_CELLS_H

#include <plumbline/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A list starts empty and only grows. A table, and lists, have one cell or list for each key. */
enum { PLUMBLINE_CELL, PLUMBLINE_TABLE, PLUMBLINE_LIST, PLUMBLINE_LISTS };

typedef struct plumbline_family {
  const char* name; /* for reports; each family has its own */
  uint32_t kind;
} plumbline_family;

/* A family is known by its position in `families`. If this fails, no question is ever asked. */
plumbline_model* plumbline_model_cells(const plumbline_own_model* model,
                                       const plumbline_family* families, size_t count,
                                       char** error);

/* What a cell holds, which may be unknown. It is valid within one run of a step. */
typedef struct plumbline_held {
  uint32_t cell;
  int64_t offset;
} plumbline_held;

/* Below, `key` does not count for a single cell or list. What a list holds is its length. */
plumbline_held plumbline_cells_get(plumbline_question* step, uint32_t family, int64_t key);
plumbline_held plumbline_cells_constant(int64_t value);
plumbline_held plumbline_cells_plus(plumbline_question* step, plumbline_held held, int64_t amount);
/* The rest of the step sees the change. */
void plumbline_cells_set(plumbline_question* step, uint32_t family, int64_t key,
                         plumbline_held held);
/* Says what the call saw. The call is illegal wherever that is not so. */
void plumbline_cells_expect(plumbline_question* step, plumbline_held held, int64_t value);

/* Where the answer is open, the step is run again for each. */
int plumbline_cells_equals(plumbline_question* step, plumbline_held held, int64_t value);
int plumbline_cells_at_most(plumbline_question* step, plumbline_held held, int64_t bound);
/* Any number below `choices`, for a call that may do one of several things. */
size_t plumbline_cells_choose(plumbline_question* step, size_t choices);
/* Stores the plain value and returns 0, or returns -1 if the run has ended. A step that needs this
 * is as right as any other, but must be run in each state. */
int plumbline_cells_value(plumbline_question* step, plumbline_held held, int64_t* value);

void plumbline_cells_append(plumbline_question* step, uint32_t family, int64_t key,
                            int64_t element);
/* The list has these elements from `position` on, counted from 0. More may follow them. */
void plumbline_cells_expect_from(plumbline_question* step, uint32_t family, int64_t key,
                                 int64_t position, const int64_t* elements, size_t count);

/* Returns the keys of a table from `first` up to but not including `end` that any call uses, in
 * order, and stores their count. The other cells are as they started. The result is valid until
 * the next call of this function, or the end of the run. */
const int64_t* plumbline_cells_keys(plumbline_question* step, uint32_t family, int64_t first,
                                    int64_t end, size_t* count);

#ifdef __cplusplus
}
#endif

#endif
