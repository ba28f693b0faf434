#pragma once

// An index of the view reads of a history, by which one row can be judged without looking at the
// reads that have nothing to say of it.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "check/views/views.hpp"

namespace plumbline::ess {

/// A view read that answered with rows.
struct Read {
  Instant invoked;
  Instant returned;
  CallId call;
  ValueId client;
  QueryId query;
  bool settled;  ///< its view is eventual and must have converged
  std::span<const ValueId> rows;
};

/// Reads in an order in which those that must list a row lie together.
struct ReadSeries {
  std::vector<ReadId> reads;
  /// For each position, the first in the file of the reads from there on.
  std::vector<ReadId> least_from;
};

/// The reads of one query, or of all the members of a family.
struct QueryReads {
  std::vector<QueryId> members;  ///< of a family: those that have reads
  ReadSeries by_invocation;
  ReadSeries by_client;  ///< and then by invocation
  ReadSeries settled;
};

class Reads {
 public:
  /// Adds the reads that cannot be judged in full to `unjudged`.
  Reads(const History& history, const ViewRules& rules, std::vector<UnjudgedRead>& unjudged);

  /// Builds the indexes, and adds the eventual reads that are not settled to `unjudged`. The meter
  /// is left holding their memory.
  void prepare(std::vector<UnjudgedRead>& unjudged, Meter& meter);

  /// The reads that list a row, ascending.
  [[nodiscard]] std::span<const ReadId> listing(ValueId row) const {
    return {listings_.data() + listing_starts_[row], listings_.data() + listing_starts_[row + 1]};
  }

  /// The reads of a settled read's client and view that gave the view its time to converge.
  [[nodiscard]] std::span<const ReadId> settling(ReadId settled) const;

  struct Duplicate {
    ReadId read;
    ValueId row;
  };

  std::vector<Read> all;
  std::vector<QueryReads> queries;
  std::optional<Duplicate> duplicate;  ///< the first row that a read lists twice

 private:
  void order_reads(std::vector<UnjudgedRead>& unjudged);
  void settle(std::vector<UnjudgedRead>& unjudged);
  void index_rows(Meter& meter);
  [[nodiscard]] UnjudgedRead unjudged_read(CallId call, QueryId query, std::string reason) const;

  const History& history_;
  const ViewRules& rules_;
  std::vector<ReadId> eventual_;  ///< by view, client and invocation
  std::vector<std::size_t> listing_starts_;
  Column<ReadId> listings_;
};

inline std::string consistency_of(const Query& query) {
  return query.read_your_writes ? "read_your_writes" : "eventual";
}

}  // namespace plumbline::ess
