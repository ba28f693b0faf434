#include <algorithm>
#include <span>
#include <vector>

#include <plumbline/formats.hpp>
#include <plumbline/recorder.hpp>

#include "boundary.hpp"

using namespace plumbline;
using namespace plumbline::c;

struct plumbline_recorder {
  std::shared_ptr<Recorder> recorder;
};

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

plumbline_history* plumbline_history_read(const char* path, const plumbline_model* model, int pairs,
                                          char** error) {
  const plumbline_read_options options{.pairs = pairs};
  return plumbline_history_read_with(&path, 1, model, &options, error);
}

plumbline_history* plumbline_history_read_with(const char* const* paths, size_t count,
                                               const plumbline_model* model,
                                               const plumbline_read_options* options,
                                               char** error) {
  return guarded(error, [&] {
    const plumbline_read_options given = options != nullptr ? *options : plumbline_read_options{};
    ReadOptions reading;
    if (const auto& specification = required(model, "model")->specification) {
      reading.spec_digest = specification->digest();
      reading.digest_hint = specification->digest_hint();
    }
    if (given.pairs != PLUMBLINE_PAIRS_INFERRED)
      reading.independent = given.pairs == PLUMBLINE_PAIRS_YES;
    if (given.order != PLUMBLINE_ORDER_UNSTATED) {
      reading.order = given.order == PLUMBLINE_ORDER_FILE ? Order::file : Order::time;
    }
    if (given.clock_skew != 0) reading.clock_skew = given.clock_skew;
    if (given.adapter != nullptr) reading.adapter = given.adapter;
    const Value names = json_argument(given.rename, "rename").value_or(Value::object());
    const auto is_name = [](const Member& member) { return member.value.is(Value::Type::string); };
    if (!names.is(Value::Type::object) || !std::ranges::all_of(names.members(), is_name)) {
      throw Refusal("argument.rename", R"(rename must be an object such as {"fetch": "read"})");
    }
    for (const auto& [from, to] : names.members()) reading.rename[from] = to.text();

    std::vector<std::string> files;
    for (const char* path : std::span(required(paths, "paths"), count)) {
      files.emplace_back(required(path, "path"));
    }
    return new plumbline_history{std::make_shared<History>(
        count == 1 ? read_history(files[0], reading) : read_joined(files, reading))};
  });
}

int plumbline_history_save(const plumbline_history* history, const char* path, char** error) {
  return guarded(
      error, [&] { save_history(required(path, "path"), *required(history, "history")->calls); });
}

void plumbline_history_free(plumbline_history* history) { delete history; }
