#pragma once

// What a live check needs of the reader or the recorder that gives it calls.

#include <algorithm>
#include <vector>

#include <plumbline/history.hpp>

#include "history/late_arguments.hpp"
#include "interning/pool_copier.hpp"

namespace plumbline::live {

/// Where calls come from. It appends invocations to calls(), and fills in their completions. A call
/// in flight is unanswered, and returns `never`.
class Feed {
 public:
  Feed() = default;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  virtual History& calls() = 0;
  /// Only the calls that had these ascending ids are left. They include all that are in flight.
  virtual void keep(const std::vector<CallId>& kept) = 0;
  /// calls() is about to get another pool, so any other ValueId must be moved there.
  virtual void move_values(PoolCopier& /*copier*/) {}
  /// These throw Refusal if what has come so far cannot be taken to mean what it says. The second
  /// is asked only before a result is used, since further events may mend what it refuses.
  virtual void screen_keys() const {}
  virtual void screen_values() const {}
  [[nodiscard]] virtual LateHabits first_habits() const { return {}; }
  /// Adds what a report says about how the calls were read.
  virtual void annotate(History& /*some_calls*/) const {}
};

/// The id that a call has once only `kept` are left.
inline CallId id_among(const std::vector<CallId>& kept, CallId call) {
  return static_cast<CallId>(std::ranges::lower_bound(kept, call) - kept.begin());
}

}  // namespace plumbline::live
