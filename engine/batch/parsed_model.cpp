// The parts of checking a file against a user's model that do not depend on the model's types.

#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/detail/parsed_model.hpp>
#include <plumbline/refusal.hpp>

#include "history/marks.hpp"
#include "value/spelling.hpp"

namespace plumbline::typed {
namespace {

class ParsedChecker final : public Checker {
 public:
  ParsedChecker(ParsedModel model, std::optional<Value> initial, bool allow_vacuous)
      : model_(std::move(model)), initial_(std::move(initial)), allow_vacuous_(allow_vacuous) {
    model_.bind(History(), initial_);  // so that a bad initial state is refused before any file
  }

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    // The typed copy of the calls is about as large as the history.
    Meter copy(watch);
    copy.hold(history.bytes());
    Checked checked{bind(history, watch)};
    checked.result = check(*checked.model, options, watch);
    if (!allow_vacuous_) require_evidence(history, checked.result);
    return checked;
  }

  [[nodiscard]] std::unique_ptr<BoundModel> bind(const History& history,
                                                 Watch& /*watch*/) const override {
    return model_.bind(history, initial_);
  }
  [[nodiscard]] SubjectNames subject_names() const override { return model_.subject_names(); }

 private:
  ParsedModel model_;
  std::optional<Value> initial_;
  bool allow_vacuous_;
};

}  // namespace

void parse_calls(const History& history, const std::function<bool(const Call&)>& add) {
  const Marks marks(history.values);
  for (CallId id = 0; id < history.size(); ++id) {
    const Call call = history.call(id);
    if (is_unknown(marks.of(history.output[id]))) {
      throw Refusal(
          "model.value",
          fmt::format(
              R"({}: {} is invoked with nil and never answered, so its argument is unknown. )"
              R"(Record the argument on the invocation, or give that the field nil-means with "nil")",
              history.place(id), call.operation));
    }
    if (add(call)) continue;
    const std::string answer = call.status == Status::ok ? " -> " + to_edn(call.output) : "";
    throw Refusal("model.value",
                  fmt::format("{}: the model cannot parse the call {}", history.place(id),
                              excerpt(call.operation + " " + to_edn(call.input) + answer)));
  }
}

void refuse_initial(const Value& initial, bool has_parse_state) {
  throw Refusal("model.initial",
                has_parse_state
                    ? "the model cannot parse the initial state " + excerpt(to_json(initial))
                    : "the model has no parse_state(), so it takes no initial state");
}

std::unique_ptr<Checker> parsed_checker(ParsedModel model, std::optional<Value> initial,
                                        bool allow_vacuous) {
  return std::make_unique<ParsedChecker>(std::move(model), std::move(initial), allow_vacuous);
}

}  // namespace plumbline::typed
