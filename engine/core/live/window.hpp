#pragma once

// The calls that a live check still has, and the selections of them that it checks.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <plumbline/checker.hpp>

#include "live/feed.hpp"
#include "live/past.hpp"

namespace plumbline::live {

/// Why a call is still in the window.
enum class Standing : std::uint8_t {
  active,    ///< It is checked.
  resting,   ///< It is among the last calls of a subject, and is checked once that has new ones.
  retiring,  ///< It was resting, and is checked a last time, to be dropped.
  shelved,   ///< It is unanswered, and has not been needed for long. It is tried before giving up.
  used,      ///< It took effect in the carried state, but in another order it may do so later.
  trusted,   ///< It is used, although it is still in flight.
  lost,      ///< Its subject is lost, so it can only be part of a violation.
  dropped,   ///< It is about to go.
};

inline bool in_flight(const History& calls, CallId call) { return calls.returned[call] == never; }
/// Whether the call is an update that was invoked with nil.
bool is_bare(const History& calls, CallId call);

/// Some calls of the window as a History of their own, which has the window's pool while it lives.
class View {
 public:
  /// `chosen` is ascending.
  View(History& window, std::vector<CallId> chosen);
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View() { window_.values = std::move(calls.values); }

  History calls;
  std::vector<CallId> origin;  ///< the id of each call in the window
  Column<ValueId> subject_of;

 private:
  History& window_;
};

/// A view with the model joined to it.
struct Bound {
  std::unique_ptr<View> view;
  std::unique_ptr<BoundModel> model;
};

class Window {
 public:
  /// The arguments must outlive it. Throws Refusal (`model.live`) if the model cannot be followed.
  Window(Feed& feed, const Checker& checker, Watch& watch);

  /// Takes in the calls that have been appended, as active.
  void extend();
  [[nodiscard]] std::size_t size() const { return standing.size(); }
  /// The counts of all calls, dropped ones included.
  [[nodiscard]] CallCounts counts() const;
  /// The model, joined to no calls.
  [[nodiscard]] const BoundModel& sample() const { return *sample_; }
  [[nodiscard]] const Resumable& traits() const { return dynamic_cast<const Resumable&>(*sample_); }
  /// From now on, the calls in flight are unanswered for good.
  void close() { closed_ = true; }

  /// The calls that are to be checked from the carried states.
  [[nodiscard]] std::vector<CallId> awake() const;
  /// Only one view may live at a time. Calls that were invoked before `open_before` are unanswered
  /// in it, but keep their outputs and instants. It also fills in `subject` for the calls.
  Bound bind(std::vector<CallId> chosen, Instant open_before = std::numeric_limits<Instant>::min());
  /// The same, with no model.
  std::unique_ptr<View> view(std::vector<CallId> chosen);

  [[nodiscard]] bool has_shelved(ValueId of_subject) const;
  /// Makes shelved calls active again. `left_out` stands for every subject.
  void unshelve(ValueId of_subject);
  /// Lets the subjects retire that have rested the longest, if more than `most` calls are resting.
  void retire_beyond(std::size_t most);
  /// Removes the dropped calls, and now and then the values that only they had.
  void drop(Past& past, const std::function<void(const History&, CallId)>& on_drop);

  /// Which calls in flight keep the later calls of their subjects out of a view, because the model
  /// refuses them as they stand. Those whose completion may change their argument always do.
  enum class Waiting : std::uint8_t { for_none, for_bare, for_all } waiting = Waiting::for_none;
  [[nodiscard]] bool must_wait_for(CallId call) const;
  /// In a probe, an unanswered update with no argument may have written nil, since a later call may
  /// yet show that the harness does.
  bool probing = false;
  /// Whether the latest view took an acknowledgement for an argument, which one later invocation
  /// with an argument would undo.
  bool provisional = false;
  /// Whether later calls have shown that some of the dropped ones had other arguments.
  [[nodiscard]] bool reads_dropped_calls_otherwise() const;

  History& calls;
  std::vector<Standing> standing;
  Column<ValueId> subject;  ///< of each call that has been bound

 private:
  void collect_values(Past& past);

  Feed& feed_;
  const Checker& checker_;
  Watch& watch_;
  SubjectNames subject_names_;
  History no_calls_;
  std::unique_ptr<BoundModel> sample_;
  LateHabits habits_ = feed_.first_habits();
  LateHabits habits_of_dropped_{};
  CallCounts dropped_;
  std::size_t live_value_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace plumbline::live
