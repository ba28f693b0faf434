#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "check/views/views.hpp"

namespace plumbline::ess {

/// A position in Reads::all, which is in the order of the file.
using ReadId = std::uint32_t;

/// A view read that can be judged.
struct Read {
  Instant invoked;
  Instant returned;
  CallId call;
  ValueId client;
  ValueId rows;
  std::uint32_t view;
  bool settled;  ///< its view is eventual and must have converged
};

/// Reads in an order in which those that must list a subject lie together.
struct ReadSeries {
  std::vector<ReadId> reads;
  /// For each position, the first in the file of the reads from there on.
  std::vector<ReadId> least_from;
};

/// The reads of one view.
struct ViewReads {
  ReadSeries by_invocation;
  ReadSeries by_client;  ///< and then by invocation
  ReadSeries settled;
};

/// The view reads of a history, indexed so that each subject can be judged alone.
class Reads {
 public:
  /// Lists the reads that cannot be judged in `unjudged`.
  Reads(const History& history, const ViewRules& rules, std::vector<UnjudgedRead>& unjudged);

  /// Builds the indexes and settles reads. Adds those that are not settled to `unjudged`, and
  /// returns how many are left.
  std::size_t prepare(std::vector<UnjudgedRead>& unjudged);

  /// The reads that list a subject, ascending.
  [[nodiscard]] std::span<const ReadId> listing(ValueId subject) const {
    return {listings_.data() + listing_starts_[subject],
            listings_.data() + listing_starts_[subject + 1]};
  }
  [[nodiscard]] std::size_t bytes() const;

  struct Repeat {
    ReadId read;
    ValueId subject;
  };

  std::vector<Read> all;
  std::vector<ViewReads> views;  ///< by position in ViewRules::views
  std::optional<Repeat> repeat;  ///< the first row that a read lists twice

 private:
  void order_reads();
  void settle(std::vector<UnjudgedRead>& unjudged);
  void index_rows();
  [[nodiscard]] UnjudgedRead unjudged_read(CallId call, std::size_t view, std::string reason) const;

  const History& history_;
  const ViewRules& rules_;
  /// When the last command returned; `never` if one did not.
  Instant writes_stop_ = std::numeric_limits<Instant>::min();
  std::vector<std::size_t> listing_starts_;
  Column<ReadId> listings_;
};

std::string consistency_of(const ReadableView& view);

}  // namespace plumbline::ess
