#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/ess.hpp>

#include "check/kinds.hpp"
#include "partition/grouping.hpp"
#include "partition/interference.hpp"
#include "symbolic/constraints.hpp"

namespace plumbline::ess {

enum class Extent : std::uint8_t {
  whole,  ///< subjects that can touch each other share a partition
  /// Each subject is by itself, other rows may hold anything, and interferences may come at any
  /// time. Its violations are real ones, and its passes prove nothing.
  isolated,
};

/// An ESS specification joined to a history.
class Model final : public BoundModel {
 public:
  /// Throws Refusal if the history has a call that cannot be executed.
  Model(Specification specification, const History& history, bool open_start, Extent extent);

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::string initial() const override;
  [[nodiscard]] Partitions partitions() const override;
  [[nodiscard]] std::string subject(ValueId key) const override;
  [[nodiscard]] std::unique_ptr<Machine> machine() const override;
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override;
  [[nodiscard]] std::string mistake(CallId failing,
                                    std::span<const CallId> partition) const override;

  [[nodiscard]] const System& system() const { return specification_.system(); }
  [[nodiscard]] bool open_start() const { return open_start_; }
  [[nodiscard]] bool is_isolated() const { return extent_ == Extent::isolated; }

  [[nodiscard]] const std::vector<Interference>& interferences() const { return interferences_; }
  /// Whether a binding that is delivered at least once may fire again. Set before any machine is
  /// made.
  [[nodiscard]] bool redelivers() const { return redelivers_; }
  void allow_redelivery() { redelivers_ = true; }
  [[nodiscard]] const Calls& calls() const { return calls_; }
  [[nodiscard]] const KindReader& kind_reader() const { return kind_reader_; }
  [[nodiscard]] const Grouping& grouping() const { return grouping_; }
  [[nodiscard]] Grouping& grouping() { return grouping_; }
  [[nodiscard]] const Relevance& relevance(Fidelity fidelity) const {
    return fidelity == Fidelity::exact ? shown_ : read_;
  }

  /// Whether calls without optional keys may differ from others of their shape.
  [[nodiscard]] bool reads_every_call() const {
    return kind_reader_.has_unlinked_replays() || grouping_.has_vouched() ||
           !calls_.requests().empty();
  }
  /// What is known of a kind without stepping it.
  [[nodiscard]] Kind facts_of(const CallKind& kind, Fidelity fidelity, bool joint) const;
  /// The same for each of Calls::shapes(), outside a joint partition.
  [[nodiscard]] const std::vector<Kind>& shape_facts(Fidelity fidelity) const {
    return fidelity == Fidelity::exact ? exact_facts_ : merged_facts_;
  }

  /// Why the machines' steps were only possible, since this was last taken.
  void note(Imprecisions doubts) const { doubts_.fetch_or(doubts, std::memory_order_relaxed); }
  Imprecisions take_doubts() const { return doubts_.exchange(0); }

 private:
  [[nodiscard]] std::string undeclared_answer(CallId call) const;
  [[nodiscard]] std::string missing_creation(CallId call, std::span<const CallId> partition) const;

  Specification specification_;
  bool open_start_;
  Extent extent_;
  Calls calls_;
  Relevance read_;
  Relevance shown_;
  KindReader kind_reader_;
  Grouping grouping_;
  bool concrete_;  ///< no state that merges holds an unknown
  std::vector<Interference> interferences_;
  std::vector<Kind> merged_facts_;
  std::vector<Kind> exact_facts_;
  bool redelivers_ = false;

  mutable std::atomic<Imprecisions> doubts_ = 0;
};

}  // namespace plumbline::ess
