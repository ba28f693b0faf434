#pragma once

// Which calls of a long subject belong to each stretch, and to each window.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "search/stretches.hpp"

namespace plumbline {

/// Boundary k is where stretch k begins, among the calls in the order of their invocations. They
/// depend on the calls and the length of a stretch alone. Safe from many threads.
class Boundaries {
 public:
  /// The history and the entries must outlive it. There must be `length` entries at least.
  Boundaries(const History& history, std::span<const Entry> entries, std::size_t length,
             std::size_t margin);

  /// If some entry is optional, the subject is not to be cut.
  [[nodiscard]] bool usable() const { return usable_; }
  [[nodiscard]] std::size_t stretches() const { return stretches_; }
  [[nodiscard]] Instant instant(std::size_t boundary) const { return invoked(position(boundary)); }
  /// A call of the subject, in its role there.
  [[nodiscard]] Entry entry(CallId call) const {
    const bool open = !forgotten_.empty() && std::ranges::binary_search(forgotten_, call);
    return open ? Entry{call, Role::open} : entry_of(history_, call);
  }

  /// The calls in flight at an inner boundary, with a margin on each side. It is for guessing, and
  /// may lack old calls that are still in flight.
  [[nodiscard]] Excerpt window_at(std::size_t boundary) const;
  /// The seam that a cut witness of that window gives.
  [[nodiscard]] Seam seam_of(std::size_t boundary, const Excerpt& window, Attempt witness) const;
  /// The calls between two seams, which are null at the ends of the subject, and some `more`.
  [[nodiscard]] std::vector<Entry> between(std::size_t first, const Seam* from, std::size_t end,
                                           const Seam* to, std::span<const Entry> more) const;
  /// The stretches from `first` up to `end` and a margin, with every call that may take effect
  /// among them. So any linearization of the subject has a part that is one of this window.
  [[nodiscard]] Excerpt window_over(std::size_t first, std::size_t end) const;

  [[nodiscard]] std::size_t bytes() const { return sorted_.capacity() * sizeof(Entry); }

 private:
  [[nodiscard]] std::size_t position(std::size_t boundary) const {
    return boundary * calls_.size() / stretches_;
  }
  [[nodiscard]] Instant invoked(std::size_t at) const {
    return at < calls_.size() ? history_.invoked[calls_[at].call] : never;
  }
  [[nodiscard]] std::pair<std::size_t, std::size_t> in_flight_at(std::size_t boundary) const;
  void sort_by_invocation();
  void lengthen_for_slow_calls();
  [[nodiscard]] bool precedes(Entry a, Entry b) const;
  [[nodiscard]] Excerpt excerpt(std::size_t oldest, std::size_t oldest_open, std::size_t begin,
                                std::size_t end) const;

  const History& history_;
  std::span<const Entry> calls_;   ///< by invocation
  Column<Entry> sorted_;           ///< holds them, if the entries were in another order
  std::vector<CallId> forgotten_;  ///< the answered calls that are open, ascending
  std::size_t stretches_;
  std::size_t margin_;
  bool usable_ = true;
};

/// What it means that some order has come as far as the return of `deadline`, or with `no_call`
/// past all the entries.
Reach reach_among(const History& history, std::span<const Entry> entries, CallId deadline);

}  // namespace plumbline
