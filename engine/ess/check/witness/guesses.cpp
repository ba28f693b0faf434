// Proposes other names for the slots that were not recorded. The failing call names another row; a
// call that changed one of its rows had another name; or a row and a set effect get the same key,
// so that the effect selects the row.

#include <algorithm>
#include <ranges>

#include "check/witness/moves.hpp"

namespace plumbline::ess::witness {
namespace {

constexpr std::size_t most_proven_names = 4;
/// Trying a name costs only a few steps, so this many are tried for each task that is traced.
constexpr std::size_t names_a_task = 3;

}  // namespace

void Proposer::fill_rosters() {
  rosters_.resize(board_.analysis().calls.system().entities.size());
  Roster all;
  bool guesses = false;
  for (const Task& task : board_.tasks) guesses |= task.guessed > 1;
  for (Index number = 0; number < board_.tasks.size(); ++number) {
    const Task& task = board_.tasks[number];
    if (guesses || task.is_open() || task.guessed != 0) all.push_back(number);
  }
  std::ranges::stable_sort(all, {}, [&](Index task) { return board_.tasks[task].invoked; });
  const auto enrol = [](Roster& roster, Index task) {
    if (roster.empty() || roster.back() != task) roster.push_back(task);
  };
  for (const Index number : all) {
    const Task& task = board_.tasks[number];
    const CallAccess& access = *task.access;
    if (access.entity != none && access.changes_subject) {
      EntityRosters& rosters = rosters_[access.entity];
      enrol(task.is_guessed(0) ? rosters.subjectless : rosters.changers, number);
      if (task.is_open() || access.opens) enrol(rosters.open, number);
    }
    for (const CallAccess::Link& link : access.links) {
      if (access.changes_others && link.use == Tie::Use::selects)
        enrol(rosters_[link.entity].scanners, number);
    }
    for (const Via& via : access.vias) {
      if (access.changes_others) enrol(rosters_[via.entity].scanners, number);
    }
    if (!task.is_open()) continue;
    for (std::size_t slot = 0; slot < task.plan.names.size(); ++slot) {
      const Name name = task.plan.names[slot];
      if (!task.is_guessed(slot) && name > null_id) enrol(open_with_[name], number);
    }
    if (access.changes_others && !(access.vias.empty() && access.whole.empty()))
      enrol(open_with_[absent], number);
  }
  for (Index row = 0; row < board_.nodes.size(); ++row) {
    if (!board_.is_row(row)) continue;
    EntityRosters& rosters = rosters_[board_.entity_of(row)];
    const bool is_named = board_.nodes[row].first_use != never;
    if (is_named || board_.analysis().open_start) rosters.rows.push_back(row);
    if (is_named && !board_.is_made_once(row)) rosters.orphans.push_back(row);
  }
  for (EntityRosters& rosters : rosters_) {
    std::ranges::stable_sort(rosters.rows, {},
                             [&](Index row) { return board_.nodes[row].last_use; });
    std::ranges::stable_sort(rosters.orphans, {},
                             [&](Index row) { return board_.nodes[row].first_use; });
  }
}

std::span<const Index> Proposer::invoked_by_now(const Roster& roster) const {
  return {roster.begin(), std::ranges::upper_bound(roster, now_, {}, [&](Index task) {
            return board_.tasks[task].invoked;
          })};
}

Replan Proposer::renamed(Index task, std::size_t slot, Name name) {
  Replan replan{task, board_.named_plan(board_.tasks[task])};
  replan.plan.names[slot] = name;
  return replan;
}

/// The names that have worked, and those of rows whose own calls are over. Such a row stays as it
/// is, so a reference to it goes on working.
std::vector<Name> Proposer::steady_names(Index task, std::size_t slot) {
  const Slot& declared = board_.tasks[task].access->slots[slot];
  std::vector<Name> names = proven_[{declared.likeness, board_.tasks[failure_].access}];
  if (declared.target == none) return names;
  const std::vector<Index>& rows = rosters_[declared.target].rows;
  const auto last_use = [&](Index row) { return board_.nodes[row].last_use; };
  const auto over = static_cast<std::size_t>(
      std::ranges::lower_bound(rows, board_.tasks[task].invoked, {}, last_use) - rows.begin());
  for (std::size_t i = 0; i < std::min(over, breadth_); ++i) {
    add_new(names, board_.name_of(rows[over - 1 - i]));
    add_new(names, board_.name_of(rows[below(over)]));
  }
  for (std::size_t i = over; i < std::min(rows.size(), over + breadth_); ++i)
    add_new(names, board_.name_of(rows[i]));
  return names;
}

void Proposer::rename(Index number, std::size_t slot) {
  const Task& task = board_.tasks[number];
  const Slot& declared = task.access->slots[slot];
  std::vector<Name> tried{absent, task.plan.names[slot]};
  const auto offer = [&](Name name) {
    if (add_new(tried, name)) add({renamed(number, slot, name)});
  };
  // A set effect that has changed the wrong row had best select none.
  if (number != failure_ && task.access->changes_others) offer(board_.unused_name(task, slot));
  for (const Name name : steady_names(number, slot)) offer(name);
  const System& system = board_.analysis().calls.system();
  if (slot > 0 && system.is_optional(declared.type)) offer(null_id);
  offer(board_.unused_name(task, slot));

  // A row that changes near the failure may be what tells it from the calls before it.
  const auto changers = [&](Index entity) {
    return invoked_by_now(rosters_[entity].changers) | std::views::reverse |
           std::views::take(names_a_task * breadth_);
  };
  for (const CallAccess::Link& link : task.access->links) {
    if (link.slot != slot || link.field == identity_field) continue;
    const std::size_t k = board_.access_to(link.entity).position_of(link.field);
    if (k == board_.access_to(link.entity).name_fields.size()) continue;
    for (const Index changer : changers(link.entity) | std::views::take(breadth_)) {
      const Index row =
          board_.node(link.entity, identity_field, board_.tasks[changer].plan.names[0]);
      offer(timeline_.cell_before(row, timeline_.rank(row, board_.position(failure_))).names[k]);
    }
  }
  if (declared.target != none) {
    for (const Index changer : changers(declared.target)) {
      const Task& other = board_.tasks[changer];
      offer(other.plan.names[0]);
      if (changer != number && other.plan.names[0] != task.plan.names[slot] && number != failure_ &&
          board_.position(changer) > board_.position(failure_))
        put_before({changer, board_.named_plan(other)}, failure_,
                   {renamed(number, slot, other.plan.names[0])});
    }
    for (const Index maker : invoked_by_now(rosters_[declared.target].subjectless) |
                                 std::views::reverse | std::views::take(breadth_)) {
      if (board_.tasks[maker].plan.is_placed()) offer(board_.tasks[maker].plan.names[0]);
    }
  }
  const Type& type = system.underlying(declared.type);
  for (const Value& variant : type.variants) offer(board_.steps().names().intern(variant));
  if (type.kind == Type::Kind::boolean) offer(true_id);
}

/// Gives a row the key of a set effect that comes after the row's writer, or the effect the key of
/// the row, or both a third.
void Proposer::select_row(const Trace& trace) {
  const Index entity = board_.entity_of(trace.node);
  const RowAccess& access = board_.access_to(entity);
  const Cell cell =
      timeline_.cell_before(trace.node, timeline_.rank(trace.node, board_.position(trace.reader)));
  if (cell.state == no_row) return;
  const Instant born = board_.tasks[timeline_.visits(trace.node)[0].position.task].invoked;
  std::size_t left = breadth_;
  for (const Index number : invoked_by_now(rosters_[entity].scanners) | std::views::reverse |
                                std::views::take(4 * names_a_task * breadth_)) {
    const Task& scanner = board_.tasks[number];
    if (scanner.returned < born || left == 0) continue;
    --left;
    // Adds a move in which the scan also comes after the writer and before the reader.
    const auto add_between = [&](Index writer, const Replan& scan, const Move& with) {
      if (board_.position(number) > board_.position(trace.reader))
        return put_before(scan, trace.reader, with);
      Move move = with;
      move.push_back(scan);
      if (board_.position(number) > board_.position(writer)) return add(std::move(move));
      const Task& early = board_.tasks[writer];
      const Instant at = std::max(early.invoked, scanner.plan.at);
      if (at > scanner.returned || early.access->opens) return;
      if (with.empty()) move.insert(move.begin(), {writer, early.plan});
      move[0].plan.at = move[1].plan.at = at;
      move[0].plan.nudge = move[1].plan.nudge - 1;
      add(std::move(move));
    };
    const Replan as_it_is{number, board_.named_plan(scanner)};
    for (std::size_t k = 0; k < access.name_fields.size(); ++k) {
      const Index field = access.name_fields[k];
      const auto is_on = [&](const CallAccess::Link& link, Tie::Use use) {
        return link.use == use && link.entity == entity && link.field == field;
      };
      std::optional<std::size_t> guessed;
      Name key = absent;
      for (const Index node : timeline_.outcome(number).nodes) {
        if (board_.entity_of(node) == entity && board_.field_of(node) == field)
          key = board_.name_of(node);
      }
      for (const CallAccess::Link& link : scanner.access->links) {
        if (!is_on(link, Tie::Use::selects)) continue;
        key = as_it_is.plan.names[link.slot];
        if (scanner.is_guessed(link.slot)) guessed = link.slot;
      }
      for (const Index writer : trace.tasks) {
        const Task& task = board_.tasks[writer];
        if (task.plan.names[0] != board_.name_of(trace.node) || writer == number) continue;
        for (const CallAccess::Link& link : task.access->links) {
          if (!is_on(link, Tie::Use::stores) || !task.is_guessed(link.slot) || key == absent)
            continue;
          add_between(writer, as_it_is, {renamed(writer, link.slot, key)});
          for (const Name name : guessed ? steady_names(writer, link.slot) : std::vector<Name>())
            add_between(writer, renamed(number, *guessed, name),
                        {renamed(writer, link.slot, name)});
        }
      }
      if (guessed && cell.names[k] > null_id)
        add_between(timeline_.visits(trace.node)[0].position.task,
                    renamed(number, *guessed, cell.names[k]), {});
    }
  }
}

void Proposer::guess_names() {
  std::vector<Index> done;
  const auto rename_all = [&](Index number) {
    const Task& task = board_.tasks[number];
    if (task.guessed == 0 || !add_new(done, number)) return;
    for (std::size_t slot = task.is_open() ? 1 : 0; slot < task.plan.names.size(); ++slot) {
      if (task.is_guessed(slot)) rename(number, slot);
    }
  };
  rename_all(failure_);
  for (const Trace& trace : traces_) {
    if (board_.is_row(trace.node)) select_row(trace);
  }
  for (const Trace& trace : traces_) {
    for (const Index task : std::views::reverse(trace.tasks)) {
      if (board_.position(task) < board_.position(trace.reader) || breadth_ > first_breadth)
        rename_all(task);
    }
    if (board_.is_row(trace.node) || board_.field_of(trace.node) == none) continue;
    // A key may lack a row that an unanswered call put there, or that was there from the start.
    const Index entity = board_.entity_of(trace.node);
    const std::span<const Index> makers = invoked_by_now(rosters_[entity].open);
    for (std::size_t i = 0; i < std::min(makers.size(), breadth_); ++i) {
      const Index maker = makers[i % 2 == 0 ? makers.size() - 1 - i / 2 : below(makers.size())];
      const Task& task = board_.tasks[maker];
      for (const CallAccess::Link& link : task.access->links) {
        if (link.use != Tie::Use::stores || link.entity != entity ||
            link.field != board_.field_of(trace.node) || !task.is_guessed(link.slot))
          continue;
        Replan made = renamed(maker, link.slot, board_.name_of(trace.node));
        if (task.is_open()) place_open(made, trace);
        for (std::size_t choice = 0; task.access->opens && choice < 2 * breadth_; ++choice) {
          made.plan.choice = static_cast<Index>(choice);
          if (choice < timeline_.outcome(maker).choices) add({made});
        }
      }
    }
  }
}

void Proposer::learn(const Move& inverse) {
  for (const auto& [number, before] : inverse) {
    const Task& task = board_.tasks[number];
    for (std::size_t slot = 1; slot < before.names.size(); ++slot) {
      const Name name = task.plan.names[slot];
      if (name == before.names[slot] || before.names[slot] == absent) continue;
      const Index likeness = task.access->slots[slot].likeness;
      if (number == failure_) board_.usual[likeness] = name;
      std::vector<Name>& proven = proven_[{likeness, board_.tasks[failure_].access}];
      std::erase(proven, name);
      proven.insert(proven.begin(), name);
      proven.resize(std::min(proven.size(), most_proven_names));
    }
  }
}

}  // namespace plumbline::ess::witness
