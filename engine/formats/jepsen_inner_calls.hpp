#pragma once

// Pairs the usual calls of one piece without looking at any other, so that all cores can.
//
// A call is *inner* if both its events lie in the piece, and JepsenCalls would do nothing with them
// but store the call. All other events are *outer*, and JepsenCalls takes them one by one: the
// first and last of each process, and whatever it has to note or refuse. So this only screens, and
// an event that it is in doubt of costs time and never changes a result.

#include <cstdint>
#include <optional>
#include <vector>

#include <plumbline/formats.hpp>

#include "independence.hpp"
#include "interning/pool_copier.hpp"
#include "timestamp.hpp"

namespace plumbline {

struct EventBatch;

/// Events are given by their positions in the piece, and values by its own ids.
class InnerCalls {
 public:
  struct Call {
    std::uint32_t invocation;
    std::uint32_t completion;
    CallId calls_before;  ///< in the piece, inner or not
    ValueId key;
    ValueId input;
    ValueId output;
  };
  struct Outer {
    std::uint32_t event;
    CallId calls_before;
    /// The last invocation of an inner call that has completed; 0, which is never one, if none has.
    std::uint32_t latest;
  };

  /// Sets all down to `last_invoked`. It may add to the batch's values.
  void find(EventBatch& batch, const ReadOptions& options);

  Column<Call> calls;
  std::vector<Outer> outer;  ///< if there are inner calls; the last stands for the end of the piece

  // The inner calls are right if the earlier pieces agree with these.
  Wrapping wrapping = Wrapping::unclear;
  bool any_keyed = false;
  bool any_keyless = false;
  Timestamp first_invoked;  ///< the least time of an inner call
  Timestamp last_invoked;   ///< the greatest time of any invocation

  // JepsenCalls sets these when the piece has its turn.
  CallId first_call = 0;
  Instant first_event = 0;
  std::uint32_t first_line = 0;
  std::optional<PoolCopier> copier;

 private:
  /// An event's neighbours among those of its process, or of one that shares its low bits.
  struct Links {
    std::uint32_t previous;
    std::uint32_t next;
  };

  /// Returns false if some line is no event.
  bool link(const EventBatch& batch);
  template <bool pairs>
  void pair(EventBatch& batch, const ReadOptions& options);
  void list_outer(const EventBatch& batch);

  Column<Links> links_;
  Column<std::uint32_t> invocations_;  ///< those of clients
  Column<std::uint32_t> began_;        ///< by event: the invocation of its inner call, or 0
  Column<Value::Type> types_;          ///< by value
};

}  // namespace plumbline
