#pragma once

// Stands between a model's step and the tracer, so that cells start where dropped calls left them.
// The rest of engine/core/cells knows nothing of that. To it, a carried list starts empty: lengths
// and positions are shifted here, and what a call saw of the earlier elements is compared here.

#include <cstdint>
#include <functional>
#include <span>

#include <boost/container/small_vector.hpp>

#include "live/carried_cells.hpp"

namespace plumbline::live {

/// What is assumed of the cells that dropped calls may have written.
enum class Assuming : std::uint8_t {
  carried_state,  ///< They are as the chosen order left them. This can prove a pass.
  nothing,        ///< They hold anything. This can prove a violation.
  nothing_at_all  ///< So do all other cells.
};

/// One run of one call's step.
class CarryingTracer final : public cells::Tracer {
 public:
  struct Run {
    const SubjectPast& subject;
    const CarriedCells& carried;
    const NameSet& forgotten;
    const ValuePool& pool;
    Assuming assuming;
    /// The call may have taken effect among the dropped ones, so what it writes counts as theirs.
    bool early;
    /// Is asked before a family's keys are listed, and says whether the carried ones are still to
    /// be named.
    std::function<bool(const CarriedFamily&)> needs_keys;
    /// Is called if the step uses something that has been forgotten.
    std::function<void()> miss;
  };

  CarryingTracer(cells::Tracer& real, const Run& run) : real_(real), run_(run) {}

  cells::CellId cell(const cells::Declaration& family, Datum key) override;
  std::span<const Datum> keys(const cells::Declaration& family,
                              const std::function<bool(Datum, Datum)>& less) override;
  cells::Term read(cells::CellId cell) override;
  void write(cells::CellId cell, cells::Term value) override;
  void append(cells::CellId list, Datum element) override;
  void expect(cells::Term term, Datum value) override;
  void expect_elements(cells::CellId list, Datum position,
                       std::span<const Datum> elements) override;
  bool equals(cells::Term term, Datum value) override;
  bool at_most(cells::Term term, Datum bound) override;
  std::size_t choose(std::size_t choices) override;

  void start_within(cells::CellId cell, Datum least, Datum greatest) override {
    real_.start_within(cell, least, greatest);
  }
  Datum value(cells::Term term) override { return real_.value(term); }
  cells::Term plus(cells::Term term, Datum amount) override { return real_.plus(term, amount); }
  std::unique_ptr<cells::Numbering>& numbering(const void* tag) override {
    return real_.numbering(tag);
  }
  [[nodiscard]] Value pooled(cells::Pooled value) const override { return real_.pooled(value); }

 private:
  /// A list that has been carried, or with no `list` forgotten.
  struct Special {
    cells::CellId cell;
    const CarriedCell* list;
    cells::Coding coding;
  };

  [[nodiscard]] const Special* special(cells::CellId cell) const;
  /// Nothing is asked of a forgotten list, and nothing is done to it.
  [[nodiscard]] bool is_hidden(cells::CellId cell) const;
  void start_unknown(cells::CellId cell, bool is_list);
  void note_branch(bool branched);

  cells::Tracer& real_;
  const Run& run_;
  boost::container::small_vector<Special, 8> specials_;
  bool branched_ = false;
};

}  // namespace plumbline::live
