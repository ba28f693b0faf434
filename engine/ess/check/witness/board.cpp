// Lays out a partition's tasks and rows, and makes up names that nothing else uses.

#include "check/witness/board.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "interpret/values.hpp"

namespace plumbline::ess::witness {
namespace {

/// With an open start, an entity gets a row that no call names for every so many calls.
constexpr std::size_t calls_a_spare_row = 16;
constexpr std::size_t most_spare_rows = 64;
/// Each call has this many unused names of its own, one for each slot.
constexpr std::uint64_t most_slots = 32;

/// Values that may be of a type, beginning with those that no history is likely to hold.
std::vector<Value> spare_values(const System& system, Index type, std::uint64_t number) {
  std::string prefix;
  for (Index inner = type; inner != none && prefix.empty(); inner = system.types[inner].of) {
    prefix = system.types[inner].prefix;
    if (system.types[inner].kind != Type::Kind::newtype &&
        system.types[inner].kind != Type::Kind::optional)
      break;
  }
  const Type& underlying = system.underlying(type);
  switch (underlying.kind) {
    case Type::Kind::string:
      return {fmt::format("{}unused-{}", prefix, number), fmt::format("{}{}", prefix, number)};
    case Type::Kind::uuid:
      return {fmt::format("ffffffff-ffff-4fff-8fff-{:012x}", number)};
    case Type::Kind::integer:
    case Type::Kind::decimal:
      return {(std::uint64_t{1} << 48) + number, 1};
    case Type::Kind::boolean:
      return {false};
    default:
      return underlying.variants;
  }
}

}  // namespace

Board::Board(const Analysis& analysis, const Accesses& accesses, RowSteps& steps)
    : analysis_(analysis), accesses_(accesses), steps_(steps) {}

std::size_t Board::bytes() const {
  return tasks.capacity() * sizeof(Task) + nodes.capacity() * sizeof(Node) + numbers_.bytes();
}

bool Board::load(std::span<const CallId> calls) {
  steps_.begin();
  tasks.clear();
  nodes.clear();
  numbers_.clear();
  if (!usual.empty()) usual = {};
  tasks.reserve(calls.size());
  if (!std::all_of(calls.begin(), calls.end(), [&](CallId call) { return add_call(call); }))
    return false;
  if (!analysis_.open_start) return true;
  add_spare_rows();
  for (Index row = 0; row < nodes.size(); ++row) {
    if (!is_made_once(row)) add_opening(row);
  }
  return true;
}

bool Board::add_call(CallId call) {
  const Calls& calls = analysis_.calls;
  const History& history = calls.history();
  const CallAccess& access = accesses_.shapes[calls.codes()[call] & ~Calls::detailed];
  const CallShape& shape = calls.shape(call);
  const bool answered = history.status[call] == Status::ok;
  Task& task = tasks.emplace_back(
      Task{call, none, history.invoked[call], answered ? history.returned[call] : never, &access});
  Names& names = task.plan.names;
  task.kind = steps_.read_call(call, access, names);
  const bool creating =
      shape.outcome != none && creates(calls.command(call).outcomes[shape.outcome], access.entity);
  const bool has_subject =
      access.entity != none && (!answered || creating || access.slots[0].input.field != none);
  for (std::size_t slot = has_subject ? 0 : 1; slot < names.size(); ++slot) {
    if (names[slot] != absent) continue;
    task.guessed |= 1U << slot;
    if (slot > 0 && !access.slots[slot].input.members.empty()) return false;
  }
  if (answered && task.is_guessed(0)) names[0] = unused_name(task, 0);
  if (answered && has_subject && names[0] == absent) return false;
  for (const CallAccess::Link& link : access.links) {
    if (analysis_.open_start && link.field == identity_field && names[link.slot] > null_id)
      node(link.entity, identity_field, names[link.slot]);
  }
  if (names[0] == absent) return true;
  Node& row = nodes[node(access.entity, identity_field, names[0])];
  row.created |= creating;
  row.first_use = std::min(row.first_use, task.invoked);
  if (answered || access.changes_others) row.last_use = std::max(row.last_use, task.returned);
  return true;
}

/// An answer may rest on a row from before the history that no call names: one that a guessed
/// reference leads to, or one of a set that a guard tests.
void Board::add_spare_rows() {
  std::vector<bool> wanted(accesses_.entities.size());
  for (const Task& task : tasks) {
    for (const CallAccess::Link& link : task.access->links) {
      wanted[link.entity] =
          wanted[link.entity] || (link.field == identity_field
                                      ? task.is_guessed(link.slot)
                                      : link.use == Tie::Use::selects && !task.access->row_by_row);
    }
    for (const Via& via : task.access->vias) wanted[via.entity] = true;
    for (const Index entity : task.access->whole)
      wanted[entity] = wanted[entity] || !task.access->row_by_row;
  }
  const System& system = analysis_.calls.system();
  const std::size_t count = std::min(most_spare_rows, 2 + tasks.size() / calls_a_spare_row);
  for (Index entity = 0; entity < wanted.size(); ++entity) {
    for (std::size_t i = 0; i < count && wanted[entity]; ++i) {
      const Name name = unused_name(system.entities[entity].fields[identity_field].type,
                                    std::uint64_t{2} * max_calls * most_slots + i, true);
      if (name != absent) node(entity, identity_field, name);
    }
  }
}

void Board::add_opening(Index row) {
  const CallAccess& access = access_to(entity_of(row)).opening;
  tasks.push_back(
      {.kind = entity_of(row), .access = &access, .plan = {{name_of(row)}}, .guessed = ~1U});
  tasks.back().plan.names.resize(access.slots.size());
}

bool Board::allows(const Task& task, const Plan& plan) const {
  if (plan.at < task.invoked || plan.at > task.returned) return false;
  for (std::size_t slot = 0; slot < plan.names.size(); ++slot) {
    if (plan.names[slot] == task.plan.names[slot]) continue;
    if (!task.is_guessed(slot) || plan.names[slot] == absent) return false;
    const Value value = steps_.names().value(plan.names[slot]);
    if (conform(analysis_.calls.system(), task.access->slots[slot].type, value) != value)
      return false;
  }
  return true;
}

Name Board::unused_name(Index type, std::uint64_t number, bool must_be_new) {
  const System& system = analysis_.calls.system();
  const ValuePool& recorded = analysis_.calls.history().values;
  for (const Value& value : spare_values(system, type, number)) {
    const bool will_do = !must_be_new || (!recorded.find(value) && !recorded.find(to_json(value)) &&
                                          system.underlying(type).kind != Type::Kind::enumeration);
    if (will_do && conform(system, type, value)) return steps_.names().intern(value);
  }
  return absent;
}

// A new subject must be no other partition's. Any other guess is of an entity that is whole.
Name Board::unused_name(const Task& task, std::size_t slot) {
  const std::uint64_t owner =
      task.call != no_call ? task.call : max_calls + task.plan.names[0] % max_calls;
  return unused_name(task.access->slots[slot].type, owner * most_slots + slot, slot == 0);
}

Plan Board::named_plan(const Task& task) {
  Plan plan = task.plan;
  // The row that it had when it was taken out may be another's by now.
  if (task.is_open() && task.is_guessed(0) && !plan.is_placed()) plan.names[0] = absent;
  for (std::size_t slot = 0; slot < plan.names.size() && task.guessed != 0; ++slot) {
    if (plan.names[slot] != absent || !task.is_guessed(slot)) continue;
    const Slot& declared = task.access->slots[slot];
    const auto known = slot == 0 ? usual.end() : usual.find(declared.likeness);
    plan.names[slot] = known != usual.end() ? known->second
                       : slot > 0 && analysis_.calls.system().is_optional(declared.type)
                           ? null_id
                           : unused_name(task, slot);
  }
  return plan;
}

Index Board::node(Index entity, Index field, Name name) {
  const Index number = numbers_.number({entity, field, name});
  if (number == nodes.size()) nodes.emplace_back();
  return number;
}

}  // namespace plumbline::ess::witness
