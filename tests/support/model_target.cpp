#include "support/model_target.hpp"

#include <ctime>

#include <fmt/format.h>

#include "interpret/interpreter.hpp"

namespace plumbline::testing {
namespace {

template <class Fields>
Value object_of_known(const Fields& fields, const std::vector<Value>& values) {
  std::vector<Member> members;
  members.reserve(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const bool omitted = fields[i].presence == ess::Presence::omitted_when_absent;
    if (!ess::is_determined(values[i]) || (omitted && values[i].is_null())) continue;
    members.push_back({fields[i].name, values[i]});
  }
  return Value::object(std::move(members));
}

}  // namespace

std::string minted_identity(unsigned number) {
  return fmt::format("00000000-0000-4000-8000-{:012}", number);
}

ModelTarget::ModelTarget(ess::Specification specification)
    : specification_(std::move(specification)), system_(specification_.system()), store_(system_) {}

exploring::Answer ModelTarget::execute(const exploring::Request& request) {
  const std::lock_guard lock(mutex_);
  const ess::Command& command = system_.commands[ess::index_of(system_.commands, request.command)];
  if (replays_.contains(request.correlation)) return {replays_[request.correlation]};

  using Values = std::vector<Value>;
  const bool absent = request.input.is_null();
  const Values input = absent ? Values() : conform(system_, command.input, request.input).value();
  // With no caller given, a target still acts as someone, whom its events may name.
  Values caller;
  for (const ess::Field& field : system_.caller) {
    const Value given = request.caller.is_null() ? Value("tester") : request.caller[field.name];
    caller.push_back(conform(system_, field.type, given).value_or(ess::undetermined()));
  }
  Value identity = minted_identity(minted_ + 1);
  const Value now = ess::format_instant(std::time(nullptr));
  const ess::Request call{&command, input, absent, caller, &now, &identity};
  ess::Index outcome = ess::none;
  if (const auto arranged = arranged_.extract(command.name)) {
    outcome = ess::index_of(command.outcomes, arranged.mapped());
  } else if (const ess::Branches ways = decide(system_, store_, call);
             ways.undecided == ess::none) {
    outcome = ways.possible.back().outcome;
  }
  if (outcome == ess::none) throw exploring::Indeterminate("no outcome is declared");

  if (const ess::Index entity = command.outcomes[outcome].subject.entity; entity != ess::none) {
    const ess::Index type = system_.entities[entity].fields[ess::identity_field].type;
    if (system_.underlying(type).kind == ess::Type::Kind::integer) identity = minted_ + 1;
  }
  ess::Step step = perform(system_, store_, call, outcome);
  if (step.status != ess::Step::Status::done) throw exploring::Indeterminate("it cannot be done");
  exploring::Answer answer{command.outcomes[outcome].name};
  if (step.error.message != ess::none) answer.error = system_.errors[step.error.message].name;
  for (const auto& [event, fields] : step.events) {
    const ess::Message& message = system_.events[event];
    answer.events.push_back({message.name, object_of_known(message.fields, fields)});
  }
  for (const ess::Field& field : command.response) answer.response.put(field.name, identity);
  for (const ess::Outcome& other : command.outcomes) {
    if (other.replays == outcome) replays_[request.correlation] = other.name;
  }
  minted_ += command.outcomes[outcome].subject.effect == ess::Effect::creates ? 1 : 0;
  store_.commit(std::move(step.changes));
  return answer;
}

std::vector<Value> ModelTarget::query(const exploring::Query& query) {
  const std::lock_guard lock(mutex_);
  const ess::View& view = system_.views[ess::index_of(system_.views, query.view)];
  std::vector<Value> rows;
  for (const std::vector<Value>& row : ess::query(system_, store_, view).rows) {
    rows.push_back(object_of_known(view.columns, row));
  }
  return rows;
}

void ModelTarget::arrange(const std::string& command, const std::string& outcome) {
  arranged_[command] = outcome;
}

exploring::MakeTarget model_targets(const ess::Specification& specification) {
  return [specification] { return std::make_unique<ModelTarget>(specification); };
}

}  // namespace plumbline::testing
