#pragma once

// Finds the mistakes in a Jepsen file that would otherwise lose part of what it says: a value under
// another name, a key spelled in two ways, and times that contradict the order of the events.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include <plumbline/history.hpp>

#include "jepsen_events.hpp"

namespace plumbline {

/// Notices when clients' events have no `value` field.
class ValueFields {
 public:
  /// Takes an invocation or an ok completion.
  void see(const Event& event, const ValuePool& values, std::uint32_t line) {
    Side& side = sides_[event.type == EventType::ok ? 1 : 0];
    side.has_value = side.has_value || event.has_value;
    if (!event.has_value && (!side.has_value || event.other_field != absent)) [[unlikely]]
      see_without_value(side, event, values, line);
  }
  /// Whether events that have a value, or no other field, can tell it nothing new.
  [[nodiscard]] bool has_seen_values() const { return sides_[0].has_value && sides_[1].has_value; }
  /// Throws Refusal if the values are missing or seem to have another name.
  void require_values() const;

 private:
  struct Side {
    bool has_value = false;
    std::string other_field;
    std::uint32_t line = 0;  ///< of the event with that field, or else of the first
  };
  void see_without_value(Side& side, const Event& event, const ValuePool& values,
                         std::uint32_t line);

  std::array<Side, 2> sides_;  ///< the invocations and the ok completions
  bool needs_values_ = false;
};

/// Notices a call that precedes another by its times, and follows it in the file.
class TimeAgreement {
 public:
  /// The latest invocation among the calls that have completed so far.
  struct Latest {
    Timestamp invoked;
    std::uint32_t line = 0;
    auto operator<=>(const Latest&) const = default;
  };
  /// What to remember of a call from its invocation to its completion.
  struct Invocation {
    Timestamp time;
    Latest before;
  };

  /// Throws Refusal if the time is there but cannot be read.
  [[nodiscard]] Invocation invoke(Timestamp time, std::uint32_t line) const {
    if (time == unreadable_time) [[unlikely]]
      refuse_unreadable(line);
    return {time, latest_};
  }
  /// Takes the completion of the call that was invoked on `line`. Throws Refusal.
  void complete(const Invocation& call, std::uint32_t line, Timestamp time) {
    if (!time.known()) return;
    if (time < call.before.invoked) [[unlikely]]
      refuse(line, call.before.line);
    note({call.time, line});
  }
  /// Takes a call that has completed, and is known to agree with those before it.
  void note(const Latest& call) { latest_ = std::max(latest_, call); }

 private:
  [[noreturn]] static void refuse(std::uint32_t line, std::uint32_t earlier_line);

  [[noreturn]] static void refuse_unreadable(std::uint32_t line);

  Latest latest_;
};

/// Throws Refusal if one key is spelled both as an integer and as text or a decimal.
void require_one_spelling_of_keys(const History& history);

}  // namespace plumbline
