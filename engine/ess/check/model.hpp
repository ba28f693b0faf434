#pragma once

// An ESS specification as a model for the search.

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/ess.hpp>

#include "check/kinds.hpp"
#include "partition/grouping.hpp"
#include "partition/window.hpp"
#include "symbolic/transition.hpp"

namespace plumbline::ess {

inline std::string_view last_segment(std::string_view name) {
  return name.substr(name.find_last_of("./") + 1);
}

/// What is worked out once about a history, for all the models of it.
struct Analysis {
  /// Throws Refusal if the history has a call that cannot be executed.
  Analysis(Specification given, const History& history, bool starts_open);

  Specification specification;
  bool open_start;
  Calls calls;
  Relevance read;   ///< what bears on the answers
  Relevance shown;  ///< that, and what an explanation can show besides
  KindReader kind_reader;
  Grouping grouping;  ///< before the unnamed writers are placed
};

/// A specification joined to a history. It never changes once it is made.
class Model final : public BoundModel {
 public:
  /// If `causes` is given, the machines add to it why their steps were only possible.
  Model(std::shared_ptr<const Analysis> analysis, Approximation approximation, Grouping grouping,
        std::atomic<Imprecisions>* causes = nullptr);
  /// Makes the approximation `few_rows`, with one partition. `until` is as in calls_around().
  Model(const std::shared_ptr<const Analysis>& analysis, std::vector<TrackedRow> rows,
        std::optional<Instant> until = {});

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::string initial() const override;
  [[nodiscard]] Partitions partitions() const override;
  [[nodiscard]] std::string subject(ValueId key) const override;
  [[nodiscard]] std::unique_ptr<Machine> machine() const override;
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override;
  [[nodiscard]] std::string mistake(CallId failing,
                                    std::span<const CallId> partition) const override;

  [[nodiscard]] const System& system() const { return calls_.system(); }
  [[nodiscard]] bool open_start() const { return analysis_->open_start; }
  [[nodiscard]] Approximation approximation() const { return approximation_; }
  [[nodiscard]] bool is_isolated() const { return approximation_ >= Approximation::isolated; }
  [[nodiscard]] const std::vector<TrackedRow>& tracked() const { return tracked_; }
  [[nodiscard]] const std::vector<Interference>& interferences() const { return interferences_; }
  [[nodiscard]] const Calls& calls() const { return calls_; }
  [[nodiscard]] const KindReader& kind_reader() const { return analysis_->kind_reader; }
  [[nodiscard]] const Grouping& grouping() const { return grouping_; }
  [[nodiscard]] const Relevance& relevance(Fidelity fidelity) const {
    return fidelity == Fidelity::exact ? analysis_->shown : analysis_->read;
  }

  /// Whether calls without optional keys may differ from others of their shape.
  [[nodiscard]] bool reads_every_call() const {
    return kind_reader().has_unlinked_replays() || grouping_.has_vouched() ||
           !calls_.requests().empty();
  }
  /// What is known of a kind without stepping it.
  [[nodiscard]] Kind facts_of(const CallKind& kind, Fidelity fidelity, bool joint) const;
  /// Suggests the open start if the calls need more rows than they can have made; else it is empty.
  /// It speaks of the subject of `near` if that is such a row. Takes time linear in the calls.
  [[nodiscard]] std::string missing_creation(CallId near) const;
  void note(Imprecisions causes) const {
    if (causes_ != nullptr) causes_->fetch_or(causes, std::memory_order_relaxed);
  }

 private:
  [[nodiscard]] std::string undeclared_answer(CallId call) const;

  std::shared_ptr<const Analysis> analysis_;
  const Calls& calls_;
  Approximation approximation_;
  Grouping grouping_;
  std::atomic<Imprecisions>* causes_;
  bool concrete_;  ///< no state that merges holds an unknown
  std::vector<Interference> interferences_;
  std::vector<TrackedRow> tracked_;
};

}  // namespace plumbline::ess
