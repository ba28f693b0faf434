#pragma once

// Checks a history as it grows, a window at a time. docs/live-internals.md has the argument.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <plumbline/live.hpp>

#include "live/proof.hpp"
#include "live/sequel.hpp"

namespace plumbline::live {

/// One thread uses it at a time, and the feed does not change meanwhile. Members may throw Refusal,
/// and whatever the model throws. Once ended() holds, neither it nor the feed's calls may be used
/// for more than result() and model().
class Follower {
 public:
  /// The arguments must outlive it.
  Follower(Feed& feed, const Checker& checker, const LiveOptions& options, Watch& watch);

  /// Is told that events have come. If the window is full, it checks it and drops what it can.
  void advance();
  /// Checks the events that have come since the last check, and drops nothing.
  void probe();
  /// Whether probe() has work to do, and has had its rest.
  [[nodiscard]] bool probe_is_due() const;
  /// Gives the verdict on the history as it stands.
  void finish();
  /// Ends with Unknown, unless it has ended.
  void stop(Limit limit);

  [[nodiscard]] bool ended() const { return finding_ != nullptr; }
  [[nodiscard]] const Result& result() const { return finding_->result; }
  /// Null if a limit ended the check.
  [[nodiscard]] const std::shared_ptr<const BoundModel>& model() const { return finding_->model; }
  /// The calls that have come so far, and those of them that have been checked. Any thread may
  /// ask.
  [[nodiscard]] Progress progress() const { return {calls_checked_, calls_, steps_}; }

 private:
  enum class Occasion : std::uint8_t { probe, full, last };
  /// One check of the window from the carried states. The members end in reverse order.
  struct Attempt {
    Bound bound;
    Partitions subjects;
    std::unique_ptr<Starts> starts;
    std::shared_ptr<Sequel> sequel;
    Result result;
  };

  void examine(Occasion occasion);
  void examine_patiently(Occasion occasion);
  void examine_once(Occasion occasion);
  void finish_undropped();
  std::unique_ptr<Attempt> resume();
  void decide(Attempt& attempt, Occasion occasion);
  bool set_lost_aside(const Attempt& attempt);
  std::size_t review_calls_in_flight();
  [[nodiscard]] Suspicion suspect(std::unique_ptr<Attempt> failed) const;
  void pursue(std::unique_ptr<Attempt> failed, bool thoroughly);
  void abandon(Attempt& attempt, ValueId subject, Instant until);
  void examine_lost();
  void drop(std::unique_ptr<Attempt> passed);
  bool seek_proof(const Suspicion& suspicion, Effort effort);
  void announce();
  void doubt(Limit limit, const std::string& reason);
  void conclude(std::unique_ptr<Attempt> attempt);
  void conclude(std::unique_ptr<Finding> finding);
  [[nodiscard]] Setting setting(const Attempt& attempt) {
    return {*attempt.starts, past_, sizes_, watch_};
  }

  Feed& feed_;
  const Checker& checker_;
  const LiveOptions& options_;
  Watch& watch_;
  Sizes sizes_;
  Past past_;
  Window window_;
  Spellings spellings_;
  MemoryCharge charge_;
  Options quiet_;  ///< the user's, with no callback and no limit that the watch keeps

  std::size_t full_at_;
  bool unchecked_ = false;
  unsigned undecided_probes_ = 0;
  std::chrono::steady_clock::time_point next_probe_;
  std::atomic<std::size_t> calls_ = 0;
  std::atomic<std::size_t> calls_checked_ = 0;
  std::atomic<std::uint64_t> steps_ = 0;  ///< of the full windows

  /// Why no pass can be given any more.
  std::optional<std::pair<Limit, std::string>> doubt_;
  bool announced_ = false;
  std::unique_ptr<Finding> finding_;
};

}  // namespace plumbline::live
