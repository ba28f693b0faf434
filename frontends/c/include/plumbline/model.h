/* A model of your own, whose states, inputs and outputs stay on your side. It is what a binding for
 * another language is built on.
 *
 * The model is one function that answers questions. It must be pure, and is called from several
 * threads at once unless the check has one thread. It must not unwind or jump. Each key of a
 * history is an object of its own, with its own state.
 *
 * A state is a handle of yours: a pointer, a place in a table, or the value itself. An input or an
 * output is a number of yours, from 0 to 2^31 - 1, which you give as the call's JSON value. The
 * search is faster if equal ones have equal numbers. */
#ifndef PLUMBLINE_MODEL_H
#define PLUMBLINE_MODEL_H

#include <plumbline/plumbline.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plumbline_state {
  uintptr_t handle;
  /* Equal states must hash alike. States with one hash are compared one by one, which is slow. It
   * must not depend on an address, since one of several successors is found again by it. */
  uint64_t hash;
  /* About how much memory the state holds, for the memory limit. Where states are large, most are
   * released and made again when they are needed. */
  uint64_t bytes;
} plumbline_state;

/* Each topic names the fields of the question that are set. "The call" is `input` and `output`. A
 * model may leave any topic but the first two alone. */
enum {
  /* Give each state in which an object may start. */
  PLUMBLINE_ASK_START,
  /* Give each state that the call can lead to from `state`, in any order, and none if it is illegal
   * there. If the output is PLUMBLINE_NO_OUTPUT, give what the call may do with any output. */
  PLUMBLINE_ASK_STEP,
  /* Set `answer` to 1 if `state` and `other` are equal. They are two handles with one hash. */
  PLUMBLINE_ASK_EQUAL,
  /* Free the `count` handles in `released`. Each state that you give comes here once, at the latest
   * when its result is freed. A step that gives back the handle in `state` does not count. */
  PLUMBLINE_ASK_RELEASE,
  /* The model and all its results have been freed, and this is the last question. */
  PLUMBLINE_ASK_FORGET,
  /* Set `answer` to the sum of the facts that hold for the call. Give a state if the call is
   * illegal in every other. One with no output may also be legal elsewhere, if it has no effect
   * there. */
  PLUMBLINE_ASK_FACTS,
  /* Set `answer` to 0 only if the call is illegal in `state`, and in every state that calls which
   * do not overwrite can lead to from there. It starts as 1. */
  PLUMBLINE_ASK_MAY_EXPLAIN,
  /* Give a few words for `state`, for the call, or for why the call is illegal in `state`. */
  PLUMBLINE_ASK_DESCRIBE_STATE,
  PLUMBLINE_ASK_DESCRIBE_CALL,
  PLUMBLINE_ASK_OBJECTION,
  /* Set `answer` to your number for `json`. That is [operation, key, input], or else an output. */
  PLUMBLINE_ASK_PARSE_INPUT,
  PLUMBLINE_ASK_PARSE_OUTPUT,
  /* A live check has dropped a call, and no longer needs these numbers for it. A model that parses
   * is not told. */
  PLUMBLINE_ASK_DROP,
  /* <plumbline/cells.h> describes these. */
  PLUMBLINE_ASK_CELL_START,
  PLUMBLINE_ASK_DESCRIBE_KEY,
  PLUMBLINE_ASK_DESCRIBE_VALUE
};

/* The other facts are PLUMBLINE_READ_ONLY and PLUMBLINE_OVERWRITES. A true fact never changes a
 * verdict. Before a violation is reported, the facts are tested against the steps near it. */
enum {
  PLUMBLINE_ALWAYS_LEGAL = 4, /* the call is legal in every state */
  PLUMBLINE_LOOKAHEAD = 8     /* PLUMBLINE_ASK_MAY_EXPLAIN is worth asking about it */
};

#define PLUMBLINE_NO_OUTPUT UINT32_MAX

/* Valid only until it is answered. */
typedef struct plumbline_question {
  uint32_t topic;
  uint32_t input;
  uint32_t output;
  uint32_t answer;
  uintptr_t state;
  uintptr_t other;
  const uintptr_t* released;
  size_t count;
  const char* json;
  /* To set `next`, and `has_next` to 1, gives a state without the cost of a call. */
  plumbline_state next;
  uint32_t has_next;
  /* These are for <plumbline/cells.h>. */
  uint32_t family;
  int64_t key;
  int64_t value;
} plumbline_question;

/* Gives a state, besides any in `next`. */
void plumbline_give_state(plumbline_question* question, const plumbline_state* state);
/* Gives the words that were asked for, or the message of an error. They are copied. */
void plumbline_give_text(plumbline_question* question, const char* text, size_t length);

/* Any other value ends the check with the error "model.error: " and the text that was given. */
enum {
  PLUMBLINE_ANSWERED = PLUMBLINE_STEPPED,
  PLUMBLINE_GAVE_UP /* there is no answer, and the check ends as if it had been cancelled */
};

typedef struct plumbline_own_model {
  const char* name;
  uintptr_t context; /* passed on */
  int (*answer)(uintptr_t context, plumbline_question* question);
  /* If this is 0, facts are never asked for. */
  uint32_t has_facts;
  /* If this is 1, a history has real values, such as those of a file, and the model is asked to
   * parse each distinct one. A history in which no call succeeded is then not a pass. */
  uint32_t parses;
} plumbline_own_model;

/* If this fails, no question is ever asked. */
plumbline_model* plumbline_model_own(const plumbline_own_model* model, char** error);

#ifdef __cplusplus
}
#endif

#endif
