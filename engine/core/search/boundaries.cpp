// Cuts windows and stretches out of the calls of a subject.

#include "search/boundaries.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <iterator>
#include <mutex>
#include <utility>

#include <tbb/parallel_sort.h>

#include "search/in_parallel.hpp"
#include "search/tuning.hpp"

namespace plumbline {
namespace {

void sort_by_call(std::vector<Entry>& entries) {
  if (!std::ranges::is_sorted(entries, {}, &Entry::call))
    std::ranges::sort(entries, {}, &Entry::call);
}

}  // namespace

Boundaries::Boundaries(const History& history, std::span<const Entry> entries, std::size_t length,
                       std::size_t margin)
    : history_(history),
      calls_(entries),
      stretches_(entries.size() / length),
      margin_(std::max<std::size_t>(margin, 2)) {
  bool in_order = true;
  std::mutex mutex;
  for_each_block(entries.size(), [&](std::size_t begin, std::size_t end) {
    bool ascends = true;
    const Instant* const invocations = history.invoked.data();
    Instant last = invoked(begin - std::min<std::size_t>(begin, 1));
    for (const auto [call, role] : entries.first(end).subspan(begin)) {
      ascends &= std::exchange(last, invocations[call]) <= invocations[call];
      if (role == Role::mandatory || (role == Role::open && history.status[call] != Status::ok)) {
        continue;
      }
      const std::lock_guard lock(mutex);
      usable_ &= role == Role::open;
      forgotten_.push_back(call);
    }
    const std::lock_guard lock(mutex);
    in_order &= ascends;
  });
  std::ranges::sort(forgotten_);
  if (!usable_) return;
  if (!in_order) sort_by_invocation();
  lengthen_for_slow_calls();
}

// Three boundaries are sampled, and the median counts, so that one pause lengthens nothing.
void Boundaries::lengthen_for_slow_calls() {
  for (; stretches_ >= 2; stretches_ /= 2) {
    std::array<std::size_t, 3> widths{};
    for (std::size_t sample = 0; sample < widths.size(); ++sample) {
      const auto [begin, end] = in_flight_at(1 + sample * (stretches_ - 1) / widths.size());
      widths.at(sample) = end - begin;
    }
    std::ranges::sort(widths);
    if (widths[1] < tuning::calls_of_a_short_window) return;
    if (widths[1] * tuning::windows_a_stretch <= position(1)) return;
  }
}

void Boundaries::sort_by_invocation() {
  sorted_.assign(calls_.begin(), calls_.end());
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::task_group(context).run_and_wait(
        [&] { tbb::parallel_sort(sorted_, [&](Entry a, Entry b) { return precedes(a, b); }); });
  });
  calls_ = sorted_;
}

bool Boundaries::precedes(Entry a, Entry b) const {
  return std::pair(history_.invoked[a.call], a.call) < std::pair(history_.invoked[b.call], b.call);
}

// A call that stays mandatory follows each answered call that is left out before the window, and
// precedes each call that is left out after it.
Excerpt Boundaries::excerpt(std::size_t oldest, std::size_t oldest_open, std::size_t begin,
                            std::size_t end) const {
  Excerpt window{.begins = invoked(begin)};
  const Instant ends = invoked(end);
  const Instant* const returns = history_.returned.data();
  for (std::size_t at = oldest; at < end; ++at) {
    Entry call = calls_[at];
    if (call.role == Role::open) {
      if (at < oldest_open) continue;
    } else if (const Instant returned = returns[call.call]; returned < window.begins) {
      continue;
    } else if (returned >= ends || history_.invoked[call.call] < window.begins) {
      call.role = Role::optional;
    }
    window.entries.push_back(call);
  }
  sort_by_call(window.entries);
  return window;
}

/// The positions that the answered calls in flight at a boundary overlap, within its two stretches.
std::pair<std::size_t, std::size_t> Boundaries::in_flight_at(std::size_t boundary) const {
  const std::size_t before = position(boundary - 1);
  const std::size_t middle = position(boundary);
  const std::size_t after = position(boundary + 1);
  const Instant at_boundary = invoked(middle);
  std::size_t begin = middle;
  Instant last_return = at_boundary;
  for (std::size_t at = middle; at-- > before;) {
    const Instant returned = history_.returned[calls_[at].call];
    if (returned < at_boundary || calls_[at].role == Role::open) continue;
    begin = at;
    last_return = std::max(last_return, returned);
  }
  std::size_t end = middle;
  while (end < after && invoked(end) <= last_return) ++end;
  return {begin, end};
}

// The margins begin where the calls in flight end, so that a window grows with the number of
// clients and with slow calls. It stays within the two stretches.
Excerpt Boundaries::window_at(std::size_t boundary) const {
  const std::size_t before = position(boundary - 1);
  const std::size_t after = position(boundary + 1);
  const auto [begin, end] = in_flight_at(boundary);
  const auto back = [&](std::size_t at) { return at - std::min(at - before, margin_); };
  return excerpt(before, back(back(begin)), back(begin), std::min(after, end + margin_));
}

Excerpt Boundaries::window_over(std::size_t first, std::size_t end) const {
  const std::size_t room = position(1) / tuning::proof_margins_a_stretch + margin_;
  return excerpt(0, 0, position(first) - std::min(position(first), room),
                 std::min(calls_.size(), position(end) + room));
}

// A call that the witness does not use stays where it is, unless it follows one that is carried.
Seam Boundaries::seam_of(std::size_t boundary, const Excerpt& window, Attempt witness) const {
  Seam seam{.begins = window.begins, .state = std::move(witness.state)};
  for (std::size_t at = witness.cut / 2; at < witness.cut; ++at) {
    if (entry(witness.order[at]).role == Role::open) seam.relied_on.push_back(witness.order[at]);
  }
  std::ranges::sort(seam.relied_on);

  const Entry first_later = calls_[position(boundary)];
  std::vector<CallId> later;
  Instant first_return = never;
  for (const CallId call : std::span(witness.order).subspan(witness.cut)) {
    const Entry placed = entry(call);
    if (!precedes(placed, first_later)) continue;
    later.push_back(call);
    if (placed.role != Role::open) first_return = std::min(first_return, history_.returned[call]);
  }
  for (const Entry call : window.entries) {
    const bool early = precedes(call, first_later);
    if (early && history_.invoked[call.call] <= first_return &&
        std::ranges::find(later, call.call) == later.end()) {
      continue;
    }
    seam.ahead.push_back(call);
    if (early) seam.carried.push_back(entry(call.call));
  }
  return seam;
}

// A seam carries only calls of the stretch just before it, so each call is given out once.
std::vector<Entry> Boundaries::between(std::size_t first, const Seam* from, std::size_t end,
                                       const Seam* to, std::span<const Entry> more) const {
  const std::span<const Entry> own = calls_.first(position(end)).subspan(position(first));
  std::vector<Entry> entries(more.begin(), more.end());
  if (from != nullptr) entries.insert(entries.end(), from->carried.begin(), from->carried.end());
  sort_by_call(entries);
  entries.insert(entries.end(), own.begin(), own.end());
  if (!sorted_.empty()) sort_by_call(entries);
  if (to == nullptr || to->carried.empty()) return entries;
  const auto is_carried = [&](Entry call) {
    return std::ranges::binary_search(to->carried, call.call, {}, &Entry::call);
  };
  const auto least = std::ranges::lower_bound(entries, to->carried[0].call, {}, &Entry::call);
  const auto kept = std::remove_if(least, entries.end(), is_carried);
  assert(entries.end() - kept == std::ssize(to->carried));
  entries.erase(kept, entries.end());
  return entries;
}

Reach reach_among(const History& history, std::span<const Entry> entries, CallId deadline) {
  Reach reach{.deadline = deadline};
  const Instant stuck = deadline == no_call ? never : history.returned[deadline];
  for (const Entry entry : entries) {
    const bool invoked = history.invoked[entry.call] <= stuck;
    if (entry.role == Role::open) {
      reach.unanswered += invoked ? 1 : 0;
      continue;
    }
    ++reach.calls;
    if (invoked) ++(history.returned[entry.call] < stuck ? reach.calls_passed : reach.in_flight);
  }
  return reach;
}

}  // namespace plumbline
