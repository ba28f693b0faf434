// Finds each call's subject, in its subject_key, its input or its events, and names the subjects
// that the history does not spell.

#include <algorithm>

#include "interpret/unknowns.hpp"
#include "interpret/values.hpp"
#include "ir/guard.hpp"
#include "partition/calls.hpp"
#include "search/in_parallel.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

constexpr ValueId greatest_id = ~ValueId{0};

}  // namespace

void Calls::name_from_input(CallId call) {
  const Naming& names = naming(shape(call).command);
  if (names.addresses.empty() || names.addresses[0].input.field == none) return;
  const std::optional<std::vector<Value>> values = input(call);
  const FieldPath& path = names.addresses[0].input;
  const Value identity = values ? follow((*values)[path.field], path.members, nullptr) : Value();
  give_subject(call, identity);
}

void Calls::name_from_events(const EssDetail& detail) {
  const Index answer = shape(detail.call).outcome;
  if (answer == none) return;
  const Outcome& outcome = command(detail.call).outcomes[answer];
  if (outcome.carrier == none) return;
  const Value events = history_.values.value(detail.events);
  if (outcome.carrier >= events.items().size()) return;
  const Field& field =
      system_.events[outcome.emits[outcome.carrier].message].fields[outcome.carrier_field];
  const Value& published = events.items()[outcome.carrier]["payload"][field.name];
  give_subject(detail.call, conform(system_, field.type, published).value_or(published));
}

/// Turns a call whose subject_key is empty into one of the same shape that has a subject.
void Calls::give_subject(CallId call, const Value& identity) {
  if (identity.is_null() || naming(shape(call).command).manifold) return;
  own_subjects()[call] = subject_of(identity);
  occurs_[--codes_[call] & ~detailed] = 1;
}

/// The spelling in lower case stands for a UUID if the history has it, and otherwise the first.
void Calls::fold_uuids() {
  const ValuePool& values = history_.values;
  bool any = false;
  for (Index entity = 0; entity < system_.entities.size(); ++entity)
    any |= has_uuid_identity(system_, entity);
  std::vector<std::uint8_t> capitalised(any ? values.size() : 0);
  for_each_block(capitalised.size(), [&](std::size_t from, std::size_t to) {
    for (auto id = static_cast<ValueId>(from); id < to; ++id)
      capitalised[id] = is_capitalised_uuid(values.text(id)) ? 1 : 0;
  });
  for (ValueId id = 0; id < capitalised.size(); ++id) {
    if (capitalised[id] == 0) continue;
    const Value lower = folded_uuid(values.text(id));
    folded_[id] =
        more_ids_.try_emplace(lower.text(), values.find(lower).value_or(id)).first->second;
  }
  for (CallId call = 0; call < codes_.size() && !folded_.empty(); ++call) {
    if (!is_command(call)) continue;
    for (const Address& address : naming(shape(call).command).addresses)
      own_subjects()[call] = subject_of(address.entity, subjects()[call]);
  }
}

ValueId Calls::subject_of(Index entity, ValueId spelled) const {
  if (folded_.empty() || !has_uuid_identity(system_, entity)) return spelled;
  const auto folded = folded_.find(spelled);
  return folded == folded_.end() ? spelled : folded->second;
}

Column<ValueId>& Calls::own_subjects() {
  if (subjects_.empty()) subjects_ = history_.key;
  return subjects_;
}

bool Calls::has_ill_typed_subject(CallId call) const {
  const Naming& names = naming(shape(call).command);
  if (!names.constrained) return false;
  const Value name = name_of(subjects()[call]);
  const auto fits = [&](const Address& address) {
    const Index type = system_.entities[address.entity].fields[identity_field].type;
    return conform(system_, type, identity_of(system_, address.entity, name)).has_value();
  };
  return !name.text().empty() && std::none_of(names.addresses.begin(), names.addresses.end(), fits);
}

void Calls::mark_ill_typed_subjects() {
  const auto is_constrained = [](const Naming& naming) { return naming.constrained; };
  if (std::none_of(namings_.begin(), namings_.end(), is_constrained)) return;
  // By subject: the entity of which it was last found to be an identity.
  std::vector<Index> fitting(history_.values.size(), none);
  for (CallId call = 0; call < codes_.size(); ++call) {
    if (!is_command(call) || !naming(shape(call).command).constrained) continue;
    const std::vector<Address>& addresses = naming(shape(call).command).addresses;
    const ValueId subject = subjects()[call];
    const bool noted = subject < fitting.size() && addresses.size() == 1;
    if (noted && fitting[subject] == addresses[0].entity) continue;
    if (has_ill_typed_subject(call)) {
      codes_[call] |= detailed;
    } else if (noted) {
      fitting[subject] = addresses[0].entity;
    }
  }
}

std::span<const ValueId> Calls::subjects() const {
  return subjects_.empty() ? history_.key : subjects_;
}

bool Calls::is_subject(ValueId key) const {
  const std::span<const ValueId> keys = subjects();
  for (CallId call = 0; call < keys.size(); ++call) {
    if (keys[call] == key && is_command(call) && !shape(call).anonymous) return true;
  }
  return false;
}

Value Calls::name_of(ValueId subject) const {
  if (greatest_id - subject < more_names_.size()) return more_names_[greatest_id - subject];
  const Value name = history_.values.value(subject);
  return subject == absent ? "" : name.is(Value::Type::string) ? name : to_json(name);
}

std::optional<ValueId> Calls::find_subject(const Value& identity) const {
  const Value name = identity.is(Value::Type::string) ? identity : to_json(identity);
  if (const std::optional<ValueId> known = history_.values.find(name)) return known;
  const auto entry = more_ids_.find(name.text());
  return entry == more_ids_.end() ? std::nullopt : std::optional(entry->second);
}

ValueId Calls::subject_of(const Value& identity) {
  if (const std::optional<ValueId> known = find_subject(identity)) return *known;
  const Value name = identity.is(Value::Type::string) ? identity : to_json(identity);
  const ValueId id = nameless_subject();
  more_names_.back() = name;
  return more_ids_[name.text()] = id;
}

ValueId Calls::nameless_subject() {
  more_names_.emplace_back("");
  return static_cast<ValueId>(greatest_id - (more_names_.size() - 1));
}

std::vector<bool> Calls::listed_rows(Index entity) const {
  std::vector<bool> listed;
  if (!has_reads() || !history_.ess) return listed;
  const ValuePool& values = history_.values;
  for (const EssDetail& detail : history_.ess->details) {
    const Index view = index_of(system_.views, values.text(history_.operation[detail.call]));
    if (view == none || system_.views[view].entity != entity) continue;
    listed.resize(values.size());
    for (const ValueId row : values.items(detail.rows)) listed[subject_of(entity, row)] = true;
  }
  return listed;
}

}  // namespace plumbline::ess
