// Puts questions to a caller's own model, and joins it to histories.

#include "own_model.hpp"

#include <unordered_map>

#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/detail/parsed_model.hpp>

#include "model/typed/typed_machine.hpp"

namespace plumbline::c {
namespace {

static_assert(PLUMBLINE_NO_OUTPUT == typed::unknown_output);

void require_numbers(const History& history) {
  for (CallId call = 0; call < history.size(); ++call) {
    const bool ok = history.status[call] == Status::ok;
    if (history.input[call] >= small_integers && (!ok || history.output[call] >= small_integers)) {
      continue;
    }
    throw Refusal("model.value", history.place(call) +
                                     ": a model that does not parse needs integers from 0 to "
                                     "2^31 - 1 as inputs and outputs");
  }
}

/// The result supplies only inputs and outputs: instants and keys are those of `history`.
History parsed(const Answerer& answerer, const History& history, Watch& watch) {
  Meter meter(watch);
  std::unordered_map<std::string, std::uint32_t> inputs;
  std::unordered_map<std::string, std::uint32_t> outputs;
  const auto number = [&](std::uint32_t topic, auto& known, const Value& value) {
    const auto [entry, fresh] = known.try_emplace(to_json(value));
    if (!fresh) return entry->second;
    meter.foreign_step();
    Question question(topic);
    question.json = entry->first.c_str();
    answerer.ask(question);
    return entry->second = question.answer;
  };
  History numbered;
  typed::parse_calls(history, [&](const Call& call) {
    meter.step();
    const Value asked = Value::array({call.operation, call.key.value_or(Value()), call.input});
    Call numbers{.input = number(PLUMBLINE_ASK_PARSE_INPUT, inputs, asked),
                 .returned = 0,
                 .status = call.status};
    if (call.status == Status::ok) {
      numbers.output = number(PLUMBLINE_ASK_PARSE_OUTPUT, outputs, call.output);
    }
    numbered.add(numbers);
    return true;
  });
  return numbered;
}

class OwnChecker final : public Checker {
 public:
  OwnChecker(std::shared_ptr<const Answerer> answerer, MakeRules make_rules)
      : answerer_(std::move(answerer)), make_rules_(std::move(make_rules)) {}

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    // The parsed copy of the calls is about as large as the history.
    Meter copy(watch);
    if (answerer_->parses()) copy.hold(history.bytes());
    Checked checked{bind(history, watch)};
    checked.result = check(*checked.model, options, watch);
    if (answerer_->parses()) require_evidence(history, checked.result);
    return checked;
  }

  [[nodiscard]] std::unique_ptr<BoundModel> bind(const History& history,
                                                 Watch& watch) const override {
    Binding binding{answerer_};
    if (answerer_->parses()) {
      binding.numbered = std::make_shared<History>(parsed(*answerer_, history, watch));
    }
    const History& numbered = binding.numbered ? *binding.numbered : history;
    require_numbers(numbered);
    return typed::bind_rules(make_rules_(binding), numbered, history);
  }

 private:
  std::shared_ptr<const Answerer> answerer_;
  MakeRules make_rules_;
};

}  // namespace

Answerer::~Answerer() {
  Question last(PLUMBLINE_ASK_FORGET);
  put(last);
}

void Answerer::require_answer(const Question& question, int status) {
  if (question.failure) std::rethrow_exception(question.failure);
  if (status == PLUMBLINE_ANSWERED) return;
  if (status == PLUMBLINE_GAVE_UP) throw Interrupted(Limit::cancelled);
  throw ModelError(question.text.empty() ? "the model did not return PLUMBLINE_ANSWERED"
                                         : question.text);
}

std::string OwnRules::describe(typed::Action action) const {
  Question question(PLUMBLINE_ASK_DESCRIBE_CALL, action);
  answerer().ask(question);
  if (question.has_text) return std::move(question.text);
  if (action.output == typed::unknown_output) return std::to_string(action.input);
  return fmt::format("{} -> {}", action.input, action.output);
}

std::shared_ptr<const Answerer> answerer_of(const plumbline_own_model* model) {
  required(required(model, "model")->answer, "answer");
  required(model->name, "name");
  return std::make_shared<Answerer>(*model);
}

plumbline_model* own_model(const std::shared_ptr<const Answerer>& answerer, MakeRules make_rules) {
  const auto on_drop = [answerer](const History& history, CallId call) {
    if (answerer->parses()) return;
    Question question(PLUMBLINE_ASK_DROP, typed::action_of(history, call, true));
    answerer->ask(question);
  };
  return new plumbline_model{
      .checker = std::make_shared<OwnChecker>(answerer, std::move(make_rules)),
      .name = answerer->name,
      .on_drop = on_drop};
}

}  // namespace plumbline::c

void plumbline_give_text(plumbline_question* question, const char* text, size_t length) {
  using plumbline::c::Question;
  Question::serve(question, [&](Question& asked) {
    asked.text.assign(length == 0 ? "" : plumbline::c::required(text, "text"), length);
    asked.has_text = true;
  });
}
