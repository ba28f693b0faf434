// The recorder, its clients and their calls. Each handle keeps the recorder alive.

#include <plumbline/recorder.hpp>

#include "boundary.hpp"

using namespace plumbline;
using namespace plumbline::c;

struct plumbline_client {
  std::shared_ptr<Recorder> recorder;
  Recorder::Client client;
};

struct plumbline_call {
  std::shared_ptr<Recorder> recorder;
  Recorder::Pending pending;
};

plumbline_recorder* plumbline_recorder_new(char** error) {
  return guarded(error, [] { return new plumbline_recorder{std::make_shared<Recorder>()}; });
}

void plumbline_recorder_free(plumbline_recorder* recorder) { delete recorder; }

plumbline_client* plumbline_client_new(plumbline_recorder* recorder, char** error) {
  return guarded(error, [&] {
    const std::shared_ptr<Recorder>& shared = required(recorder, "recorder")->recorder;
    return new plumbline_client{shared, shared->client()};
  });
}

void plumbline_client_free(plumbline_client* client) { delete client; }

plumbline_call* plumbline_invoke(plumbline_client* client, const char* operation, const char* key,
                                 const char* input, char** error) {
  return guarded(error, [&] {
    return new plumbline_call{required(client, "client")->recorder,
                              client->client.invoke(required(operation, "operation"),
                                                    json_argument(input, "input").value_or(Value()),
                                                    json_argument(key, "key"))};
  });
}

int plumbline_ok(plumbline_call* call, const char* output, char** error) {
  return guarded(error, [&] {
    const std::unique_ptr<plumbline_call> owned(required(call, "call"));
    if (output == nullptr) {
      owned->pending.ok();
    } else {
      owned->pending.ok(*json_argument(output, "output"));
    }
  });
}

int plumbline_ok_ess(plumbline_call* call, const char* outcome, const char* subject,
                     const char* rows, char** error) {
  return guarded(error, [&] {
    const std::unique_ptr<plumbline_call> owned(required(call, "call"));
    EssReply reply{.rows = json_argument(rows, "rows").value_or(Value())};
    if (subject != nullptr) reply.subject = subject;
    owned->pending.ok(required(outcome, "outcome"), std::move(reply));
  });
}

void plumbline_failed(plumbline_call* call) {
  if (call != nullptr) call->pending.failed();
  delete call;
}

void plumbline_indeterminate(plumbline_call* call) { delete call; }

int plumbline_nemesis(plumbline_recorder* recorder, const char* operation, const char* value,
                      char** error) {
  return guarded(error, [&] {
    required(recorder, "recorder")
        ->recorder->nemesis(required(operation, "operation"),
                            json_argument(value, "value").value_or(Value()));
  });
}

plumbline_history* plumbline_history_recorded(const plumbline_recorder* recorder,
                                              const plumbline_model* model, char** error) {
  return guarded(error, [&] {
    const Recorder& recorded = *required(recorder, "recorder")->recorder;
    const auto& specification = required(model, "model")->specification;
    return new plumbline_history{std::make_shared<History>(
        specification ? recorded.ess_history(specification->digest()) : recorded.history())};
  });
}
