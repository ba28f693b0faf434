#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

#include "search/decide.hpp"

namespace plumbline::ess {

/// Whether a state puts a subject among the rows of a view.
enum class Sight : std::uint8_t {
  hidden,
  shown,
  either,  ///< both can certainly happen, as when a binding may or may not have fired yet
  unsure,  ///< the model cannot tell
};

/// A view that a history may read.
struct ReadableView {
  std::string name;
  bool read_your_writes = false;
  /// Why its reads cannot be judged, such as `the view has parameters`; empty if they can.
  std::string unjudgeable;
  /// Whether it shows a row that no call names and no partition can have made.
  Sight strangers = Sight::hidden;
};

/// What one read says of one subject.
struct Sighting {
  CallId read;
  std::size_t view;
  ValueId subject;
  bool shown;
};

/// What judging reads needs to know beyond the bound model.
struct ViewRules {
  std::vector<ReadableView> views;
  /// For a position in `views` and a state of one of the model's machines. Those are loaded as
  /// Fidelity::merged, which must keep apart the states that differ in this. The row
  /// that a lost creation made counts as `subject`. Called often, and from many threads.
  std::function<Sight(Machine&, StateId, std::size_t view, ValueId subject)> sight;
  /// If set: the key of the partition that may make a row of a view although no call names it.
  std::function<std::optional<ValueId>(std::size_t view, ValueId row)> maker;
  /// If set: looks for one order of some calls in which all the sightings are true at some time
  /// within their reads. That is more than a read must satisfy, so only a pass means anything.
  std::function<Decision(std::span<const Entry>, std::span<const Sighting>, const Options&, Watch&)>
      confirm;
  /// The unanswered creations that name no subject, ascending, whichever partition holds them. Each
  /// may be loaded with the calls of any one subject, or alone.
  std::vector<CallId> lost_creations;
  /// A reader's own writes are its answered calls in the subject's partition. Unless a command
  /// crosses rows, only those that name the subject or nothing count.
  bool crosses_rows = false;
  /// Whether some call means the empty text as its subject's identity.
  bool empty_is_subject = false;
  std::uint64_t settle = 4;
  /// Each call's subject, if that is not always its key: `absent` if it names nothing, and
  /// `left_out` if it is not even a write of its client's to the subjects of its partition.
  std::vector<ValueId> subjects;

  [[nodiscard]] ValueId subject_of(const History& history, CallId call) const {
    return subjects.empty() ? history.key[call] : subjects[call];
  }
};

/// Judges the history's view reads, which are the calls named after one of `rules.views`, once
/// `result` holds the verdict on its commands. All calls with one non-empty key must lie in one of
/// `partitions`, and no read in any.
///
/// It always lists the reads that cannot be judged. After a pass it judges the others with what is
/// left of `options.budget`, and may turn the result into an unknown, or a violation that is
/// complete with its explanation.
void judge_reads(const BoundModel& model, const Partitions& partitions, const ViewRules& rules,
                 const Options& options, Watch& watch, Result& result);

}  // namespace plumbline::ess
