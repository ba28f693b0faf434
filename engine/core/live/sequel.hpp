#pragma once

// A model joined to the calls that follow the dropped ones, with the means to drop more.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <plumbline/detail/bound_model.hpp>

#include "live/past.hpp"
#include "live/tuning.hpp"

namespace plumbline::live {

class Sequel {
 public:
  Sequel() = default;
  Sequel(const Sequel&) = delete;
  Sequel& operator=(const Sequel&) = delete;
  virtual ~Sequel() = default;

  /// Its subjects start in their carried states.
  [[nodiscard]] virtual const BoundModel& model() const = 0;

  /// Carries a subject's state past the first `length` calls of a legal order of its calls. Returns
  /// false, and changes nothing, if that cannot be done or would save no memory.
  virtual bool settle(ValueId subject, std::span<const CallId> order, std::size_t length) = 0;
  /// Forgets what some calls of a subject may have written, although no order of them is known.
  /// Returns false if that is all of its state. Otherwise the calls are not to be checked again.
  virtual bool abandon(ValueId subject, std::span<const CallId> calls) = 0;
  /// Those of a subject's unanswered calls, in ascending order, that change no state.
  virtual std::vector<CallId> idle_among(std::span<const CallId> calls) = 0;
};

/// All that a Sequel works with, which must outlive it.
struct Setting {
  const Starts& starts;
  Past& past;
  const Sizes& sizes;
  Watch& watch;
};

/// `resumed` has had Resumable::resume().
std::unique_ptr<Sequel> whole_state_sequel(std::unique_ptr<BoundModel> resumed, Setting setting);
std::unique_ptr<Sequel> cell_sequel(std::unique_ptr<BoundModel> resumed, Setting setting);

enum class Way : std::uint8_t { taken, barred, none_left };

/// An order says which calls took effect, and not which of its outcomes each had. This finds out,
/// depth first. `take(i, way)` tries one outcome of the call at position i, and `undo(i)` takes it
/// back. Returns false if it gives up.
template <class Take, class Undo>
bool retrace(std::size_t length, Take take, Undo undo) {
  std::vector<std::uint32_t> ways(length + 1);
  std::uint64_t steps_left = replay_steps_a_call * (length + calls_around_cut);
  for (std::size_t i = 0; i < length; --steps_left) {
    const Way way = take(i, ways[i]++);
    if (steps_left == 0 || (way == Way::none_left && i == 0)) return false;
    if (way == Way::taken) ways[++i] = 0;
    if (way == Way::none_left) undo(--i);
  }
  return true;
}

}  // namespace plumbline::live
