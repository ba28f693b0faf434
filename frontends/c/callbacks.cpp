// A model made of C functions is a user's model like any other, with texts as its states.

#include <plumbline/detail/adapter.hpp>

#include "boundary.hpp"

using namespace plumbline;
using namespace plumbline::c;

struct plumbline_next {
  Next<std::string> states = illegal();
  std::string reason;
  bool broken = false;
};

namespace {

struct CallbackModel {
  using State = std::string;
  struct Input {
    std::string operation;
    std::string json;
  };
  using Output = std::string;

  [[nodiscard]] State initial() const { return start; }

  [[nodiscard]] Next<State> step(const State& state, const Input& input,
                                 const Output* output) const {
    plumbline_next next;
    const int status = functions.step(functions.context, state.c_str(), input.operation.c_str(),
                                      input.json.c_str(), text_of(output), &next);
    if (status != PLUMBLINE_STEPPED || next.broken) {
      throw Refusal("model.callback", "for `" + describe_call(input, output) + "` in the state " +
                                          state + ", step() " +
                                          (next.broken ? "gave a text that is NULL or too large"
                                                       : "did not return PLUMBLINE_STEPPED") +
                                          (next.reason.empty() ? "" : ": " + next.reason));
    }
    if (next.states.empty()) return illegal(std::move(next.reason));
    return std::move(next.states);
  }

  [[nodiscard]] bool read_only(const Input& input, const Output* output) const {
    return facts(input, output) == PLUMBLINE_READ_ONLY;
  }
  [[nodiscard]] bool overwrites(const Input& input, const Output* output) const {
    return facts(input, output) == PLUMBLINE_OVERWRITES;
  }

  static std::string describe_state(const State& state) { return state; }
  static std::string describe_call(const Input& input, const Output* output) {
    return input.operation + (input.json == "null" ? "" : " " + input.json) +
           (output == nullptr || *output == input.json ? "" : " -> " + *output);
  }

  [[nodiscard]] int facts(const Input& input, const Output* output) const {
    if (functions.facts == nullptr) return 0;
    return functions.facts(functions.context, input.operation.c_str(), input.json.c_str(),
                           text_of(output));
  }
  static const char* text_of(const Output* output) {
    return output == nullptr ? nullptr : output->c_str();
  }

  std::string name;
  std::string start;
  plumbline_callbacks functions;
};

using CallbackHistory = HistoryOf<CallbackModel>;

CallbackHistory calls_as_text(const History& history) {
  CallbackHistory calls;
  for (CallId id = 0; id < history.size(); ++id) {
    Call call = history.call(id);
    const CallId added = calls.invoke(0, {std::move(call.operation), to_json(call.input)});
    if (call.status == Status::ok) calls.ok(added, to_json(call.output));
  }
  return calls;
}

class CallbackChecker final : public Checker {
 public:
  explicit CallbackChecker(CallbackModel model) : model_(std::move(model)) {}

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    Checked checked{bind(history, watch)};
    checked.result = check(*checked.model, options, watch);
    return checked;
  }

  /// The typed calls supply only inputs and outputs: instants and keys are those of `history`.
  [[nodiscard]] std::unique_ptr<BoundModel> bind(const History& history,
                                                 Watch& /*watch*/) const override {
    auto calls = std::make_shared<const CallbackHistory>(calls_as_text(history));
    return typed::bind_rules(std::make_unique<typed::Adapter<CallbackModel>>(model_, calls),
                             calls->numbered(), history);
  }

 private:
  CallbackModel model_;
};

}  // namespace

void plumbline_next_add(plumbline_next* next, const char* state) {
  if (next == nullptr) return;
  next->broken |= guarded(nullptr, [&] { next->states.add(required(state, "state")); }) != 0;
}

void plumbline_next_reason(plumbline_next* next, const char* reason) {
  if (next == nullptr) return;
  next->broken |= guarded(nullptr, [&] { next->reason = required(reason, "reason"); }) != 0;
}

plumbline_model* plumbline_model_callbacks(const plumbline_callbacks* callbacks, char** error) {
  return guarded(error, [&] {
    required(required(callbacks, "callbacks")->step, "step");
    const std::string name = required(callbacks->name, "name");
    const CallbackModel model{name, required(callbacks->initial, "initial"), *callbacks};
    return new plumbline_model{std::make_shared<CallbackChecker>(model), name};
  });
}
