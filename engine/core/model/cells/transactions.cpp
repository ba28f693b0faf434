#include "model/cells/transactions.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "model/cells/anomalies.hpp"
#include "search/in_parallel.hpp"

namespace plumbline::builtin {

Transactions::Transactions(const Definition& definition, const History& history,
                           const Value& initial, bool lists)
    : CellBuiltin(definition, history, initial),
      lists_(lists),
      functions_(pool(), {"r", "read", lists ? "append" : "w", lists ? "a" : "write"}) {
  for_each_block(history.size(), [&](std::size_t begin, std::size_t end) {
    for (auto call = static_cast<CallId>(begin); call < end; ++call) {
      if (history.status[call] != Status::failed) check_transaction(call);
    }
  });
  check_keys();
}

std::optional<TxnStep> Transactions::step_of(ValueId item) const {
  const std::span<const ValueId> parts = pool().items(item);
  if (parts.size() != 3 || pool().type(item) != Value::Type::array) return std::nullopt;
  const std::size_t function = functions_.index(parts[0]);
  if (function > 3) return std::nullopt;
  return TxnStep{function > 1, key(parts[1]), parts[2]};
}

TxnSteps Transactions::steps(CallValues asked) const {
  const bool answered = asked.output > null_id;
  TxnSteps all;
  for (const ValueId item : pool().items(answered ? asked.output : asked.input)) {
    const std::optional<TxnStep> step = step_of(item);
    if (step && (answered || step->writes)) all.push_back(*step);
  }
  return all;
}

void Transactions::check_transaction(CallId call) const {
  const std::string_view form =
      lists_ ? "steps [r key list] and [append key value] (for [w key value], use multi-register)"
             : "steps [read key value] and [write key value] (for append, use list-append)";
  const auto writes_of = [&](ValueId steps) {
    TxnSteps writes;
    for (const ValueId item : pool().items(steps)) {
      const std::optional<TxnStep> step = step_of(item);
      if (!step) refuse(call, item, form);
      if (step->writes) writes.push_back(*step);
    }
    return writes;
  };
  const CallValues asked = request(call);
  const TxnSteps invoked = writes_of(asked.input);
  if (asked.output == absent || asked.output == asked.input) return;
  const std::size_t length = pool().items(asked.input).size();
  const bool repeats = asked.output == null_id ? invoked.size() == length
                                               : writes_of(asked.output) == invoked &&
                                                     pool().items(asked.output).size() >= length;
  if (!repeats)
    refuse(call, asked.output, "a completion that repeats its steps, with what it read");
}

// The keys 1 and "1" could be one key or two, and either guess could hide a violation.
void Transactions::check_keys() const {
  boost::unordered_flat_map<ValueId, ValueId> as_number;
  for (ValueId id = 0; id < pool().size(); ++id) {
    if (pool().type(id) != Value::Type::string) continue;
    if (const ValueId number = spelled_integer(pool().text(id))) as_number[id] = number;
  }
  boost::unordered_flat_map<ValueId, ValueId> spellings;
  for (CallId call = 0; call < history().size() && !as_number.empty(); ++call) {
    for (const TxnStep step : steps(request(call))) {
      const auto id = static_cast<ValueId>(step.key);
      const ValueId number = as_number.contains(id) ? as_number[id] : id;
      if (spellings.try_emplace(number, id).first->second == id) continue;
      throw Refusal("model.value",
                    fmt::format("{}: the key {} is spelled both as a number and as text. Record "
                                "each key in one way",
                                history().place(call), words(number)));
    }
  }
}

std::optional<bool> Transactions::produces(CallId source, CallId observer) const {
  const TxnSteps made = steps(request(source));
  return std::ranges::any_of(steps(request(observer)), [&](TxnStep read) {
    const auto is_made = [&](ValueId value) {
      return std::ranges::count(made, TxnStep{true, read.key, value}) > 0;
    };
    if (read.writes) return false;
    return lists_ ? std::ranges::any_of(pool().items(read.value), is_made) : is_made(read.value);
  });
}

std::optional<Reason> Transactions::reason_for(std::span<const Entry> entries, CallId failing,
                                               std::span<const CallId> /*order*/) const {
  return name_anomaly(*this, entries, failing);
}

}  // namespace plumbline::builtin
