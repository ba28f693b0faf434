#pragma once

// The state of one subject of a model on cells, in a form that outlives a history.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "cells/path.hpp"
#include "live/past.hpp"

namespace plumbline::live {

using cells::Datum;

struct CarriedCell {
  cells::Range value;           ///< for a list, its length
  std::vector<Datum> elements;  ///< the last ones of a list
  Name name;
  std::uint64_t used = 0;  ///< the latest CarriedCells::age() at which a dropped call touched it
  /// How far from a list's end calls have read since the last drop. See CarriedCells::note_read().
  mutable Datum lookback = 0;
};

struct CarriedFamily {
  std::string name;
  bool lists;
  cells::Coding keys;
  cells::Coding values;
  boost::unordered_flat_map<Datum, CarriedCell> cells;
  bool complete = true;  ///< no cell of it has been forgotten
};

/// Holds every cell that a dropped call may have written, unless that has been *forgotten*. Const
/// members are safe from many threads.
class CarriedCells {
 public:
  /// Null if nothing of the family has been carried.
  [[nodiscard]] const CarriedFamily* find(const cells::Declaration& family) const;
  CarriedFamily& open(const cells::Declaration& family);
  [[nodiscard]] const std::vector<CarriedFamily>& families() const { return families_; }

  /// Turns a key or a value of a tracer into the number that stands for it here, and back.
  Datum from(cells::Tracer& tracer, cells::Coding coding, Datum datum) const;
  Datum to(cells::Tracer& tracer, cells::Coding coding, Datum datum) const;
  void note_read(const CarriedCell& list, Datum position) const;

  /// Counts the times that calls were dropped.
  [[nodiscard]] std::uint64_t age() const { return age_; }
  /// Ends one such time. Beyond `bytes`, it forgets the cells that have been out of use the
  /// longest, and the beginnings of lists that are only read near their ends. Returns the bytes
  /// left.
  std::size_t grow_older(std::size_t bytes, NameSet& forgotten);
  void move_values(PoolCopier& copier);

  /// A dropped call was traced only for the carried state, so in another order it may have written
  /// any cell.
  mutable std::atomic<bool> wrote_anywhere = false;

 private:
  using Numberings = std::deque<std::pair<const void*, std::unique_ptr<cells::Numbering>>>;
  static std::unique_ptr<cells::Numbering>& slot(Numberings& numberings, const void* tag);
  template <class Renumber>
  void renumber(Renumber renumbered);
  std::size_t collect_numberings();

  std::vector<CarriedFamily> families_;
  std::uint64_t age_ = 0;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Numberings> numberings_;  ///< null until a value needs one
  std::size_t live_numbering_bytes_ = 0;
};

/// Null if there is no past, or the state is of another kind.
inline CarriedCells* carried_cells(const SubjectPast* past) {
  const auto* held =
      past != nullptr ? std::any_cast<std::shared_ptr<CarriedCells>>(&past->state) : nullptr;
  return held != nullptr ? held->get() : nullptr;
}

/// The name of the cell that a tracer knows by this key. Pooled keys are those of `pool`.
Name name_of_cell(const SubjectPast& subject, const cells::Declaration& family, Datum key,
                  cells::Tracer& tracer, const ValuePool& pool);

}  // namespace plumbline::live
