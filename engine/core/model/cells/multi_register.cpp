// Registers that a transaction reads and writes together: [:r k v] and [:w k v].

#include <map>

#include "model/cells/transactions.hpp"
#include "numbers/decimal.hpp"

namespace plumbline::builtin {
namespace {

class MultiRegister final : public Transactions {
 public:
  MultiRegister(const Definition& definition, const History& history, const Value& initial)
      : Transactions(definition, history, initial, false) {
    for (const Member& member : initial.members()) {
      given_[member.name] = adopt(member.value);
      if (is_decimal(member.name)) given_.emplace(usual_decimal(member.name), given_[member.name]);
    }
  }

  [[nodiscard]] ValueId first_value(Pooled key) const override {
    if (given_.empty()) return null_id;
    const auto found = given_.find(cells::key_text(value(static_cast<ValueId>(key))));
    return found == given_.end() ? null_id : found->second;
  }

 private:
  [[nodiscard]] Value state_from(const Value& families) const override {
    std::map<std::string, Value> named;
    for (const Value& state : {families["key"], initial_state()}) {
      for (const Member& member : state.members()) named.emplace(member.name, member.value);
    }
    std::vector<Member> members;
    members.reserve(named.size());
    for (const auto& [name, held] : named) members.push_back({name, held});
    return Value::object(std::move(members));
  }

  Legal step(Cells& cells, CallId /*call*/, CallValues asked) const override {
    for (const TxnStep step : steps(asked)) {
      if (step.writes) {
        cells.set(registers_(step.key), Pooled{step.value});
      } else {
        cells.expect(registers_(step.key), Pooled{step.value});
      }
    }
    return true;
  }

  std::map<std::string, ValueId> given_;
  Table<Pooled, Pooled> registers_{"key", [this](Pooled key) { return Pooled{first_value(key)}; }};
};

}  // namespace

constinit const Definition multi_register_definition{
    .name = "multi-register",
    .operations = transaction_operations,
    .usual_initial = [] { return Value::object(); },
    .is_state = [](const Value& state) { return state.is(Value::Type::object); },
    .state_form = R"(an object, such as {"x": 0})",
    .bind = bind_as<MultiRegister>,
};

}  // namespace plumbline::builtin
