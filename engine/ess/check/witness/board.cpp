// Lays out a partition's tasks and rows, and finds the rows that a task touches.

#include "check/witness/board.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "interpret/values.hpp"

namespace plumbline::ess::witness {
namespace {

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
  return tasks.capacity() * sizeof(Task) + nodes.capacity() * sizeof(Node) + numbers_.bytes() +
         2 * memberships_.bytes();
}

bool Board::load(std::span<const CallId> calls) {
  steps_.begin();
  tasks.clear();
  nodes.clear();
  numbers_.clear();
  memberships_.clear();
  if (!open_.empty()) open_ = {};
  if (!usual.empty()) usual = {};
  if (!spare_.empty()) spare_ = {};
  tasks.reserve(calls.size());
  if (!std::all_of(calls.begin(), calls.end(), [&](CallId call) { return add_call(call); }))
    return false;
  for (Index row = 0, rows = static_cast<Index>(nodes.size()); row < rows; ++row) {
    // A row that no answered call creates may have been touched before its first call.
    const bool made_once = nodes[row].created && !access_to(entity_of(row)).removable;
    if (!made_once) nodes[row].first_use = beginning;
    if (!made_once && analysis_.open_start && !add_opening(row)) return false;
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
  task.kind = steps_.read_call(call, access, task.names);
  const bool creating =
      shape.outcome != none && creates(calls.command(call).outcomes[shape.outcome], access.entity);
  const bool has_subject =
      access.entity != none && (!answered || creating || access.slots[0].input.field != none);
  for (std::size_t slot = has_subject ? 0 : 1; slot < task.names.size(); ++slot) {
    if (task.names[slot] != absent) continue;
    task.guessed |= 1U << slot;
    if (slot > 0 && !access.slots[slot].input.members.empty()) return false;
    // An unanswered call gets its subject when a row needs it, and an answered one its other names
    // when it is first tried.
    if (answered == (slot == 0)) task.names[slot] = unused_name(task, slot);
  }
  // An answer may rest on a row that an unanswered creation made, and that no call names.
  if (!answered && task.is_guessed(0) && access_to(access.entity).decides)
    spare_.insert(task.names[0] = unused_name(task, 0));
  if (answered && has_subject && task.names[0] == absent) return false;
  if (!answered) index_open(static_cast<Index>(tasks.size() - 1));
  for (const CallAccess::Link& link : access.links) {
    if (analysis_.open_start && link.field == identity_field && !task.is_guessed(link.slot) &&
        task.names[link.slot] > null_id)
      node(link.entity, identity_field, task.names[link.slot]);
  }
  if (task.names[0] == absent) return true;
  Node& row = nodes[node(access.entity, identity_field, task.names[0])];
  row.created |= creating;
  row.first_use = std::min(row.first_use, task.invoked);
  if (answered || access.changes_others) row.last_use = std::max(row.last_use, task.returned);
  return true;
}

bool Board::add_opening(Index row) {
  const auto number = static_cast<Index>(tasks.size());
  const CallAccess& access = access_to(entity_of(row)).opening;
  tasks.push_back(
      {.kind = entity_of(row), .access = &access, .names = {name_of(row)}, .guessed = ~1U});
  tasks[number].names.resize(access.slots.size());
  nodes[row].opening = number;
  write(row, {unopened_row});
  for (std::size_t slot = 1; slot < access.slots.size(); ++slot) {
    const Name name = usual_name(tasks[number], slot);
    if (name == absent) return false;
    guess(number, slot, name);
  }
  return true;
}

void Board::index_open(Index task) {
  const CallAccess& access = *tasks[task].access;
  const auto add = [&](Name name) {
    std::vector<Index>& list = open_[name];
    if (!tasks[task].is_guessed(0) || std::find(list.begin(), list.end(), task) == list.end())
      list.push_back(task);
  };
  if (access.entity != none && tasks[task].names[0] == absent) return;
  for (const Name name : tasks[task].names) {
    if (name > null_id) add(name);
  }
  if (access.changes_others && !(access.vias.empty() && access.whole.empty())) add(absent);
}

std::span<const Index> Board::open_with(Name name) const {
  const auto found = open_.find(name);
  return found == open_.end() ? std::span<const Index>() : found->second;
}

void Board::guess(Index task, std::size_t slot, Name name) {
  Task& changed = tasks[task];
  changed.names[slot] = name;
  if (changed.access->opens) {
    Cell cell{unopened_row};
    std::copy(changed.names.begin() + 1, changed.names.end(), cell.names.begin());
    write(node(changed.access->entity, identity_field, changed.names[0]), cell);
  } else if (const std::span<const Index> known = open_with(name);
             changed.returned == never &&
             std::find(known.begin(), known.end(), task) == known.end()) {
    index_open(task);
  }
}

bool Board::suits(const Slot& slot, Name name) const {
  const Value value = steps_.names().value(name);
  return conform(analysis_.calls.system(), slot.type, value) == value;
}

Name Board::unused_name(const Task& task, std::size_t slot) {
  const System& system = analysis_.calls.system();
  const ValuePool& recorded = analysis_.calls.history().values;
  const Index type = task.access->slots[slot].type;
  const std::uint64_t owner =
      task.call != no_call ? task.call : max_calls + task.names[0] % max_calls;
  for (const Value& value : spare_values(system, type, owner * 32 + slot)) {
    // A new subject must be no other partition's. Any other guess is of an entity that is whole.
    const bool is_new = !recorded.find(value) && !recorded.find(to_json(value)) &&
                        system.underlying(type).kind != Type::Kind::enumeration;
    if ((is_new || slot > 0) && conform(system, type, value)) return steps_.names().intern(value);
  }
  return absent;
}

Name Board::usual_name(const Task& task, std::size_t slot) {
  const Slot& declared = task.access->slots[slot];
  if (const auto known = usual.find(declared.likeness); known != usual.end()) return known->second;
  return analysis_.calls.system().is_optional(declared.type) ? null_id : unused_name(task, slot);
}

Index Board::node(Index entity, Index field, Name name) {
  const Index number = numbers_.number({entity, field, name});
  if (number == nodes.size()) nodes.emplace_back();
  return number;
}

void Board::write(Index row, const Cell& cell) {
  const Cell before = std::exchange(nodes[row].cell, cell);
  if (cell.state == no_row || (before.state != no_row && before.names == cell.names)) return;
  for_each_key(row, [&](Index key) {
    const Index known = memberships_.size();
    if (memberships_.number({key, row}) == known) nodes[key].members.push_back(row);
  });
}

void Board::add_members(Index key, Instant now, Footprint& out) const {
  const RowAccess& access = access_to(entity_of(key));
  const std::size_t position = access.position_of(field_of(key));
  const std::size_t before = out.rows.size();
  for (const Index row : nodes[key].members) {
    const Node& member = nodes[row];
    if ((access.private_rows && member.last_use < now) || member.cell.state == no_row ||
        (field_of(key) != none && member.cell.names[position] != name_of(key))) {
      continue;
    }
    if (std::count(out.rows.data(), out.rows.data() + before, row) == 0) out.rows.push_back(row);
  }
}

void Board::gather(Task& task, Instant now, Footprint& out) {
  const CallAccess& access = *task.access;
  out.rows.clear();
  out.keys.clear();
  const auto add = [&](Index entity, Index field, Name name) {
    if (name <= null_id && field != none) return;
    const Index found = node(entity, field, name);
    if (field != identity_field) {
      if (std::count(out.keys.begin(), out.keys.end(), found) == 0) out.keys.push_back(found);
    } else if (std::count(out.rows.begin(), out.rows.end(), found) == 0) {
      out.rows.push_back(found);
    }
  };
  for (std::size_t slot = 1; slot < task.names.size(); ++slot) {
    if (task.names[slot] == absent) task.names[slot] = usual_name(task, slot);
  }
  add(access.entity, identity_field, task.names[0]);
  for (const CallAccess::Link& link : access.links) {
    if (link.use != Tie::Use::stores) add(link.entity, link.field, task.names[link.slot]);
  }
  for (const Via& via : access.vias) {
    const std::size_t position = access_to(via.holder).position_of(via.stored);
    for (std::size_t i = 0, end = out.rows.size(); i < end; ++i) {
      if (entity_of(out.rows[i]) == via.holder)
        add(via.entity, via.field, nodes[out.rows[i]].cell.names[position]);
    }
    // A filter may compare the key of the row that the call is creating.
    for (const CallAccess::Link& link : access.links) {
      if (via.field != identity_field && link.entity == via.entity && link.field == via.field)
        add(link.entity, link.field, task.names[link.slot]);
    }
  }
  for (const Index entity : access.whole) add(entity, none, absent);
  out.named = out.rows.size();
  for (const Index key : out.keys) add_members(key, now, out);
  if (access.row_by_row) return;
  // What a set effect gives a row may be selected by a key of that row.
  const std::size_t scanned = out.keys.size();
  for (const Via& via : access.vias) {
    const std::size_t position = access_to(via.holder).position_of(via.stored);
    for (std::size_t i = out.named; i < out.rows.size() && via.field != identity_field; ++i) {
      if (entity_of(out.rows[i]) == via.holder)
        add(via.entity, via.field, nodes[out.rows[i]].cell.names[position]);
    }
  }
  for (std::size_t i = scanned; i < out.keys.size(); ++i) add_members(out.keys[i], now, out);
}

}  // namespace plumbline::ess::witness
