// A failure on a row is mended in one of four ways: the failing call names another row; an
// unanswered creation is taken to have made the row; the row and a set effect get the same key, so
// that the effect selects it; or a call that changed the row had another name.

#include "check/witness/guesses.hpp"

#include <algorithm>
#include <iterator>

namespace plumbline::ess::witness {
namespace {

constexpr std::size_t most_proven_names = 4;
constexpr std::size_t most_names_a_scan = 12;
/// So many entries of the log are looked at for each row that is wanted.
constexpr std::size_t entries_a_row = 32;

template <class Item>
void add_new(std::vector<Item>& items, const Item& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

}  // namespace

Guesser::Guesser(Board& board, Placer& placer)
    : board_(board),
      placer_(placer),
      by_last_use_(board.analysis().calls.system().entities.size()),
      proven_(by_last_use_.size()) {
  for (Index number = 0; number < board.tasks.size(); ++number) {
    const Task& task = board.tasks[number];
    if (task.returned == never && task.is_guessed(0)) subjectless_.push_back(number);
    if (task.access->changes_others)
      (task.returned == never ? open_scanners_ : scanners_).push_back(number);
  }
  for (std::vector<Index>* list : {&subjectless_, &scanners_, &open_scanners_})
    std::ranges::stable_sort(*list, {}, [&](Index task) { return board.tasks[task].invoked; });
  for (Index row = 0; row < board.nodes.size(); ++row) {
    if (board.nodes[row].last_use != beginning || board.nodes[row].opening != none)
      by_last_use_[board.entity_of(row)].push_back(row);
  }
  for (std::vector<Index>& rows : by_last_use_)
    std::ranges::stable_sort(rows, {}, [&](Index row) { return board.nodes[row].last_use; });
}

std::vector<Repair> Guesser::propose(std::span<const Index> failures, Instant now,
                                     std::size_t breadth) {
  now_ = now;
  breadth_ = breadth;
  std::vector<Index> rows;
  Footprint footprint;
  for (const Index task : failures) {
    board_.gather(board_.tasks[task], now, footprint);
    if (board_.tasks[task].access->row_by_row) footprint.rows.resize(footprint.named);
    for (std::size_t i = footprint.rows.size(); i-- > 0 && rows.size() < breadth;)
      add_new(rows, footprint.rows[i]);
    if (board_.tasks[task].returned != never) rename(task, true);
  }
  std::vector<Index> all_writers;
  for (const Index row : rows) {
    std::vector<Index> writers = placer_.in_flight();
    std::ranges::copy(board_.open_with(board_.name_of(row)), std::back_inserter(writers));
    std::erase_if(writers, [&](Index number) {
      const Task& task = board_.tasks[number];
      return task.guessed == 0 || task.names[0] != board_.name_of(row) || task.position != none ||
             task.invoked > now;
    });
    Index entry = board_.nodes[row].last_entry;
    for (std::size_t left = entries_a_row * breadth; entry != none && left > 0; --left) {
      const Placer::LogEntry& logged = placer_.log()[entry];
      if (board_.tasks[logged.task].guessed != 0) writers.push_back(logged.task);
      entry = logged.previous;
    }
    if (board_.nodes[row].opening != none) add_new(writers, board_.nodes[row].opening);
    give_creator(row);
    select_row(row, writers);
    for (const Index task : writers) add_new(all_writers, task);
  }
  for (const Index task : failures) add_new(all_writers, task);
  for (const Index task : all_writers) rename(task, false);
  return std::exchange(repairs_, {});
}

void Guesser::add(Repair repair) {
  std::erase_if(repair.guesses, [&](const Guess& guess) {
    return board_.tasks[guess.task].names[guess.slot] == guess.name;
  });
  const auto is_valid = [&](const Guess& guess) {
    const Task& task = board_.tasks[guess.task];
    return guess.name == absent ? guess.slot == 0 && task.returned == never
                                : board_.suits(task.access->slots[guess.slot], guess.name);
  };
  const auto is_same = [&](const Repair& other) { return other.guesses == repair.guesses; };
  if (!repair.guesses.empty() && std::none_of(repairs_.begin(), repairs_.end(), is_same) &&
      std::all_of(repair.guesses.begin(), repair.guesses.end(), is_valid)) {
    repairs_.push_back(std::move(repair));
  }
}

void Guesser::rename(Index task, bool failed) {
  const bool answered = board_.tasks[task].returned != never;
  for (std::size_t slot = answered ? 0 : 1; slot < board_.tasks[task].names.size(); ++slot) {
    if (!board_.tasks[task].is_guessed(slot)) continue;
    // A set effect that has changed the wrong row had best select none.
    const Name unused = board_.unused_name(board_.tasks[task], slot);
    if (!failed && board_.tasks[task].access->changes_others) add({{{task, slot, unused}}});
    for (const Name name : names_for(task, slot)) add({{{task, slot, name}}, failed && slot > 0});
    add({{{task, slot, unused}}});
    if (slot > 0) add({{{task, slot, null_id}}});
  }
}

std::vector<Index> Guesser::recent_rows(Index entity) const {
  std::vector<Index> rows;
  const std::vector<Placer::LogEntry>& log = placer_.log();
  for (std::size_t back = 1;
       back <= std::min(log.size(), entries_a_row * breadth_) && rows.size() < breadth_; ++back) {
    const Placer::LogEntry& entry = log[log.size() - back];
    if (board_.entity_of(entry.row) == entity && entry.before != board_.nodes[entry.row].cell)
      add_new(rows, entry.row);
  }
  return rows;
}

/// A row whose own calls are over stays as it is, so a reference to it will work again.
std::vector<Name> Guesser::names_for(Index task, std::size_t slot) {
  const CallAccess& access = *board_.tasks[task].access;
  const Index target = access.slots[slot].target;
  std::vector<Name> names;
  if (target != none) {
    names = proven_[target];
    const std::vector<Index>& rows = by_last_use_[target];
    const auto over = static_cast<std::size_t>(
        std::ranges::partition_point(rows,
                                     [&](Index row) { return board_.nodes[row].last_use < now_; }) -
        rows.begin());
    for (std::size_t back = 1; back <= std::min(over, breadth_); ++back)
      add_new(names, board_.name_of(rows[over - back]));
    for (const Index row : recent_rows(target)) add_new(names, board_.name_of(row));
    for (std::size_t i = over; i < std::min(rows.size(), over + breadth_); ++i)
      add_new(names, board_.name_of(rows[i]));
  }
  for (const CallAccess::Link& link : access.links) {
    if (link.slot != slot || link.field == identity_field) continue;
    const std::size_t position = board_.access_to(link.entity).position_of(link.field);
    if (position == board_.access_to(link.entity).name_fields.size()) continue;
    for (const Index row : recent_rows(link.entity))
      add_new(names, board_.nodes[row].cell.names[position]);
  }
  const Type& type = board_.analysis().calls.system().underlying(access.slots[slot].type);
  for (const Value& variant : type.variants) add_new(names, board_.steps().names().intern(variant));
  if (type.kind == Type::Kind::boolean) names.push_back(true_id);
  return names;
}

/// The creation that a row has had goes to the row whose own it takes, if that had one.
void Guesser::give_creator(Index row) {
  const Index entity = board_.entity_of(row);
  const Name name = board_.name_of(row);
  const bool made_once = board_.nodes[row].created && !board_.access_to(entity).removable;
  Index own = none;
  for (const Index task : board_.open_with(name)) {
    const Task& open = board_.tasks[task];
    const bool was_removed = open.position != none && board_.nodes[row].cell.state == no_row;
    if (open.is_guessed(0) && open.names[0] == name && open.access->entity == entity &&
        !was_removed)
      own = task;
  }
  const auto end = std::ranges::partition_point(
      subjectless_, [&](Index task) { return board_.tasks[task].invoked <= now_; });
  for (const bool spare : {true, false}) {
    std::size_t left = breadth_;
    for (auto at = end; at != subjectless_.begin() && left > 0;) {
      const Index number = *--at;
      const Task& task = board_.tasks[number];
      if (task.access->entity != entity || board_.is_spare(task.names[0]) != spare ||
          task.names[0] == name ||
          (made_once && !board_.analysis().calls.command(task.call).subject)) {
        continue;
      }
      --left;
      Repair repair{{{number, 0, name}}};
      if (own != none) repair.guesses.push_back({own, 0, task.names[0]});
      for (std::size_t slot = 1; spare && slot < task.names.size(); ++slot) {
        if (task.is_guessed(slot))
          repair.guesses.push_back({number, slot, board_.usual_name(task, slot)});
      }
      add(repair);
      // The row may also need a particular reference, which nothing shows until it exists.
      if (!spare || left + 1 < breadth_ || repair.guesses.back().slot == 0) continue;
      for (const Name other : names_for(number, repair.guesses.back().slot)) {
        repair.guesses.back().name = other;
        add(repair);
      }
    }
  }
}

/// The set effects that may have taken place while a row existed, the latest first.
std::vector<Guesser::Scan> Guesser::recent_scans(Index row) {
  std::vector<Scan> scans;
  Footprint footprint;
  for (const std::vector<Index>* list : {&scanners_, &open_scanners_}) {
    auto at = std::ranges::partition_point(
        *list, [&](Index task) { return board_.tasks[task].invoked <= now_; });
    for (std::size_t left = 4 * breadth_, most = scans.size() + breadth_;
         at != list->begin() && left > 0 && scans.size() < most; --left) {
      Task& task = board_.tasks[*--at];
      if (task.returned < board_.nodes[row].first_use) continue;
      board_.gather(task, never, footprint);
      for (const Index key : footprint.keys) {
        if (board_.entity_of(key) != board_.entity_of(row) || board_.field_of(key) == none)
          continue;
        Scan& scan = scans.emplace_back(Scan{*at, board_.field_of(key), board_.name_of(key)});
        for (const CallAccess::Link& link : task.access->links) {
          if (link.use == Tie::Use::selects && link.field == scan.field &&
              task.is_guessed(link.slot))
            scan.guessed_slot = link.slot;
        }
      }
    }
  }
  return scans;
}

/// Prefers a key that an effect has already, and then one that few other rows have.
void Guesser::select_row(Index row, std::span<const Index> writers) {
  const Index entity = board_.entity_of(row);
  const RowAccess& access = board_.access_to(entity);
  if (access.name_fields.empty()) return;
  const std::vector<Scan> scans = recent_scans(row);
  for (const Index writer : writers) {
    const Task& task = board_.tasks[writer];
    for (const CallAccess::Link& link : task.access->links) {
      if (link.use != Tie::Use::stores || link.entity != entity || link.field == identity_field ||
          !task.is_guessed(link.slot))
        continue;
      const Index target = task.access->slots[link.slot].target;
      const auto may_be_stored = [&](const Scan& scan) {
        return target == none || !scan.guessed_slot ||
               board_.nodes[board_.node(target, identity_field, scan.name)].cell.state != no_row;
      };
      for (const Scan& scan : scans) {
        if (scan.field == link.field && may_be_stored(scan))
          add({{{writer, link.slot, scan.name}}});
      }
      std::vector<std::pair<std::size_t, Name>> names;
      for (const Name name : scans.empty() ? std::vector<Name>() : names_for(writer, link.slot)) {
        Footprint others;
        board_.add_members(board_.node(entity, link.field, name), now_, others);
        names.emplace_back(others.rows.size(), name);
      }
      std::ranges::stable_sort(names, {}, &std::pair<std::size_t, Name>::first);
      for (const Scan& scan : scans) {
        for (std::size_t i = 0; scan.guessed_slot && scan.field == link.field &&
                                i < std::min({names.size(), breadth_, most_names_a_scan});
             ++i)
          add({{{writer, link.slot, names[i].second},
                {scan.task, *scan.guessed_slot, names[i].second}}});
      }
    }
  }
  for (const Scan& scan : scans) {
    if (scan.guessed_slot && board_.nodes[row].cell.state != no_row)
      add({{{scan.task, *scan.guessed_slot,
             board_.nodes[row].cell.names[access.position_of(scan.field)]}}});
  }
}

Repair Guesser::apply(const Repair& repair) {
  Repair inverse;
  for (const auto& [number, slot, name] : repair.guesses) {
    const Task& task = board_.tasks[number];
    placer_.take_back(task.position);
    // A row that is there from the start must have met every scan of its key.
    if (task.access->opens) {
      const Index entity = task.access->entity;
      placer_.take_back(
          board_.nodes[board_.node(entity, board_.access_to(entity).name_fields[slot - 1], name)]
              .first_scan);
    }
    inverse.guesses.insert(inverse.guesses.begin(), {number, slot, task.names[slot]});
    board_.guess(number, slot, name);
  }
  return inverse;
}

void Guesser::keep(const Repair& repair) {
  const auto& [task, slot, name] = repair.guesses.front();
  const Slot& declared = board_.tasks[task].access->slots[slot];
  if (repair.becomes_usual) board_.usual[declared.likeness] = name;
  if (slot == 0 || declared.target == none || name == null_id) return;
  std::vector<Name>& proven = proven_[declared.target];
  std::erase(proven, name);
  proven.insert(proven.begin(), name);
  proven.resize(std::min(proven.size(), most_proven_names));
}

}  // namespace plumbline::ess::witness
