/* Models of the caller's own, on handles and on cells, with cancellation and progress. */

#include <time.h>

#include <plumbline/cells.h>
#include <plumbline/model.h>

#include "expect.h"

/* A counter that is kept on the heap. The inputs are these, and a read's output is the count. */
enum { READ, INCREMENT, RESET, MAYBE_INCREMENT, BREAK };

static long held_states, forgotten, dropped;

static void give_count(plumbline_question* question, long count) {
  long* state = malloc(sizeof *state);
  *state = count;
  __atomic_fetch_add(&held_states, 1, __ATOMIC_RELAXED);
  /* The hash is poor and the size large, so that states are compared, dropped and made again. */
  const plumbline_state given = {(uintptr_t)state, (uint64_t)count / 2, 1 << 20};
  plumbline_give_state(question, &given);
}

static void give_words(plumbline_question* question, const char* format, long number) {
  char words[64];
  plumbline_give_text(question, words, (size_t)snprintf(words, sizeof words, format, number));
}

static long* count_at(uintptr_t handle) {
  return (long*)handle; /* NOLINT(performance-no-int-to-ptr) */
}

static int step_counter(plumbline_question* question) {
  const long count = *count_at(question->state);
  const plumbline_state unchanged = {question->state};
  if (question->input == READ) {
    question->next = unchanged;
    question->has_next = question->output == PLUMBLINE_NO_OUTPUT || question->output == count;
    return PLUMBLINE_ANSWERED;
  }
  give_count(question, question->input == RESET ? 0 : count + 1);
  if (question->input == MAYBE_INCREMENT) plumbline_give_state(question, &unchanged);
  if (question->input != BREAK) return PLUMBLINE_ANSWERED;
  give_words(question, "the counter broke at %ld", count);
  return -1;
}

/* With a context of 1, it falsely says that an increment only reads. */
static int counter(uintptr_t context, plumbline_question* question) {
  const int reads = question->input == READ;
  switch (question->topic) {
    case PLUMBLINE_ASK_START:
      give_count(question, 0);
      break;
    case PLUMBLINE_ASK_STEP:
      return step_counter(question);
    case PLUMBLINE_ASK_EQUAL:
      question->answer = *count_at(question->state) == *count_at(question->other);
      break;
    case PLUMBLINE_ASK_RELEASE:
      for (size_t at = 0; at < question->count; ++at) free(count_at(question->released[at]));
      __atomic_fetch_sub(&held_states, question->count, __ATOMIC_RELAXED);
      break;
    case PLUMBLINE_ASK_FORGET:
      ++forgotten;
      break;
    case PLUMBLINE_ASK_DROP:
      ++dropped;
      break;
    case PLUMBLINE_ASK_FACTS:
      question->answer = reads || context == 1      ? PLUMBLINE_READ_ONLY + PLUMBLINE_LOOKAHEAD
                         : question->input == RESET ? PLUMBLINE_OVERWRITES
                                                    : PLUMBLINE_ALWAYS_LEGAL;
      if (reads && question->output != PLUMBLINE_NO_OUTPUT) give_count(question, question->output);
      break;
    case PLUMBLINE_ASK_MAY_EXPLAIN:
      question->answer = !reads || *count_at(question->state) <= question->output;
      break;
    case PLUMBLINE_ASK_DESCRIBE_STATE:
      give_words(question, "%ld sheep", *count_at(question->state));
      break;
    case PLUMBLINE_ASK_DESCRIBE_CALL:
      give_words(question, reads ? "count %ld" : "change", question->output);
      break;
    case PLUMBLINE_ASK_OBJECTION:
      give_words(question, "miscounts by %ld", question->output - *count_at(question->state));
      break;
    default:
      break;
  }
  return PLUMBLINE_ANSWERED;
}

struct call {
  int input, output;
};

/* One client makes `rounds` increments, and then the calls. */
static plumbline_result* check_calls(const plumbline_model* model, int rounds,
                                     const struct call* calls, int count,
                                     const plumbline_check_options* options, char** error) {
  plumbline_recorder* recorder = plumbline_recorder_new(NULL);
  plumbline_client* client = plumbline_client_new(recorder, NULL);
  for (int at = -rounds; at < count; ++at) {
    char input[16], output[16];
    snprintf(input, sizeof input, "%d", at < 0 ? INCREMENT : calls[at].input);
    snprintf(output, sizeof output, "%d", at < 0 ? 0 : calls[at].output);
    plumbline_ok(plumbline_invoke(client, "call", NULL, input, NULL), output, NULL);
  }
  plumbline_history* history = plumbline_history_recorded(recorder, model, NULL);
  plumbline_result* result = plumbline_check_with(model, history, options, error);
  plumbline_history_free(history);
  plumbline_client_free(client);
  plumbline_recorder_free(recorder);
  return result;
}

/* Frees the result. */
static int reports(plumbline_result* result, int verdict, const char* part) {
  const int found = mentions(plumbline_result_text(result, NULL), part) &&
                    plumbline_result_verdict(result) == verdict;
  plumbline_result_free(result);
  return found;
}

static void handles(void) {
  char* error = NULL;
  const plumbline_check_options audit = {.audit_facts = 1};
  const struct call good[] = {
      {READ, 300}, {RESET}, {MAYBE_INCREMENT}, {MAYBE_INCREMENT}, {READ, 1}};
  const struct call bad[] = {{READ, 299}}, broken[] = {{BREAK}, {READ, 4}}, negative[] = {{-1}};
  plumbline_own_model own = {"sheep", 0, counter, .has_facts = 1};
  plumbline_model* model = plumbline_model_own(&own, NULL);
  EXPECT(reports(check_calls(model, 300, good, 5, &audit, NULL), PLUMBLINE_LINEARIZABLE, "sheep"));
  EXPECT(!check_calls(model, 3, broken, 2, NULL, &error));
  EXPECT(mentions(error, "model.error: the counter broke at 3"));
  EXPECT(!check_calls(model, 0, negative, 1, NULL, &error) && mentions(error, "needs integers"));
  EXPECT(held_states == 0);

  plumbline_result* result = check_calls(model, 300, bad, 1, NULL, NULL);
  plumbline_model_free(model);
  EXPECT(mentions(plumbline_result_text(result, NULL), "300 sheep") && forgotten == 0);
  EXPECT(mentions(plumbline_result_page(result, NULL), "count 299"));
  EXPECT(reports(result, PLUMBLINE_VIOLATION, "miscounts by -1"));
  EXPECT(held_states == 0 && forgotten == 1);

  own.context = 1;
  model = plumbline_model_own(&own, NULL);
  EXPECT(!check_calls(model, 3, bad, 1, NULL, &error) && mentions(error, "model.fact"));
  plumbline_model_free(model);
  own.answer = NULL;
  EXPECT(!plumbline_model_own(&own, &error) && mentions(error, "answer must not be NULL"));
  EXPECT(held_states == 0 && forgotten == 2);
}

static void live_check(void) {
  char* error = NULL;
  const plumbline_own_model own = {"sheep", 0, counter, .has_facts = 1};
  plumbline_model* model = plumbline_model_own(&own, NULL);
  plumbline_recorder* recorder = plumbline_recorder_new(NULL);
  plumbline_client* client = plumbline_client_new(recorder, NULL);
  plumbline_live* live = plumbline_live_new(recorder, model, NULL, 64, NULL);
  EXPECT(!plumbline_history_recorded(recorder, model, &error) && mentions(error, "live"));
  plumbline_model_free(model);
  plumbline_recorder_free(recorder);
  for (int count = 1; count <= 1000; ++count) {
    char seen[16];
    snprintf(seen, sizeof seen, "%d", count);
    plumbline_ok(plumbline_invoke(client, "increment", NULL, "1", NULL), "0", NULL);
    plumbline_ok(plumbline_invoke(client, "read", NULL, "0", NULL), seen, NULL);
  }
  EXPECT(plumbline_live_catch_up(live, NULL) == 0 && plumbline_live_violated(live, NULL) == 0);
  plumbline_ok(plumbline_invoke(client, "read", NULL, "0", NULL), "5000", NULL);
  EXPECT(plumbline_live_catch_up(live, NULL) == 0 && plumbline_live_violated(live, NULL) == 1);
  plumbline_result* result = plumbline_live_finish(live, NULL);
  plumbline_live_free(live);
  plumbline_client_free(client);
  EXPECT(mentions(plumbline_result_page(result, NULL), "count 5000"));
  EXPECT(reports(result, PLUMBLINE_VIOLATION, "count 5000"));
  EXPECT(dropped > 1000 && held_states == 0 && forgotten == 3);
}

/* The state is its own handle, and each step is slow until progress has been reported. */
static int progressed;

static int dawdler(uintptr_t context, plumbline_question* question) {
  (void)context;
  question->has_next = question->topic == PLUMBLINE_ASK_START || question->input != READ;
  if (question->topic == PLUMBLINE_ASK_STEP) {
    question->next.handle = question->next.hash = question->state + 1;
    const struct timespec pause = {0, 10000000};
    if (!__atomic_load_n(&progressed, __ATOMIC_RELAXED)) nanosleep(&pause, NULL);
  }
  return PLUMBLINE_ANSWERED;
}

static void cancel(uintptr_t cancellation) {
  plumbline_cancel((plumbline_cancellation*)cancellation); /* NOLINT(performance-no-int-to-ptr) */
}

static void cancel_on_progress(uintptr_t cancellation, const plumbline_progress* progress) {
  EXPECT(progress->calls == 5000 && progress->calls_done < 5000);
  __atomic_store_n(&progressed, 1, __ATOMIC_RELAXED);
  cancel(cancellation);
}

static void cancellation_and_progress(void) {
  const plumbline_own_model own = {"dawdler", 0, dawdler};
  const struct call illegal[] = {{READ}};
  plumbline_model* model = plumbline_model_own(&own, NULL);
  for (int on_violation = 0; on_violation < 2; ++on_violation) {
    plumbline_cancellation* cancellation = plumbline_cancellation_new(NULL);
    const plumbline_check_options options = {
        .cancellation = cancellation,
        .context = (uintptr_t)cancellation,
        .on_progress = on_violation ? NULL : cancel_on_progress,
        .on_violation = cancel};
    plumbline_result* result = check_calls(model, 4999, illegal, 1, &options, NULL);
    plumbline_cancellation_free(cancellation);
    EXPECT(mentions(plumbline_result_page(result, NULL), "<html"));
    EXPECT(on_violation
               ? reports(result, PLUMBLINE_VIOLATION, "before the violation could be shrunk")
               : reports(result, PLUMBLINE_UNKNOWN, "cancel"));
  }
  plumbline_model_free(model);
}

/* Two pens start with 2 sheep each, and a diary lists the pens that sheep have left. An input's
 * tens are the operation and its units a pen. */
enum { PENS, DIARY, MOVES };
enum { LOOK = 0, MOVE = 10, TOTAL = 20, FIRST_ENTRY = 30, MAYBE_EMPTY = 40, ERASE = 50 };

static void step_farm(plumbline_question* step) {
  const int64_t pen = step->input % 10, seen = step->output;
  const int answered = step->output != PLUMBLINE_NO_OUTPUT;
  const plumbline_held sheep = plumbline_cells_get(step, PENS, pen);
  const uint32_t operation = step->input - pen;
  if (operation == LOOK && answered) plumbline_cells_expect(step, sheep, seen);
  if (operation == FIRST_ENTRY && answered)
    plumbline_cells_expect_from(step, DIARY, 0, 0, &seen, 1);
  if (operation == ERASE) plumbline_cells_set(step, DIARY, 0, sheep);
  if (operation == MAYBE_EMPTY && !plumbline_cells_equals(step, sheep, 0) &&
      plumbline_cells_choose(step, 2) == 1) {
    plumbline_cells_set(step, PENS, pen, plumbline_cells_constant(0));
  }
  if (operation == MOVE && plumbline_cells_at_most(step, sheep, 0)) {
    step->answer = 0;
    give_words(step, "finds pen %ld empty", pen);
  } else if (operation == MOVE) {
    const plumbline_held others = plumbline_cells_get(step, PENS, 1 - pen);
    const plumbline_held moves = plumbline_cells_plus(step, plumbline_cells_get(step, MOVES, 0), 1);
    plumbline_cells_set(step, PENS, pen, plumbline_cells_plus(step, sheep, -1));
    plumbline_cells_set(step, PENS, 1 - pen, plumbline_cells_plus(step, others, 1));
    plumbline_cells_set(step, MOVES, pen, moves);
    plumbline_cells_append(step, DIARY, 0, pen);
    if (answered) plumbline_cells_expect(step, moves, seen);
  }
  if (operation == TOTAL && answered) {
    size_t count = 0;
    int64_t total = 0, some = 0;
    const int64_t* pens = plumbline_cells_keys(step, PENS, 0, 2, &count);
    for (size_t at = 0; at < count; ++at, total += some) {
      if (plumbline_cells_value(step, plumbline_cells_get(step, PENS, pens[at]), &some) != 0)
        return;
    }
    step->answer = total == seen;
  }
}

static int farm(uintptr_t context, plumbline_question* question) {
  (void)context;
  const uint32_t topic = question->topic;
  if (topic == PLUMBLINE_ASK_STEP) step_farm(question);
  if (topic == PLUMBLINE_ASK_CELL_START && question->family == PENS) {
    question->value = 2;
    question->answer = question->key == 9;
  }
  if (topic == PLUMBLINE_ASK_DESCRIBE_KEY) give_words(question, "pen %ld", question->key);
  return PLUMBLINE_ANSWERED;
}

static void cells(void) {
  char* error = NULL;
  const plumbline_own_model own = {"farm", 0, farm};
  plumbline_family families[] = {
      {"sheep", PLUMBLINE_TABLE}, {"diary", PLUMBLINE_LIST}, {"moves", PLUMBLINE_CELL}};
  plumbline_model* model = plumbline_model_cells(&own, families, 3, NULL);
  struct call calls[] = {{MOVE + 1, 1},    {MOVE + 1, 2},  {LOOK, 4},
                         {FIRST_ENTRY, 1}, {LOOK + 9, 77}, {MOVE, 3},
                         {TOTAL, 4},       {MAYBE_EMPTY},  {TOTAL, 1}};
  const int count = sizeof calls / sizeof *calls;
  EXPECT(reports(check_calls(model, 0, calls, count, NULL, NULL), PLUMBLINE_LINEARIZABLE, "farm"));
  for (int at = 0; at < count; ++at) {
    if (calls[at].input == MAYBE_EMPTY || calls[at].input == LOOK + 9) continue;
    ++calls[at].output;
    EXPECT(reports(check_calls(model, 0, calls, count, NULL, NULL), PLUMBLINE_VIOLATION,
                   calls[at].input == LOOK ? "pen 0" : "Violation"));
    --calls[at].output;
  }
  calls[2] = (struct call){MOVE + 1, 3};
  EXPECT(reports(check_calls(model, 0, calls, 3, NULL, NULL), PLUMBLINE_VIOLATION, "pen 1"));
  calls[0].input = ERASE;
  EXPECT(!check_calls(model, 0, calls, 1, NULL, &error) && mentions(error, "`diary` is a list"));
  plumbline_model_free(model);

  families[1].name = "sheep";
  EXPECT(!plumbline_model_cells(&own, families, 3, &error) && mentions(error, "a name of its own"));
}

int main(void) {
  handles();
  live_check();
  cancellation_and_progress();
  cells();
  return 0;
}
