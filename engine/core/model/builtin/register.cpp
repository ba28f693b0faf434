// A register: `write v` sets it, and `read` returns what it holds.

#include "model/builtin/register.hpp"

#include "model/builtin/builtin_machine.hpp"
#include "model/builtin/timeline_builder.hpp"

namespace plumbline::builtin {
namespace {

class RegisterMachine final : public BuiltinMachine {
 public:
  explicit RegisterMachine(const RegisterModel& model) : BuiltinMachine(model), cell_(&model) {}

  void start(Successors& out) override { out.push_back({holding(cell_->first_value())}); }
  bool may_explain(StateId state, KindId kind) override { return kinds()[kind].needs == state; }
  std::optional<Value> to_value(StateId state) override {
    return cell_->value(values_[state].first);
  }
  std::string objection(StateId /*state*/, KindId kind) override {
    const StateId needs = kinds()[kind].needs;
    return needs == no_state ? "" : "needs the value " + describe(needs);
  }

 private:
  void prepare(const Load& load) override {
    values_.clear();
    merged_ = load.merged;
    only_writes_change_it_ = true;
    for (const Request& request : load.requests) {
      const ValueId found = access_of(cell_->pool(), request).found;
      if (found != absent) values_.number({found});
      only_writes_change_it_ &= request.verb != Verb::cas;
    }
  }

  /// No call can tell apart the values that none of them finds, so these merge into one state.
  StateId holding(ValueId value) {
    return values_.number({merged_ && !values_.contains({value}) ? absent : value});
  }

  Action action_of(Request request) override {
    const auto [found, put] = access_of(cell_->pool(), request);
    if (found == absent) return put == absent ? idle_action : Action{Verb::write, holding(put)};
    const StateId from = values_.number({found});
    return {Verb::cas, from, put == absent ? from : holding(put)};
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::write) return Kind::writing(action.first);
    Kind facts = Kind::changing(action.first, action.second);
    facts.selective = only_writes_change_it_;
    return facts;
  }

  [[nodiscard]] std::size_t state_bytes() const override { return values_.bytes(); }

  const RegisterModel* cell_;
  Interner values_;
  bool merged_ = false;
  bool only_writes_change_it_ = false;
};

constexpr Operation register_operations[] = {
    {"read", Verb::read, Shape::ignored, Shape::any},
    {"write", Verb::write, Shape::any, Shape::ignored},
};

}  // namespace

Access access_of(const ValuePool& pool, Request request) {
  switch (request.verb) {
    case Verb::read:
      return {.found = request.output};
    case Verb::write:
      return {.put = request.input};
    case Verb::clear:
      return {.put = null_id};
    case Verb::cas: {
      const auto pair = pool.items(request.input);
      return pair.size() == 2 ? Access{pair[0], pair[1]} : Access{};
    }
    default:
      return {};
  }
}

std::unique_ptr<Machine> RegisterModel::machine() const {
  return std::make_unique<RegisterMachine>(*this);
}

std::optional<MonitorVerdict> RegisterModel::monitor(std::span<const Entry> entries, bool witness,
                                                     Watch& watch) const {
  TimelineBuilder timeline(history(), entries.size() + 1, watch);
  if (timeline.too_large()) return std::nullopt;
  timeline.begin_with(first_value_);
  for (const Entry entry : entries) {
    const Request asked = request(entry);
    if (timeline.repeats() || (asked.verb != Verb::read && asked.verb != Verb::write)) {
      return std::nullopt;
    }
    if (asked.verb == Verb::write) timeline.add(entry, Act::put, asked.input);
    if (asked.output != absent) timeline.add(entry, Act::see, asked.output);
  }
  timeline.number_values();
  return timeline.decide(monitors::check_register, witness);
}

std::optional<bool> RegisterModel::produces(CallId source, CallId observer) const {
  const ValueId found = access_of(pool(), request(observer)).found;
  return found != absent && found == access_of(pool(), request(source)).put;
}

std::optional<Value> RegisterModel::state_seen_by(CallId call) const {
  const ValueId found = access_of(pool(), request(call)).found;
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
