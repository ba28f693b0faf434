#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <plumbline/plumbline.h>

#include "expect.h"

static plumbline_result* check_recorded(plumbline_recorder* recorder, plumbline_model* model,
                                        const plumbline_options* options, char** error) {
  plumbline_history* history = plumbline_history_recorded(recorder, model, error);
  plumbline_result* result = plumbline_check(model, history, options, error);
  plumbline_history_free(history);
  return result;
}

static void stale_read(void) {
  char* error = NULL;
  plumbline_model* model = plumbline_model_builtin("register", "0", &error);
  plumbline_recorder* recorder = plumbline_recorder_new(&error);
  plumbline_client* client = plumbline_client_new(recorder, &error);

  plumbline_call* call = plumbline_invoke(client, "write", "\"x\"", "7", &error);
  plumbline_ok(call, NULL, &error);
  call = plumbline_invoke(client, "read", "\"x\"", NULL, &error);
  plumbline_ok(call, "0", &error);

  plumbline_history* history = plumbline_history_recorded(recorder, model, &error);
  plumbline_result* result = plumbline_check(model, history, NULL, &error);
  EXPECT(plumbline_result_verdict(result) == PLUMBLINE_VIOLATION && error == NULL);

  plumbline_recorder_free(recorder);
  plumbline_model_free(model);
  plumbline_history_free(history);
  plumbline_failed(plumbline_invoke(client, "read", NULL, NULL, NULL));
  plumbline_client_free(client);
  EXPECT(mentions(plumbline_result_text(result, NULL), "Violation"));
  EXPECT(mentions(plumbline_result_json(result, NULL), "\"failing\""));
  EXPECT(plumbline_result_write_page(result, "no/such/directory.html", &error) == -1);
  EXPECT(mentions(error, "no/such/directory.html"));
  plumbline_result_free(result);
}

/* A dispenser of numbered tickets. */
static int take_ticket(void* context, const char* state, const char* operation, const char* input,
                       const char* output, plumbline_next* next) {
  char following[24];
  (void)context;
  (void)input;
  if (strcmp(operation, "take") != 0) return -1;
  snprintf(following, sizeof following, "%ld", atol(state) + 1);
  if (output == NULL || strcmp(output, state) == 0) {
    plumbline_next_add(next, following);
  } else {
    plumbline_next_reason(next, "gives another ticket");
  }
  return PLUMBLINE_STEPPED;
}

enum { THREADS = 4, TICKETS = 500 };

struct dispenser {
  plumbline_recorder* recorder;
  long next;
};

static void* take_tickets(void* shared) {
  struct dispenser* dispenser = shared;
  plumbline_client* client = plumbline_client_new(dispenser->recorder, NULL);
  for (int turn = 0; turn < TICKETS; ++turn) {
    char ticket[24];
    plumbline_call* call = plumbline_invoke(client, "take", NULL, NULL, NULL);
    snprintf(ticket, sizeof ticket, "%ld",
             __atomic_fetch_add(&dispenser->next, 1, __ATOMIC_RELAXED));
    EXPECT(plumbline_ok(call, ticket, NULL) == 0);
  }
  plumbline_client_free(client);
  return NULL;
}

static void threads_and_callbacks(void) {
  const plumbline_callbacks callbacks = {.name = "tickets", .initial = "0", .step = take_ticket};
  const plumbline_options tight = {.budget = 5};
  plumbline_model* model = plumbline_model_callbacks(&callbacks, NULL);
  struct dispenser dispenser = {plumbline_recorder_new(NULL), 0};
  pthread_t threads[THREADS];
  for (int id = 0; id < THREADS; ++id) pthread_create(&threads[id], NULL, take_tickets, &dispenser);
  for (int id = 0; id < THREADS; ++id) pthread_join(threads[id], NULL);

  size_t length = 0;
  plumbline_result* result = check_recorded(dispenser.recorder, model, NULL, NULL);
  EXPECT(plumbline_result_verdict(result) == PLUMBLINE_LINEARIZABLE);
  EXPECT(plumbline_result_order(result, &length) != NULL && length == (size_t)THREADS * TICKETS);
  plumbline_result_free(result);

  result = check_recorded(dispenser.recorder, model, &tight, NULL);
  EXPECT(plumbline_result_verdict(result) == PLUMBLINE_UNKNOWN);
  plumbline_result_free(result);

  plumbline_client* client = plumbline_client_new(dispenser.recorder, NULL);
  plumbline_ok(plumbline_invoke(client, "take", NULL, NULL, NULL), "3", NULL);
  result = check_recorded(dispenser.recorder, model, NULL, NULL);
  EXPECT(mentions(plumbline_result_text(result, NULL), "gives another ticket"));
  plumbline_result_free(result);

  char* error = NULL;
  plumbline_recorder* other = plumbline_recorder_new(NULL);
  plumbline_client* thief = plumbline_client_new(other, NULL);
  plumbline_ok(plumbline_invoke(thief, "steal", NULL, NULL, NULL), NULL, NULL);
  EXPECT(check_recorded(other, model, NULL, &error) == NULL && mentions(error, "model.callback"));

  plumbline_client_free(thief);
  plumbline_client_free(client);
  plumbline_recorder_free(other);
  plumbline_recorder_free(dispenser.recorder);
  plumbline_model_free(model);
}

static void errors(void) {
  char* error = NULL;
  EXPECT(!plumbline_model_builtin("nonesuch", NULL, &error) && mentions(error, "model.unknown"));
  EXPECT(!plumbline_model_builtin(NULL, NULL, &error) && mentions(error, "name must not be NULL"));
  EXPECT(!plumbline_model_ess("no/such/spec", &error) && mentions(error, "no/such/spec"));
  EXPECT(!plumbline_check(NULL, NULL, NULL, NULL));
  EXPECT(plumbline_result_verdict(NULL) == PLUMBLINE_REFUSED);

  plumbline_model* model = plumbline_model_builtin("register", NULL, NULL);
  plumbline_recorder* recorder = plumbline_recorder_new(NULL);
  plumbline_client* client = plumbline_client_new(recorder, NULL);
  EXPECT(!plumbline_invoke(client, "read", "x", NULL, &error) &&
         mentions(error, "key must be JSON"));
  EXPECT(plumbline_ok(plumbline_invoke(client, "read", NULL, NULL, NULL), "{", &error) == -1);
  EXPECT(mentions(error, "output must be JSON"));
  plumbline_ok(plumbline_invoke(client, "juggle", NULL, NULL, NULL), NULL, NULL);
  EXPECT(!check_recorded(recorder, model, NULL, &error) && mentions(error, "juggle"));
  plumbline_client_free(client);
  plumbline_recorder_free(recorder);
  plumbline_model_free(model);
}

static void calls_with_instants(void) {
  char* error = NULL;
  const int64_t clients[] = {0, 1, 2}, invoked[] = {0, 10, 60}, returned[] = {100, 50, 90};
  plumbline_calls calls = {3,
                           clients,
                           invoked,
                           returned,
                           .operations = "[\"write\", \"read\", \"read\"]",
                           .inputs = "[7, null, null]",
                           .outputs = "[null, 7, 0]"};
  plumbline_model* model = plumbline_model_builtin("register", "0", &error);
  plumbline_history* history = plumbline_history_of(&calls, &error);
  plumbline_result* result = plumbline_check(model, history, NULL, &error);
  EXPECT(plumbline_result_verdict(result) == PLUMBLINE_VIOLATION && error == NULL);
  EXPECT(mentions(plumbline_result_page(result, NULL), "<html"));
  plumbline_result_free(result);
  plumbline_history_free(history);

  /* Each of these explains the second read. */
  const uint8_t statuses[] = {PLUMBLINE_INDETERMINATE, PLUMBLINE_OK, PLUMBLINE_FAILED};
  plumbline_calls passing[] = {calls, calls, calls};
  passing[0].statuses = statuses;
  passing[1].keys = "[\"x\", \"x\", null]";
  passing[2].clock_skew = 10;
  for (int way = 0; way < 3; ++way) {
    history = plumbline_history_of(&passing[way], NULL);
    result = plumbline_check(model, history, NULL, NULL);
    EXPECT(plumbline_result_verdict(result) == PLUMBLINE_LINEARIZABLE);
    plumbline_result_free(result);
    plumbline_history_free(history);
  }
  plumbline_model_free(model);

  calls.outputs = "[null, 7]";
  EXPECT(!plumbline_history_of(&calls, &error) && mentions(error, "outputs has 2 elements"));
  calls.outputs = "[null, 7, x]";
  EXPECT(!plumbline_history_of(&calls, &error) && mentions(error, "outputs, at call 2"));
  calls.outputs = NULL;
  calls.returned = clients;
  EXPECT(!plumbline_history_of(&calls, &error) && mentions(error, "call 1 returns before"));
  calls.returned = NULL;
  EXPECT(!plumbline_history_of(&calls, &error) && mentions(error, "returned must not be NULL"));
}

int main(void) {
  calls_with_instants();
  stale_read();
  threads_and_callbacks();
  errors();
  return 0;
}
