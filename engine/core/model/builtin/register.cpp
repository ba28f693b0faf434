// A register: `write v` sets it, and `read` returns what it holds.

#include "model/builtin/register.hpp"

#include "model/builtin/builtin_machine.hpp"
#include "model/builtin/timeline_builder.hpp"
#include "search/stretches.hpp"

namespace plumbline::builtin {
namespace {

class RegisterMachine final : public BuiltinMachine {
 public:
  explicit RegisterMachine(const RegisterModel& model) : BuiltinMachine(model), cell_(&model) {}

  void start(Successors& out) override { out.push_back({holding(first_)}); }
  bool may_explain(StateId state, KindId kind) override { return kinds()[kind].needs == state; }
  std::optional<Value> to_value(StateId state) override {
    if (cell_->marks().of(values_[state].first) != Mark::none) return std::nullopt;
    return cell_->value(values_[state].first);
  }
  std::string objection(StateId /*state*/, KindId kind) override {
    const Action does = action(kind);
    if (does.verb == Verb::mismatch) return "needs a value other than " + describe(does.first);
    const StateId needs = kinds()[kind].needs;
    return needs == no_state ? "" : "needs the value " + describe(needs);
  }

 private:
  void prepare(const Load& load) override {
    values_.clear();
    first_ = cell_->first_value(load.entries);
    merged_ = load.merged;
    only_writes_change_it_ = true;
    for (const CallValues& request : load.requests) {
      const auto [found, put, not_found, unknown] = cell_->access(request);
      if ((found | not_found) != absent) values_.number({found | not_found});
      only_writes_change_it_ &= (found == absent || put == absent) && unknown == Mark::none;
    }
    compared_ = values_.size();
  }

  /// No call can tell apart the values that none of them finds, so these merge into one state.
  StateId holding(ValueId value) {
    return values_.number({merged_ && !values_.contains({value}) ? absent : value});
  }

  Action action_of(CallValues request) override {
    const auto [found, put, not_found, unknown] = cell_->access(request);
    if (unknown != Mark::none) {
      return {Verb::guess, holding(request.input),
              unknown == Mark::unknown_or_nil ? absent : null_id};
    }
    if (not_found != absent) return {Verb::mismatch, values_.number({not_found})};
    if (found == absent) return put == absent ? idle_action : Action{Verb::write, holding(put)};
    const StateId from = values_.number({found});
    return {Verb::cas, from, put == absent ? from : holding(put)};
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::write) return Kind::writing(action.first);
    if (action.verb == Verb::mismatch) return {.read_only = true};
    if (action.verb == Verb::guess) return {.always_legal = true};
    Kind facts = Kind::changing(action.first, action.second);
    facts.selective = only_writes_change_it_;
    return facts;
  }

  /// A guess is {the state for a value that no call compares with, a value that it cannot be}.
  void apply(StateId state, Action action, Successors& out) override {
    if (action.verb == Verb::mismatch) {
      if (state != action.first) out.push_back({state});
      return;
    }
    for (StateId next = 0; next < compared_; ++next) {
      if (values_[next].first != action.second) out.push_back({next});
    }
    out.push_back({action.first});
  }

  [[nodiscard]] std::size_t state_bytes() const override { return values_.bytes(); }

  const RegisterModel* cell_;
  Interner values_;
  ValueId first_ = absent;
  StateId compared_ = 0;  ///< the first states hold the values that some call compares with
  bool merged_ = false;
  bool only_writes_change_it_ = false;
};

constexpr Operation register_operations[] = {read_operation, write_operation};

}  // namespace

Access RegisterModel::access(CallValues request) const {
  const Mark error = marks().of(request.output);
  if (error == Mark::key_missing) return {.found = null_id};
  if (const Mark mark = marks().of(request.input); mark != Mark::none) return {.unknown = mark};
  if (request.verb == Verb::read) return {.found = request.output};
  if (request.verb == Verb::cas) {
    const auto pair = pool().items(request.input);
    if (pair.size() != 2) return {};
    if (error == Mark::mismatch || request.output == false_id) return {.not_found = pair[0]};
    return {pair[0], pair[1]};
  }
  const ValueId found = answer(request.verb) == AnswerKind::previous ? request.output : absent;
  if (request.verb == Verb::append) return {found};
  return {found, request.verb == Verb::clear ? null_id : request.input};
}

std::unique_ptr<Machine> RegisterModel::machine() const {
  return std::make_unique<RegisterMachine>(*this);
}

void RegisterModel::add_strategies(Strategies& schedule, Watch& watch) const {
  add_strategies_with_stretches(*this, watch, schedule);
}

std::optional<MonitorVerdict> RegisterModel::monitor(std::span<const Entry> entries, bool witness,
                                                     Watch& watch) const {
  return monitor_reads_and_writes(entries, null_id, witness, watch);
}

std::optional<MonitorVerdict> RegisterModel::monitor_reads_and_writes(
    std::span<const Entry> entries, ValueId blank, bool witness, Watch& watch) const {
  if (answer(Verb::write) == AnswerKind::previous) return std::nullopt;
  TimelineBuilder timeline(history(), entries.size() + 1, watch);
  if (timeline.too_large()) return std::nullopt;
  timeline.begin_with(first_value(entries));
  for (const Entry entry : entries) {
    const CallValues asked = request(entry);
    if (timeline.repeats() || (asked.verb != Verb::read && asked.verb != Verb::write)) {
      return std::nullopt;
    }
    if (marks().of(asked.input) != Mark::none || marks().of(asked.output) != Mark::none) {
      return std::nullopt;
    }
    if (asked.verb == Verb::write) {
      timeline.add(entry, Act::put, asked.input);
    } else if (asked.output != absent) {
      timeline.add(entry, Act::see, asked.output == blank ? null_id : asked.output);
    }
  }
  timeline.number_values();
  return timeline.decide(monitors::check_register, witness);
}

std::optional<bool> RegisterModel::produces(CallId source, CallId observer) const {
  const Access saw = access(request(observer));
  const Access made = access(request(source));
  if (saw.not_found != absent) return std::nullopt;
  return saw.found != absent && (saw.found == made.put || made.unknown != Mark::none);
}

std::optional<Value> RegisterModel::state_seen_by(CallId call) const {
  const ValueId found = access(request(call)).found;
  if (found == absent) return std::nullopt;
  return value(found);
}

constinit const Definition register_definition{
    .name = "register",
    .operations = register_operations,
    .usual_initial = [] { return Value(); },
    .bind = bind_as<RegisterModel>,
};

}  // namespace plumbline::builtin
