#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "check/views/reads.hpp"
#include "search/live.hpp"

namespace plumbline::ess {

enum class Anomaly : std::uint8_t { duplicate_row, future_read, stale_read, not_converged };

/// A read that is wrong about one subject.
struct Misread {
  ReadId read;
  bool shown;
  Anomaly anomaly;
  bool operator==(const Misread&) const = default;
};

/// Judges reads against the live configurations of one partition, a subject at a time, at a cost
/// that follows the reads that list it or have to. One thread uses it at a time.
class Survey {
 public:
  Survey(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch);

  /// As LiveSearch::run(). With no entries, nothing is ever shown. Costs no steps if the last call
  /// covered as much.
  LiveExtent explore(std::span<const Entry> entries, LiveSearch::Steps steps, std::uint64_t quota);

  /// The first read in the file that no configuration found explains for this subject.
  std::optional<Misread> first_misread(ValueId subject);
  /// The same question about one read.
  std::optional<Misread> misread(ValueId subject, ReadId read);
  /// Adds what the reads say of the subject that no configuration found explains.
  void add_unexplained(ValueId subject, std::vector<Sighting>& sightings);
  /// Whether the last of those answers ignored a state of which the model is unsure.
  [[nodiscard]] bool met_unsure() const { return met_unsure_; }

 private:
  /// When the subject can first be hidden, and first be shown; `never` if it cannot.
  struct Earliest {
    Instant hidden = never;
    Instant shown = never;

    [[nodiscard]] Instant of(bool is_shown) const { return is_shown ? shown : hidden; }
    void lower_to(const Earliest& other);
    /// Instants up to `passed` are all alike to a read that is invoked after it.
    [[nodiscard]] Earliest seen_after(Instant passed) const;
    bool operator==(const Earliest&) const = default;
  };
  /// What holds once a call, and all that its client had answered before, have taken effect.
  struct OwnWrite {
    ValueId client;
    Instant returned;
    Earliest earliest;
  };
  /// A state's sight, if `round` is the current one.
  struct KnownSight {
    std::uint64_t round = 0;
    Sight sight = Sight::hidden;
  };

  void summarise(ValueId subject, std::size_t view);
  Earliest earliest_in(const LiveConfiguration& configuration, ValueId subject, std::size_t view);
  void chain_own_writes(ValueId subject);
  void summarise_own_writes();
  [[nodiscard]] std::optional<Misread> judge(ReadId id, bool shown) const;
  void judge_view(std::span<const ReadId> listing, std::size_t view,
                  std::optional<Misread>& first) const;

  const History& history_;
  const ViewRules& rules_;
  const Reads& reads_;
  Watch& watch_;
  LiveSearch search_;
  std::vector<Entry> entries_;
  LiveSearch::Steps steps_ = LiveSearch::Steps::certain;
  LiveExtent extent_;
  bool met_unsure_ = false;
  std::size_t work_since_poll_ = 0;

  // Of one subject in one view.
  Earliest any_;
  Earliest complete_;
  std::vector<OwnWrite> own_writes_;  ///< by client and return; only those that change something

  std::uint64_t round_ = 0;
  std::vector<KnownSight> sights_;
  /// By deadline: over the configurations that have passed just so many, and over those that hold
  /// its call early with the client's earlier ones.
  std::vector<Earliest> passing_;
  std::vector<Earliest> holding_early_;
  std::vector<Deadline> own_order_;     ///< the calls that count as own writes, by client
  std::vector<Deadline> previous_own_;  ///< by deadline
  std::vector<Deadline> held_;
};

}  // namespace plumbline::ess
