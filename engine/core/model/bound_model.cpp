// What a BoundModel does unless a model says otherwise.

#include <plumbline/detail/bound_model.hpp>

namespace plumbline {

Partitions BoundModel::partitions() const { return partition_by(history(), history().key); }

std::string BoundModel::subject(ValueId key) const {
  if (key == absent) return {};
  const Value value = history().values.value(key);
  return value.is(Value::Type::string) ? value.text() : to_edn(value);
}

std::string BoundModel::describe(CallId call, bool with_output) const {
  const ValuePool& values = history().values;
  const ValueId input = history().input[call];
  const ValueId output = history().status[call] == Status::ok ? history().output[call] : absent;
  const bool has_input = input != absent && input != null_id;
  std::string words(values.text(history().operation[call]));
  if (has_input) words += " " + to_edn(values.value(input));
  if (with_output && output != absent && !(has_input && output == input)) {
    words += " -> " + to_edn(values.value(output));
  }
  return words;
}

std::vector<Entry> entries_of(const History& history, std::span<const CallId> calls) {
  std::vector<Entry> entries;
  entries.reserve(calls.size());
  for (const CallId call : calls) entries.push_back(entry_of(history, call));
  return entries;
}

}  // namespace plumbline
