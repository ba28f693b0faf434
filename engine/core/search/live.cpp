// Walks every configuration, depth first, and marks those from which an order can be completed.

#include "search/live.hpp"

#include <algorithm>

namespace plumbline {

LiveSearch::LiveSearch(const BoundModel& model, Fidelity fidelity, Watch& watch)
    : history_(model.history()),
      fidelity_(fidelity),
      meter_(watch, unlimited_steps, [this] { return bytes(); }),
      executor_(model.machine(), watch) {}

void LiveSearch::load(std::span<const Entry> entries) {
  gather_intervals(history_, entries, executor_.load(entries, fidelity_), intervals_);
  // A last deadline that nothing passes keeps the open calls invoked after every return.
  intervals_.push_back({never, never, no_call, intervals_.front().kind, Role::mandatory});
  timeline_.build(intervals_, executor_.kinds(), {});
  first_count_ = 1 + (timeline_.slots() + 63) / 64;
  key_words_ = first_count_ + timeline_.open_classes().size();
  memo_.reset(key_words_, 1);
  occupant_.assign(timeline_.first_in_slot().begin(), timeline_.first_in_slot().end());
  starts_.clear();
  executor_.machine().start(starts_);
  path_.clear();
  moves_.clear();
  found_.clear();
  early_.clear();
}

// The configurations form an acyclic graph, since each move places a call. So one is live exactly
// if it is complete or has a live successor, which is known when the search leaves it.
LiveExtent LiveSearch::run(std::span<const Entry> entries, std::uint64_t quota) {
  load(entries);
  extent_ = {};
  for (const Successor start : starts_) {
    if (!start.certain) continue;
    keys_.assign(key_words_, 0);
    key()[0] = start.state;
    path_.push_back({.ready = always, .forced = starts_.size() == 1});
    expand();
    while (!path_.empty()) {
      if (moves_.size() == path_.back().moves_begin) {
        retreat();
        continue;
      }
      const Move move = moves_.back();
      moves_.pop_back();
      extent_.exhaustive &= extent_.steps <= quota;
      if (extent_.exhaustive) descend(move);
    }
  }
  return extent_;
}

void LiveSearch::descend(Move move) {
  meter_.step();
  keys_.resize(keys_.size() + key_words_);
  Word* const words = key();
  std::copy_n(words - key_words_, key_words_, words);
  Deadline deadline = passed();
  if (move.lane >= timeline_.slots()) {
    ++words[first_count_ + move.lane - timeline_.slots()];
  } else {
    words[1 + move.lane / 64] |= Word{1} << move.lane % 64;
  }
  for (; placed(timeline_[deadline].slot); ++deadline) {
    const TimedCall& due = timeline_[deadline];
    words[1 + due.slot / 64] &= ~(Word{1} << due.slot % 64);
    occupant_[due.slot] = due.next_in_slot;
  }
  words[0] = Word{deadline} << 32 | move.state;

  const Frame& parent = path_.back();
  path_.push_back({.ready = std::max(parent.ready, history_.invoked[move.call]),
                   .forced = parent.forced && parent.one_move});
  bool live = false;
  const auto recall = [&](const Word* verdict) {
    live = *verdict != 0;
    return true;
  };
  if (memo_.may_hold(deadline) && memo_.any_of(deadline, words, recall)) return leave(live);
  expand();
}

// Moves are tried from the end: the call that is due, the others in flight, and open calls last.
void LiveSearch::expand() {
  const Deadline deadline = passed();
  const auto slots = static_cast<std::uint32_t>(timeline_.slots());
  Frame& frame = path_.back();
  frame.moves_begin = moves_.size();
  frame.live = deadline == deadlines();
  const std::span<const OpenClass> classes = timeline_.open_classes();
  for (std::uint32_t i = 0; i < classes.size() && classes[i].from <= deadline; ++i) {
    const std::span<const OpenCall> members = timeline_.members(classes[i]);
    const Word used = key()[first_count_ + i];
    if (used == members.size() || members[used].from > deadline) continue;
    add_moves(members[used].call, slots + i, classes[i].kind);
  }
  if (!frame.live) {
    for (std::uint32_t slot = 0; slot < slots; ++slot) {
      const Deadline own = occupant_[slot];
      if (own == deadline || own >= deadlines() || timeline_[own].from > deadline) continue;
      if (!placed(slot)) add_moves(timeline_[own].call, slot, timeline_[own].kind);
    }
    const TimedCall& due = timeline_[deadline];
    add_moves(due.call, due.slot, due.kind);
  }
  frame.one_move = moves_.size() == frame.moves_begin + 1;
}

void LiveSearch::add_moves(CallId call, std::uint32_t lane, KindId kind) {
  ++extent_.steps;
  for (const Successor next : executor_.step(state(), kind)) {
    if (lane >= timeline_.slots() && next.state == state()) continue;
    if (next.certain) moves_.push_back({call, lane, next.state});
  }
  extent_.steps += executor_.machine().take_surcharge();
}

void LiveSearch::retreat() {
  const Frame frame = path_.back();
  const Deadline deadline = passed();
  if (frame.live) {
    if (early_.size() > std::numeric_limits<std::int32_t>::max()) throw Interrupted(Limit::memory);
    const auto begin = static_cast<std::uint32_t>(early_.size());
    for (std::size_t slot = 0; slot < timeline_.slots(); ++slot) {
      if (placed(slot)) early_.push_back(occupant_[slot]);
    }
    std::sort(early_.begin() + begin, early_.end());
    found_.push_back(
        {frame.ready, state(), deadline, begin, static_cast<std::uint32_t>(early_.size())});
  }
  if (!frame.forced && extent_.exhaustive) {
    keys_.push_back(frame.live ? 1 : 0);
    memo_.insert(deadline, key() - 1, [](const Word* /*verdict*/) { return false; });
    keys_.pop_back();
  }
  leave(frame.live);
}

void LiveSearch::leave(bool live) {
  Deadline deadline = passed();
  path_.pop_back();
  keys_.resize(keys_.size() - key_words_);
  if (path_.empty()) return;
  path_.back().live |= live;
  while (deadline-- > passed()) occupant_[timeline_[deadline].slot] = deadline;
}

std::size_t LiveSearch::bytes() const {
  const auto held = [](const auto& items) { return items.capacity() * sizeof items[0]; };
  // Each of the vectors may be about to double.
  const std::size_t growing =
      held(keys_) + held(path_) + held(moves_) + held(found_) + held(early_);
  return timeline_.bytes() + held(intervals_) + memo_.bytes() + 2 * growing;
}

}  // namespace plumbline
