// Reads --answers, and rewrites the few calls of a history whose meaning depends on the model.

#include "model/builtin/answers.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "history/late_arguments.hpp"
#include "history/marks.hpp"
#include "value/spelling.hpp"

namespace plumbline {
namespace builtin {
namespace {

constexpr std::string_view answer_names[] = {"acknowledgement", "previous", "total", "argument",
                                             "ignore"};

bool can_answer(const Operation& operation, AnswerKind answer) {
  if (answer == AnswerKind::previous) return operation.can(checks_previous);
  if (answer == AnswerKind::total) return operation.can(checks_total);
  return operation.is_update() &&
         (answer != AnswerKind::argument || operation.input != ValueShape::ignored);
}

[[noreturn]] void refuse_answers(const std::string& fault) {
  throw Refusal("model.answers", fault);
}

/// Copies a history when it is first changed.
class Rewriter {
 public:
  Rewriter(const History& history, Watch& watch) : history_(history), watch_(watch) {}

  History& edit() {
    if (copy) return *copy;
    if (!watch_.memory().has_room(history_.bytes())) throw Interrupted(Limit::memory);
    return *(copy = std::make_unique<History>(history_));
  }

  std::unique_ptr<History> copy;

 private:
  const History& history_;
  Watch& watch_;
};

[[noreturn]] void refuse_unknown_argument(const History& history, CallId call) {
  throw Refusal("model.value",
                fmt::format("{}: {} is invoked with nil and never answered, so its argument is "
                            "unknown. Record the argument on the invocation",
                            history.place(call), history.values.text(history.operation[call])));
}

}  // namespace

Definition with_answers(const Definition& definition, const BuiltinOptions& options) {
  Definition chosen = definition;
  const auto choose = [&](const Operation& operation, AnswerKind answer) {
    chosen.answers.at(static_cast<std::size_t>(operation.verb)) = answer;
  };
  bool used =
      options.answers == AnswerKind::acknowledgement || options.answers == AnswerKind::ignore;
  for (const Operation& operation : definition.operations) {
    if (!can_answer(operation, options.answers)) continue;
    if (options.answers == AnswerKind::previous && operation.can(previous_if_named)) continue;
    choose(operation, options.answers);
    used = true;
  }
  const auto name_of = [](AnswerKind answer) { return answer_names[static_cast<int>(answer)]; };
  if (!used) {
    refuse_answers(fmt::format("no operation of the model {} can answer `{}`", definition.name,
                               name_of(options.answers)));
  }
  for (const auto& [name, answer] : options.answers_of) {
    const auto operation = std::ranges::find(definition.operations, name, &Operation::name);
    if (operation == definition.operations.end() || !can_answer(*operation, answer)) {
      refuse_answers(fmt::format("the model {} has no update {} that can answer `{}`",
                                 definition.name, excerpt(name), name_of(answer)));
    }
    choose(*operation, answer);
  }
  return chosen;
}

std::unique_ptr<History> interpreted(const History& history, const Definition& definition,
                                     const BuiltinOptions& options, Watch& watch) {
  const Marks marks(history.values);
  Rewriter rewriter(history, watch);
  bool observed = false;
  for (const Operation& operation : definition.operations) {
    const AnswerKind answer = definition.answer(operation.verb);
    const std::optional<ValueId> id = history.values.find(Value(operation.name));
    if (!id) continue;
    // What the reader took for a late argument is the answer to a call that really had nil.
    if (answer == AnswerKind::previous || !operation.is_update()) {
      for (const CallId call : history.late_arguments) {
        if (history.operation[call] == *id) rewriter.edit().input[call] = null_id;
      }
    }
    if (!marks.any() && answer != AnswerKind::argument) continue;
    for (CallId call = 0; call < history.size(); ++call) {
      if (history.operation[call] != *id) continue;
      const Status status = history.status[call];
      const ValueId output = history.output[call];
      const Mark mark = marks.of(output);
      if (status == Status::failed && is_error(mark)) {
        const Ability needed = mark == Mark::key_missing ? sees_key_missing : sees_mismatch;
        if (options.ignore_errors || !operation.can(needed)) continue;
        rewriter.edit().status[call] = Status::ok;
        if (operation.verb == Verb::read) rewriter.edit().output[call] = null_id;
        observed = true;
      } else if (status == Status::unanswered && is_unknown(mark)) {
        if (!operation.can(takes_unknown)) refuse_unknown_argument(history, call);
        rewriter.edit().input[call] = output;
      } else if (answer == AnswerKind::argument && status == Status::ok) {
        const bool acknowledges = output != true_id && is_acknowledgement(history.values, output);
        if (output != history.input[call] && mark == Mark::none && !acknowledges)
          rewriter.edit().input[call] = output;
      } else if (answer == AnswerKind::argument && status == Status::unanswered) {
        if (history.input[call] == null_id && !operation.can(takes_unknown)) {
          refuse_unknown_argument(history, call);
        }
      }
    }
  }
  if (observed) {
    rewriter.edit().notes.emplace_back(
        "Calls that failed with key-does-not-exist were checked as finding nil, and those that "
        "failed with precondition-failed as finding another value. --ignore-errors sets them "
        "aside.");
  }
  return std::move(rewriter.copy);
}

std::string answer_advice(const Operation& operation, Value::Type answered, bool fits_as_argument) {
  std::string advice;
  const auto offer = [&](AnswerKind answer, std::string_view meaning) {
    if (!can_answer(operation, answer)) return;
    const bool named = answer == AnswerKind::previous && operation.can(previous_if_named);
    advice += fmt::format("{}--answers {}{} {}", advice.empty() ? "" : ", ",
                          named ? std::string(operation.name) + "=" : "",
                          answer_names[static_cast<int>(answer)], meaning);
  };
  const bool integer = answered == Value::Type::integer;
  if (fits_as_argument) offer(AnswerKind::previous, "if it is the value before the call");
  if (integer) offer(AnswerKind::total, "if it is the total after the call");
  if (fits_as_argument) offer(AnswerKind::argument, "if it is the call's real argument");
  if (integer && operation.verb == Verb::acquire) advice += "--model lock if it is a fencing token";
  offer(AnswerKind::ignore, "to set it aside");
  return advice;
}

}  // namespace builtin

void BuiltinOptions::set_answers(std::string_view text) {
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view choice = text.substr(start, text.find(',', start) - start);
    start += choice.size() + 1;
    const std::size_t equals = choice.find('=');
    const auto* const name = std::ranges::find(builtin::answer_names, choice.substr(equals + 1));
    if (name == std::end(builtin::answer_names)) {
      builtin::refuse_answers(
          fmt::format("{} is no kind of answer; give previous, total, argument, ignore or "
                      "acknowledgement, alone or as in put=previous,delete=ignore",
                      excerpt(choice)));
    }
    AnswerKind& answer = equals == std::string_view::npos
                             ? answers
                             : answers_of[std::string(choice.substr(0, equals))];
    answer = static_cast<AnswerKind>(name - std::begin(builtin::answer_names));
  }
}

}  // namespace plumbline
