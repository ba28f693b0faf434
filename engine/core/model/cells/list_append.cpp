// Lists that a transaction reads and appends to together: [:r k [v ...]] and [:append k v].

#include "model/cells/transactions.hpp"

namespace plumbline::builtin {
namespace {

class ListAppend final : public Transactions {
 public:
  ListAppend(const Definition& definition, const History& history, const Value& initial)
      : Transactions(definition, history, initial, true) {}

 private:
  Legal step(Cells& cells, CallId call, CallValues asked) const override {
    for (const TxnStep step : steps(asked)) {
      if (step.writes) {
        cells.append(lists_(step.key), Pooled{step.value});
      } else {
        const auto seen = list(call, step.value, asked.output, "a list or nil from each read");
        cells.expect(lists_(step.key), as_pooled(seen));
      }
    }
    return true;
  }

  Lists<Pooled, Pooled> lists_{"key"};
};

}  // namespace

constinit const Definition list_append_definition{
    .name = "list-append",
    .operations = transaction_operations,
    .usual_initial = [] { return Value::object(); },
    .is_state = [](const Value& state) { return state == Value::object(); },
    .state_form = "none, since every list starts empty",
    .bind = bind_as<ListAppend>,
};

}  // namespace plumbline::builtin
