#include "clients.hpp"

#include <algorithm>

#include <plumbline/refusal.hpp>

#include "compare.hpp"
#include "ess_scalars.hpp"
#include "numbers/arithmetic.hpp"

namespace plumbline::exploring {
namespace {

/// A history names a subject by its text, or else by its JSON.
std::string subject_key(const Value& identity) {
  return identity.is(Value::Type::string) || identity.is_null() ? identity.text()
                                                                : to_json(identity);
}

/// A history file may hold only numbers that binary64 spells the same way, so others become text.
Value with_portable_numbers(const Value& value) {
  if (is_number(value)) {
    const Value number = parse_number(to_json(value)).value_or(value);
    return is_stringified_number(to_json(number)) ? number : Value(to_json(number));
  }
  Value copy = value.is(Value::Type::array) ? Value::array() : value;
  for (const Value& item : value.items()) copy.push(with_portable_numbers(item));
  for (const Member& member : value.members()) {
    copy.put(member.name, with_portable_numbers(member.value));
  }
  return copy;
}

/// False for an input that breaks a constraint, leaves a guard undecided or passes two accepting
/// guards. No one answer can be demanded for it, so the call is recorded without it.
bool has_one_answer(const Plan& plan, const Move& move, const Value& input, const Value& now) {
  const ess::Command& command = *plan.commands[move.command].command;
  if (!conform(plan.system, command.input, input)) return false;
  int accepted = 0;
  for (const ess::Outcome& outcome : command.outcomes) {
    const ess::Truth truth = evaluate(outcome.condition.input,
                                      {.input = move.input, .caller = move.caller, .now = &now});
    if (truth == ess::Truth::unknown) return false;
    const bool accepts = outcome.condition.kind == ess::Condition::Kind::when && !outcome.error;
    accepted += accepts && truth == ess::Truth::yes ? 1 : 0;
  }
  return accepted <= 1;
}

/// The subject that the input names, before any answer.
std::string named_subject(const CommandPlan& planned, const Move& move) {
  const Index field =
      planned.subject_input != none ? planned.subject_input : planned.creation_input;
  return field < move.input.size() ? subject_key(move.input[field]) : "";
}

}  // namespace

const ess::Outcome* creation_in(const ess::Command& command, const Answer& answer) {
  const Index outcome = ess::index_of(command.outcomes, answer.outcome);
  const bool creates =
      outcome != none && command.outcomes[outcome].subject.effect == ess::Effect::creates;
  return creates ? &command.outcomes[outcome] : nullptr;
}

Clients::Clients(const Plan& plan, Target& target, std::size_t count, Value now,
                 ConcurrentExploration& result)
    : plan_(plan), target_(target), now_(std::move(now)), tokens_(count), result_(result) {
  while (clients_.size() < count) clients_.push_back(recorder_.client());
}

/// Returns whether the call came back. If not, the flight is recorded as it ended.
template <class Call>
bool Clients::attempt(CallInFlight& flight, const Call& call) {
  const Task& task = *flight.task;
  const std::string& subject = task.view != nullptr
                                   ? task.view->view->name
                                   : plan_.commands[task.move.command].command->name;
  try {
    call();
    return true;
  } catch (const Indeterminate&) {
    flight.pending.indeterminate();
  } catch (const Unsupported& unsupported) {
    flight.pending.failed();
    const std::lock_guard lock(result_mutex_);
    if (std::none_of(result_.excluded.begin(), result_.excluded.end(),
                     [&](const Exclusion& known) { return known.subject == subject; })) {
      result_.excluded.push_back(
          {subject, std::string("the target does not expose it: ") + unsupported.what()});
    }
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception& error) {
    throw Refusal("target.error", "`" + subject + "` gave an error: " + error.what());
  }
  return false;
}

CallInFlight Clients::invoke(std::size_t client, const Task& task, const Attempt* original) {
  require_not_cancelled(plan_.options.cancel);
  const std::string numbered = plan_.correlation + "-" + std::to_string(++invoked_);
  if (task.view != nullptr) {
    const ess::View& view = *task.view->view;
    return {&task, client, clients_[client].invoke(view.name), numbered,
            view.read_your_writes ? tokens_[client] : ""};
  }

  const CommandPlan& planned = plan_.commands[task.move.command];
  Request request{.correlation = original != nullptr ? original->correlation : numbered};
  fill_request(plan_, task.move, request);
  EssRequest detail;
  if (original != nullptr) detail.retry_of = original->invoked;
  if (planned.reads_clock) detail.decision_time = now_;
  const bool ambiguous = !has_one_answer(plan_, task.move, request.input, now_);
  const bool recordable = !ambiguous && with_portable_numbers(request.input) == request.input;
  CallInFlight flight{&task, client,
                      clients_[client].invoke(request.command, recordable ? request.input : Value(),
                                              named_subject(planned, task.move), detail),
                      request.correlation};
  flight.is_retry = original != nullptr;
  flight.ambiguous = ambiguous;
  attempt(flight, [&] { flight.complete = target_.invoke(request); });
  return flight;
}

std::optional<Answer> Clients::complete(CallInFlight flight) {
  if (flight.task->view != nullptr) read(flight);
  if (!flight.complete) return std::nullopt;
  if (flight.delivery == Delivery::unanswered) {
    flight.pending.indeterminate();
    return std::nullopt;
  }
  Answer answer;
  if (!attempt(flight, [&] { answer = flight.complete(); })) return std::nullopt;
  record(flight, answer);
  return answer;
}

void Clients::read(CallInFlight& flight) {
  const ViewPlan& planned = *flight.task->view;
  std::vector<Value> rows;
  const Query query{planned.view->name, flight.token, flight.correlation};
  if (!attempt(flight, [&] { rows = target_.query(query); })) return;
  EssReply reply;
  if (planned.identity_column != none) {
    const std::string& column = planned.view->columns[planned.identity_column].name;
    const auto named = [&](const Value& row) { return !row[column].is_null(); };
    if (std::all_of(rows.begin(), rows.end(), named)) {
      for (Value& row : rows) row = subject_key(row[column]);
      reply.rows = Value::array(std::move(rows));
    }
  }
  flight.pending.ok("read", std::move(reply));
}

void Clients::record(CallInFlight& flight, const Answer& answer) {
  const ess::Command& command = *plan_.commands[flight.task->move.command].command;
  const std::string outcome = answer.outcome.empty() ? "<undeclared>" : answer.outcome;
  EssReply reply{.events = Value::array()};
  if (const ess::Outcome* creation = creation_in(command, answer)) {
    const Value identity = published_identity(plan_.system, *creation, answer);
    if (!identity.is_null()) reply.subject = subject_key(identity);
  }
  if (flight.is_retry || flight.delivery == Delivery::delayed) {
    ++result_.injected.reached[command.name + "/" + outcome];
  }
  if (flight.delivery == Delivery::delayed) {
    if (reply.subject) late_subjects_.emplace_back(flight.pending.invoked(), *reply.subject);
    return flight.pending.indeterminate();
  }
  for (const auto& [name, payload] : answer.events) {
    const bool has_payload = payload.is(Value::Type::object);
    reply.events.push(Value::object(
        {{"event", name},
         {"payload", has_payload ? with_portable_numbers(payload) : Value::object()}}));
  }
  if (flight.ambiguous) reply.events = Value();
  flight.pending.ok(outcome, std::move(reply));
  if (!answer.token.empty()) tokens_[flight.client] = answer.token;
}

void Clients::redeliver(const std::string& event) {
  try {
    target_.redeliver(event);
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception&) {
    ++result_.injected.refused[event];
    return;
  }
  for (const ess::Binding& binding : plan_.system.bindings) {
    if (binding.event == ess::index_of(plan_.system.events, event)) {
      ++result_.injected.redeliveries[binding.name];
    }
  }
}

History Clients::history(std::uint64_t seed) const {
  History history = recorder_.ess_history(plan_.specification.digest(), seed);
  for (const auto& [invoked, subject] : late_subjects_) {
    const auto call = std::lower_bound(history.invoked.begin(), history.invoked.end(), invoked);
    history.key[call - history.invoked.begin()] = history.values.intern_string(subject);
  }
  return history;
}

}  // namespace plumbline::exploring
