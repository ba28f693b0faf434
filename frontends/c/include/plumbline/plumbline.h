/* The C API, in libplumbline_c. For a model of your own, see also <plumbline/model.h> and
 * <plumbline/cells.h>.
 *
 * Text is UTF-8 and ends in a zero byte. Keys, inputs and outputs are JSON texts, such as "[1,2]".
 * Arguments are copied. Each handle has a function that frees it; handles may be freed in any
 * order, and freeing NULL does nothing. One thread at a time uses a client or a call; all else is
 * safe from many threads.
 *
 * A function that fails returns NULL or -1. If its `error` is not NULL, it then stores a message
 * there, as "code: detail", to be freed with plumbline_text_free(). */
#ifndef PLUMBLINE_PLUMBLINE_H
#define PLUMBLINE_PLUMBLINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plumbline_model plumbline_model;
typedef struct plumbline_history plumbline_history;
typedef struct plumbline_recorder plumbline_recorder;
typedef struct plumbline_client plumbline_client;
typedef struct plumbline_call plumbline_call;
typedef struct plumbline_result plumbline_result;

void plumbline_text_free(char* text);

/* Models */

/* `initial` is JSON, or NULL for the model's usual state. */
plumbline_model* plumbline_model_builtin(const char* name, const char* initial, char** error);

/* The flags of the same names. A field that is 0 or NULL has its default. */
typedef struct plumbline_builtin_options {
  const char* initial;
  const char* answers; /* such as "previous" or "put=previous,delete=ignore" */
  uint32_t ignore_errors;
  uint32_t allow_vacuous;
} plumbline_builtin_options;
plumbline_model* plumbline_model_builtin_with(const char* name,
                                              const plumbline_builtin_options* options,
                                              char** error);

/* `path` is an ESS directory, one YAML file or an ir.json. */
plumbline_model* plumbline_model_ess(const char* path, char** error);

/* A model on texts, which is the quickest to write. <plumbline/model.h> is faster and has every
 * fact. */

/* The states that one step leads to. Valid only during that step. */
typedef struct plumbline_next plumbline_next;
/* Allows a state. A step that allows none is illegal. */
void plumbline_next_add(plumbline_next* next, const char* state);
/* Says why the step is illegal, for reports. */
void plumbline_next_reason(plumbline_next* next, const char* reason);

enum {
  PLUMBLINE_READ_ONLY = 1, /* wherever the call is legal, it leaves the state as it is */
  PLUMBLINE_OVERWRITES = 2 /* it is legal in every state, and always leads to the same one */
};

/* A state is any text, and equal states must have equal texts. Each key has its own state. `output`
 * is NULL when it is unknown. The functions must be pure, and are called from several threads at
 * once unless the check has one thread. They must not unwind or jump. */
typedef struct plumbline_callbacks {
  const char* name;
  const char* initial;
  void* context; /* passed on; it must outlive the model and its results */
  /* Returns PLUMBLINE_STEPPED. Anything else ends the check with an error. */
  int (*step)(void* context, const char* state, const char* operation, const char* input,
              const char* output, plumbline_next* next);
  /* May be NULL. Returns 0, PLUMBLINE_READ_ONLY or PLUMBLINE_OVERWRITES. */
  int (*facts)(void* context, const char* operation, const char* input, const char* output);
} plumbline_callbacks;

/* Not 0, which is what some languages return for a callback that raised an exception. */
enum { PLUMBLINE_STEPPED = 0x504c };

plumbline_model* plumbline_model_callbacks(const plumbline_callbacks* callbacks, char** error);
void plumbline_model_free(plumbline_model* model);

/* Recording */

plumbline_recorder* plumbline_recorder_new(char** error);
void plumbline_recorder_free(plumbline_recorder* recorder);
/* One for each thread. */
plumbline_client* plumbline_client_new(plumbline_recorder* recorder, char** error);
void plumbline_client_free(plumbline_client* client);

/* Just before the real call. `key` and `input` may be NULL. Each of the next four functions
 * completes the call and frees it; if it fails, the call is indeterminate. */
plumbline_call* plumbline_invoke(plumbline_client* client, const char* operation, const char* key,
                                 const char* input, char** error);
/* A NULL `output` repeats the input, as the completion of a write does. */
int plumbline_ok(plumbline_call* call, const char* output, char** error);
/* `outcome` and `subject` are plain text, and `rows` is a JSON array. A `subject` replaces the
 * call's key. The last two may be NULL. */
int plumbline_ok_ess(plumbline_call* call, const char* outcome, const char* subject,
                     const char* rows, char** error);
/* The call had no effect and showed nothing. A timeout is not a failure. */
void plumbline_failed(plumbline_call* call);
/* The call may take effect at any later time, or never. */
void plumbline_indeterminate(plumbline_call* call);

/* Notes a fault for the page to draw. `value` may be NULL. */
int plumbline_nemesis(plumbline_recorder* recorder, const char* operation, const char* value,
                      char** error);

/* Histories */

enum {
  PLUMBLINE_OK,           /* the call took effect once, within its interval */
  PLUMBLINE_FAILED,       /* it had no effect and showed nothing */
  PLUMBLINE_INDETERMINATE /* it may take effect at any time after its invocation, or never */
};

/* Calls with instants, in any order, as columns of `count` elements each. A call precedes another
 * if it returned strictly before that was invoked. */
typedef struct plumbline_calls {
  size_t count;
  const int64_t* clients; /* labels for reports, unless there is a clock skew */
  const int64_t* invoked;
  const int64_t* returned; /* it counts only for a call that is ok */
  const uint8_t* statuses; /* NULL if every call is PLUMBLINE_OK */
  /* Each of these is the text of one JSON array, or NULL if all its elements are null. */
  const char* operations; /* strings; NULL makes each one "call" */
  const char* keys;       /* null for a call that has no key */
  const char* inputs;
  const char* outputs; /* it counts only for a call that is ok */
  int64_t clock_skew;  /* how many instants two clients' clocks may differ by */
} plumbline_calls;
/* Makes a history for any model but an ESS specification. */
plumbline_history* plumbline_history_of(const plumbline_calls* calls, char** error);

/* The calls so far, in the form that the model checks. Calls in flight are indeterminate. */
plumbline_history* plumbline_history_recorded(const plumbline_recorder* recorder,
                                              const plumbline_model* model, char** error);

enum { PLUMBLINE_PAIRS_INFERRED, PLUMBLINE_PAIRS_YES, PLUMBLINE_PAIRS_NO };
/* Reads a file as `plumbline check` does. `pairs` says whether Jepsen values are [key value]. */
plumbline_history* plumbline_history_read(const char* path, const plumbline_model* model, int pairs,
                                          char** error);

enum { PLUMBLINE_ORDER_UNSTATED, PLUMBLINE_ORDER_FILE, PLUMBLINE_ORDER_TIME };
/* The flags of the same names. A field that is 0 or NULL has its default. */
typedef struct plumbline_read_options {
  int pairs;
  int order;
  double clock_skew;
  const char* rename;  /* a JSON object from old names to new ones */
  const char* adapter; /* the path of an adapter, if the files are logs of calls */
} plumbline_read_options;
/* Reads one file, or joins several by time as `plumbline check --join` does. */
plumbline_history* plumbline_history_read_with(const char* const* paths, size_t count,
                                               const plumbline_model* model,
                                               const plumbline_read_options* options, char** error);

/* Writes a file that `plumbline check` reads. */
int plumbline_history_save(const plumbline_history* history, const char* path, char** error);
void plumbline_history_free(plumbline_history* history);

/* Checking */

/* A field that is 0 has its default. */
typedef struct plumbline_options {
  uint64_t budget;       /* steps */
  double timeout;        /* seconds */
  uint64_t memory_limit; /* bytes */
  uint32_t threads;
  uint32_t no_shrink;
} plumbline_options;

/* `options` may be NULL. */
plumbline_result* plumbline_check(const plumbline_model* model, const plumbline_history* history,
                                  const plumbline_options* options, char** error);

/* Ends the checks that were given it, with what they know so far. It must outlive them. */
typedef struct plumbline_cancellation plumbline_cancellation;
plumbline_cancellation* plumbline_cancellation_new(char** error);
/* May be called from any thread, or from a signal handler. */
void plumbline_cancel(plumbline_cancellation* cancellation);
void plumbline_cancellation_free(plumbline_cancellation* cancellation);

typedef struct plumbline_progress {
  uint64_t calls_done; /* the calls that some order has got past */
  uint64_t calls;
  uint64_t steps;
} plumbline_progress;

/* A field that is 0 or NULL has its default. The functions may be called from any thread, but never
 * from two at once, and must not unwind or jump. */
typedef struct plumbline_check_options {
  plumbline_options limits;
  uint32_t audit_facts; /* test a model's facts along the whole history, whatever the verdict */
  const plumbline_cancellation* cancellation;
  uintptr_t context; /* passed to the next two */
  /* Called about ten times a second. */
  void (*on_progress)(uintptr_t context, const plumbline_progress* progress);
  /* Called once a violation is certain. To cancel here keeps the verdict and skips the reason. */
  void (*on_violation)(uintptr_t context);
} plumbline_check_options;

plumbline_result* plumbline_check_with(const plumbline_model* model,
                                       const plumbline_history* history,
                                       const plumbline_check_options* options, char** error);
/* Reads and checks one history, with the limits in force from the first byte. A path may also name
 * the directory of a Jepsen run, and several are joined by time. Either options may be NULL. */
plumbline_result* plumbline_check_files(const plumbline_model* model, const char* const* paths,
                                        size_t count, const plumbline_read_options* reading,
                                        const plumbline_check_options* options, char** error);

/* The exit statuses of `plumbline check`. Unknown is not a pass. */
enum {
  PLUMBLINE_LINEARIZABLE = 0,
  PLUMBLINE_VIOLATION = 1,
  PLUMBLINE_REFUSED = 2, /* for a NULL result */
  PLUMBLINE_UNKNOWN = 3
};
int plumbline_result_verdict(const plumbline_result* result);
/* The witness of a pass, as positions of calls in the history, from 0. The result owns it. */
const uint32_t* plumbline_result_order(const plumbline_result* result, size_t* length);
/* The reports of `plumbline check`, to be freed with plumbline_text_free(). */
char* plumbline_result_text(const plumbline_result* result, char** error);
char* plumbline_result_json(const plumbline_result* result, char** error);
/* The HTML page, to be freed in the same way. */
char* plumbline_result_page(const plumbline_result* result, char** error);
/* Writes that page, replacing the file. */
int plumbline_result_write_page(const plumbline_result* result, const char* path, char** error);
void plumbline_result_free(plumbline_result* result);

/* Checking while the clients run */

typedef struct plumbline_live plumbline_live;

/* Takes the recorder's calls and checks them on a thread of its own, in bounded memory. The
 * recorder has no history from then on. The model may be any but an ESS specification.
 *
 * The timeout and the cancellation end the whole check, and the budget is for each window. `window`
 * is how many calls are checked together before most are dropped, or 0 for the default. Where a
 * verdict would need dropped calls, it is unknown. `options` may be NULL; what it points to must
 * last until the check is finished or freed. */
plumbline_live* plumbline_live_new(plumbline_recorder* recorder, const plumbline_model* model,
                                   const plumbline_check_options* options, size_t window,
                                   char** error);
/* Returns 1 if a violation is certain and 0 if not, and never waits. If the model has failed, or
 * refused a call, this, catching up and finishing fail with that error. */
int plumbline_live_violated(const plumbline_live* live, char** error);
/* Returns why the verdict has become unknown, or NULL if it has not. The check goes on, since a
 * later violation still counts. Free the text with plumbline_text_free(). */
char* plumbline_live_doubt(const plumbline_live* live, char** error);
/* Waits until the calls so far are checked. Clients that are faster than the check can use it to
 * keep memory bounded. */
int plumbline_live_catch_up(plumbline_live* live, char** error);
/* Checks what is left, with the calls in flight as indeterminate. Later calls are not checked, and
 * the result has no order. */
plumbline_result* plumbline_live_finish(plumbline_live* live, char** error);
/* Cancels the check, unless it is finished. It must not be called from one of its callbacks. */
void plumbline_live_free(plumbline_live* live);

#ifdef __cplusplus
}
#endif

#endif
