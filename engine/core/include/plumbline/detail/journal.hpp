#pragma once

// The storage behind the recorders. Instants are tickets from one atomic counter, taken with
// acquire and release: if a return drew a smaller ticket than an invocation, then all that the
// first call did happens before all that the second does, on any CPU. Clocks give no such promise.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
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

/// A call as it stood at one instant. The reply in its slot may be read only if the status is ok.
struct SnapshotCall {
  const Stamps* slot = nullptr;
  std::int64_t client = 0;
  Instant returned = never;
  Status status = Status::unanswered;
};

/// One client's calls, in blocks that never move. One thread appends while another may read.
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

  [[nodiscard]] Tickets& tickets() const { return *tickets_; }

  /// Appends the calls that were invoked before `cut`.
  void list(Instant cut, std::vector<SnapshotCall>& calls);
  /// Appends those that it has not given before, and to `completed` those that it gave in flight
  /// and that have since ended. It frees what earlier calls of drain() gave as ended.
  void drain(Instant cut, std::vector<SnapshotCall>& calls, std::vector<SnapshotCall>& completed);
  /// Whether drain() has given every call as ended.
  [[nodiscard]] bool drained() const { return in_flight_.empty() && given_ == size_.load(); }
  /// Blocks double in size. From now on they stay small, so that they can soon be freed.
  void keep_blocks_small();

 private:
  struct Block {
    std::byte* slots;
    std::size_t first;  ///< the index of its first call
    std::size_t capacity;
    std::size_t ended = 0;  ///< how many of its calls drain() has given as ended
  };

  void add_block();
  void free(const Block& block) const;
  [[nodiscard]] Stamps* at(const Block& block, std::size_t index) const;
  [[nodiscard]] SnapshotCall seen_at(const Stamps* slot, Instant cut) const;
  template <class Visit>
  std::size_t visit_from(std::size_t index, Instant cut, Visit visit);

  std::int64_t client_;
  SlotType type_;
  Tickets* tickets_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
  std::set<std::string, std::less<>> texts_;

  std::mutex mutex_;  ///< for the members below
  std::list<Block> blocks_;
  bool small_blocks_ = false;
  std::size_t given_ = 0;
  std::vector<std::pair<const Stamps*, Block*>> in_flight_;
};

struct Fault {
  Instant at;
  std::string operation;
  Value value;
};

struct Snapshot {
  std::vector<SnapshotCall> calls;  ///< in order of invocation
  std::vector<Fault> faults;
  Instant cut = 0;
  /// For Journal::drain(): the calls that it gave in flight, and that have since ended.
  std::vector<SnapshotCall> completed;
};

/// The logs of all clients. Safe from many threads.
class Journal {
 public:
  explicit Journal(SlotType type) : type_(type) {}

  /// Without a number, the client gets the one after the greatest so far.
  std::shared_ptr<Log> open(std::optional<std::int64_t> client);
  void add_fault(std::string operation, Value value);
  /// Everything up to one instant during the call. A call that was then in flight is unanswered.
  /// Throws Refusal after start_draining().
  [[nodiscard]] Snapshot snapshot() const;

  /// Hands the calls over to one live check. Throws Refusal if that has been done before.
  void start_draining();
  /// As snapshot(), but only what is new. Its slots stay valid until the next call.
  Snapshot drain();

 private:
  mutable Tickets tickets_;
  mutable std::mutex mutex_;
  SlotType type_;
  std::int64_t next_client_ = 0;
  bool draining_ = false;
  std::vector<std::shared_ptr<Log>> logs_;
  std::vector<std::shared_ptr<Log>> closed_;  ///< kept for the slots that drain() gave last
  std::vector<Fault> faults_;
};

}  // namespace plumbline::typed
