#pragma once

// Joins a user's model to a history that was read from a file, through the model's parse_input()
// and parse_output(), which are the inverse of its spell().

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <plumbline/checker.hpp>
#include <plumbline/detail/adapter.hpp>

namespace plumbline::typed {

template <class M>
concept UserModel = HasTypes<M> || CellModel<M>;

template <class M>
concept ParsesCalls = requires(const M& model, const Call& call) {
  { model.parse_input(call) } -> std::convertible_to<std::optional<typename M::Input>>;
  { model.parse_output(call) } -> std::convertible_to<std::optional<typename M::Output>>;
};

template <class M>
concept ParsesStates = requires(const M& model, const Value& value) {
  { model.parse_state(value) } -> std::convertible_to<std::optional<typename M::State>>;
};

/// A user's model with its types erased.
struct ParsedModel {
  std::string name;
  /// Joins the model to a history, which must outlive the result, as this object must. Throws
  /// Refusal for a call or an initial state that the model cannot parse.
  std::function<std::unique_ptr<BoundModel>(const History&, const std::optional<Value>& initial)>
      bind;
  /// As Checker::subject_names().
  std::function<SubjectNames()> subject_names;
};

/// Gives each call to `add`, which returns false if the model cannot parse it. Throws Refusal
/// (`model.value`) for that call, and for one whose argument is unknown.
void parse_calls(const History& history, const std::function<bool(const Call&)>& add);
[[noreturn]] void refuse_initial(const Value& initial, bool has_parse_state);

template <class M>
ParsedModel parsed_model(M given) {
  if constexpr (CellModel<M>) {
    require_signatures<M>();
  } else {
    require_model<M>();
  }
  static_assert(ParsesCalls<M>,
                "plumbline: to read a file, a model needs parse_input(const Call&) and "
                "parse_output(const Call&); see <plumbline/model.hpp>");
  ParsedModel erased{"user-written"};
  if constexpr (HasName<M>) erased.name = given.name;
  const auto model = std::make_shared<const M>(std::move(given));
  erased.subject_names = [model] {
    return subject_names(*model, [model](const History& history, CallId call) {
      return std::optional<typename M::Input>(model->parse_input(history.call(call))).value();
    });
  };
  erased.bind = [model](const History& history, const std::optional<Value>& initial) {
    // The typed calls supply only inputs and outputs. Instants and keys are those of `history`.
    auto calls = std::make_shared<HistoryOf<M>>();
    parse_calls(history, [&](const Call& call) {
      std::optional<typename M::Input> input = model->parse_input(call);
      if (!input) return false;
      const CallId id = calls->invoke(0, std::move(*input));
      if (call.status != Status::ok) return true;
      std::optional<typename M::Output> output = model->parse_output(call);
      if (output) calls->ok(id, std::move(*output));
      return output.has_value();
    });
    std::optional<typename StateOf<M>::Type> state;
    if constexpr (ParsesStates<M>) {
      if (initial) state = model->parse_state(*initial);
    }
    if (initial && !state) refuse_initial(*initial, ParsesStates<M>);
    Adapter<M> rules(*model, calls);
    if constexpr (!ParsesStates<M>) rules.keep_to_the_start();
    return bind_rules(std::make_unique<Adapter<M>>(rules, std::move(state)), calls->numbered(),
                      history);
  };
  return erased;
}

std::unique_ptr<Checker> parsed_checker(ParsedModel model, std::optional<Value> initial,
                                        bool allow_vacuous);

/// Defined in the library plumbline::command.
[[noreturn]] void run_command(const ParsedModel& model, int argc, char** argv);

}  // namespace plumbline::typed
