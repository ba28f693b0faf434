#pragma once

// Some harnesses choose an update's argument inside the client. They invoke the update with nil and
// record the argument on its completion.

#include <array>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline {

/// Whether an operation of this name is an update whose argument may come late.
bool may_have_late_argument(std::string_view operation);

/// Whether a value only says that an update is done, as nil, true and `ok` do.
bool is_acknowledgement(const ValuePool& values, ValueId id);

/// Moves late arguments from the outputs of updates to their inputs, and notes that it did.
///
/// On entry, the output of an unanswered update that was invoked with nil is the value of its info
/// event, or nil if nil is known to be its argument. If it is `absent`, the update gets a Mark for
/// an unknown argument.
void take_late_arguments(History& history);

/// What the calls of one operation have shown so far.
struct LateHabit {
  /// The calls come from a Recorder. Its nil is then an argument like any other, if some calls have
  /// one and none comes late.
  bool recorded = false;
  bool has_arguments = false;  ///< some invocation had one
  bool late = false;           ///< some call took its argument from its completion
  bool nil_is_written = false;
  bool takes_acknowledgements = false;  ///< for arguments, since no invocation had one
  bool has_bare_calls = false;          ///< some invocation had none

  /// Whether calls with no argument are now read otherwise than they were with an earlier habit.
  [[nodiscard]] bool reads_otherwise(const LateHabit& earlier) const {
    return earlier.has_bare_calls &&
           (has_arguments != earlier.has_arguments ||
            (late && !nil_is_written) != (earlier.late && !earlier.nil_is_written));
  }
};
using LateHabits = std::array<LateHabit, 8>;

inline LateHabits habits_of_a_recorder() {
  LateHabits habits;
  habits.fill({.recorded = true});
  return habits;
}

/// The same for a part of a history. `habits` holds what earlier parts showed, and learns from
/// this.
void take_late_arguments(History& history, LateHabits& habits);

}  // namespace plumbline
