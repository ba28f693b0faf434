#pragma once

// The storage behind the recorders. Instants are tickets from one atomic counter, taken with
// acquire and release: if a return drew a smaller ticket than an invocation, then all that the
// first call did happens before all that the second does, on any CPU. Clocks give no such promise.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline::typed {

inline constexpr std::size_t cache_line = 64;

struct alignas(cache_line) Tickets {
  Instant draw() { return next.fetch_add(1, std::memory_order_acq_rel); }

  std::atomic<Instant> next = 0;
};

/// The base of every recorded call. Storing `returned` publishes the status and the reply.
struct Stamps {
  Instant invoked = 0;
  std::atomic<Instant> returned = never;
  Status status = Status::unanswered;
};

/// How to store one type that derives from Stamps.
struct SlotType {
  template <class Slot>
  static SlotType of() {
    static_assert(alignof(Slot) <= alignof(std::max_align_t));
    return {sizeof(Slot), [](Stamps* slot) { static_cast<Slot*>(slot)->~Slot(); }};
  }

  std::size_t size;
  void (*destroy)(Stamps*);
};

/// One client's calls, in blocks that double and never move. One thread appends while any may read.
class alignas(cache_line) Log {
 public:
  Log(std::int64_t client, SlotType type, Tickets& tickets)
      : client_(client), type_(type), tickets_(&tickets) {}
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  /// Stores a call and then draws its invocation.
  template <class Slot, class... Parts>
  Slot* append(Parts&&... parts) {
    if (next_ == end_) add_block();
    auto* slot = ::new (next_) Slot{{}, std::forward<Parts>(parts)...};
    next_ += sizeof(Slot);
    slot->invoked = tickets_->draw();
    size_.store(size_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return slot;
  }

  /// One copy of each text, which lives as long as the log. For the thread that appends.
  const std::string* keep(std::string_view text);

  [[nodiscard]] std::int64_t client() const { return client_; }
  [[nodiscard]] Tickets& tickets() const { return *tickets_; }
  [[nodiscard]] std::size_t size() const { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] Stamps* at(std::size_t index) const;

 private:
  void add_block();

  std::int64_t client_;
  SlotType type_;
  Tickets* tickets_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
  std::size_t block_count_ = 0;
  std::array<std::byte*, 32> blocks_{};
  std::set<std::string, std::less<>> texts_;
};

/// A call as it stood at one instant. The reply in its slot may be read only if the status is ok.
struct SnapshotCall {
  const Stamps* slot = nullptr;
  std::int64_t client = 0;
  Instant returned = never;
  Status status = Status::unanswered;
};

struct Fault {
  Instant at;
  std::string operation;
  Value value;
};

struct Snapshot {
  std::vector<SnapshotCall> calls;  ///< in order of invocation
  std::vector<Fault> faults;
};

/// The logs of all clients. Safe from many threads.
class Journal {
 public:
  explicit Journal(SlotType type) : type_(type) {}

  /// Without a number, the client gets the one after the greatest so far.
  Log& open(std::optional<std::int64_t> client);
  void add_fault(std::string operation, Value value);
  /// Everything up to one instant during the call. A call that was then in flight is unanswered.
  [[nodiscard]] Snapshot snapshot() const;

 private:
  mutable Tickets tickets_;
  mutable std::mutex mutex_;
  SlotType type_;
  std::int64_t next_client_ = 0;
  std::vector<std::unique_ptr<Log>> logs_;
  std::vector<Fault> faults_;
};

}  // namespace plumbline::typed
