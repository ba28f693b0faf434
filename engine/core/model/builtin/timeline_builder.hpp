#pragma once

// The link between a built-in model and its monitors, which know nothing of histories or values.

#include <array>
#include <functional>

#include <plumbline/detail/watch.hpp>

#include "monitors/monitors.hpp"

namespace plumbline::builtin {

using monitors::Act;

/// Turns calls into the plain intervals and dense values that a monitor takes.
class TimelineBuilder {
 public:
  TimelineBuilder(const History& history, std::size_t calls, Watch& watch);

  /// Puts a value of the initial state, after those so far. These come before all other calls.
  void begin_with(ValueId value = absent);
  void add(Entry entry, Act act, ValueId value = absent) {
    dense_.calls.push_back({0, entry.role == Role::open ? open : 0, value, entry.call, act,
                            entry.role != Role::mandatory});
    if (puts_ < first_puts_.size() && act == Act::put && value != absent) note_put(value);
  }
  /// Adds a step of a call that follows all other calls. These come last.
  void end_with(CallId call, Act act, ValueId value = absent);

  /// Whether the calls are too many for the memory that is left.
  [[nodiscard]] bool too_large() const { return too_large_; }
  /// A quick way to give up: one of the first few values was put twice.
  [[nodiscard]] bool repeats() const { return repeats_; }

  /// Renumbers values densely. With `integers`, they are integers and keep their order.
  void number_values(const std::function<std::int64_t(ValueId)>& integers = nullptr);
  /// For values that are dense already.
  void bound_values(std::uint32_t bound) { dense_.values = bound; }

  monitors::Answer decide(const std::function<monitors::Monitor>& monitor, bool witness);

 private:
  static constexpr monitors::Moment open = monitors::nobody;

  void note_put(ValueId value);
  void number_moments();

  const History* history_;
  Watch* watch_;
  MemoryCharge charge_;
  monitors::DenseHistory dense_;
  std::uint32_t beginning_ = 0;
  std::uint32_t ending_ = 0;
  std::array<ValueId, 32> first_puts_;
  std::size_t puts_ = 0;
  bool repeats_ = false;
  bool too_large_ = false;
};

}  // namespace plumbline::builtin
