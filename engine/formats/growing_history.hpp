#pragma once

// The History that a reader fills while the pieces of a file arrive.

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>

#include <plumbline/detail/watch.hpp>
#include <plumbline/history.hpp>

#include "interning/pool_copier.hpp"

namespace plumbline {

/// Where the columns of a History lie. Those that it lacks are null.
struct CallColumns {
  ValueId* client;
  ValueId* operation;
  ValueId* key;
  ValueId* input;
  ValueId* output;
  Instant* invoked;
  Instant* returned;
  Status* status;
  std::uint32_t* invoked_line;
  std::uint32_t* returned_line;
  Uuid* operation_ids;
};

/// A History that is being filled from pieces, each with a ValuePool of its own.
class GrowingHistory {
 public:
  /// `sparing` is for a reader that leaves calls out: a piece's values are then copied only as
  /// they are asked for.
  GrowingHistory(Watch& watch, bool sparing)
      : sparing_(sparing), charge_(watch.memory()), watch_(watch) {}

  History history;

  /// Makes own() translate the ids of `values`, which must stay until the next piece.
  void begin_piece(const ValuePool& values);
  ValueId own(ValueId id) { return (*copier_)(id); }
  /// Ends a piece that was not read sparingly, and so has had all its values copied.
  std::optional<PoolCopier> end_piece() { return std::exchange(copier_, {}); }

  /// Calls `write` with the columns, for rows that no other thread touches. It is safe from many
  /// threads, beside any other member.
  template <class Write>
  void fill(const Write& write) {
    const std::shared_lock in_place(moving_);
    write(columns());
  }
  /// They stay in place until the next resize().
  CallColumns columns();

  /// Sets the length of the columns, with their new rows unset. `scale` is as in PieceStart.
  /// Throws Refusal past `max_calls`, and Interrupted past the memory limit.
  void resize(std::size_t calls, double scale = 0);
  /// What the reader holds besides the history, to be charged with it.
  void set_other_bytes(std::size_t bytes);

 private:
  bool sparing_;
  std::optional<PoolCopier> copier_;
  std::size_t other_bytes_ = 0;
  MemoryCharge charge_;
  Watch& watch_;
  std::shared_mutex moving_;  ///< is held alone while columns move
};

/// Throws Refusal if a file has more than `max_calls`.
void require_call_count(std::size_t calls);

}  // namespace plumbline
