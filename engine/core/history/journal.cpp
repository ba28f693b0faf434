// The per-client logs behind a Recorder, and the snapshot that merges them.

#include <algorithm>

#include <plumbline/detail/column.hpp>
#include <plumbline/detail/journal.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::typed {
namespace {

constexpr std::size_t first_block_slots = 16;
constexpr std::size_t small_block_slots = 512;

/// Tickets are dense, so marking those of invocations gives each call its place without a sort.
std::vector<SnapshotCall> by_invocation(const std::vector<SnapshotCall>& calls, Instant cut) {
  Instant first = cut;
  for (const SnapshotCall& seen : calls) first = std::min(first, seen.slot->invoked);
  std::vector<CallId> places(static_cast<std::size_t>(cut - first), 0);
  for (const SnapshotCall& seen : calls) places[seen.slot->invoked - first] = 1;
  CallId before = 0;
  for (CallId& place : places) before += std::exchange(place, before);
  std::vector<SnapshotCall> sorted(calls.size());
  for (const SnapshotCall& seen : calls) sorted[places[seen.slot->invoked - first]] = seen;
  return sorted;
}

}  // namespace

Log::~Log() {
  for (const Block& block : blocks_) free(block);
}

void Log::free(const Block& block) const {
  const std::size_t end = std::min(size_.load(), block.first + block.capacity);
  for (std::size_t index = block.first; index < end; ++index) type_.destroy(at(block, index));
  free_column(block.slots, block.capacity * type_.size);
}

Stamps* Log::at(const Block& block, std::size_t index) const {
  return std::launder(reinterpret_cast<Stamps*>(block.slots + (index - block.first) * type_.size));
}

const std::string* Log::keep(std::string_view text) {
  const auto found = texts_.find(text);
  return found != texts_.end() ? &*found : &*texts_.emplace(text).first;
}

void Log::add_block() {
  const std::lock_guard lock(mutex_);
  const std::size_t size = size_.load();
  std::size_t capacity = size + first_block_slots;
  if (small_blocks_) capacity = std::min(capacity, small_block_slots);
  next_ = static_cast<std::byte*>(allocate_column(capacity * type_.size));
  end_ = next_ + capacity * type_.size;
  blocks_.push_back({next_, size, capacity});
}

void Log::keep_blocks_small() {
  const std::lock_guard lock(mutex_);
  small_blocks_ = true;
}

SnapshotCall Log::seen_at(const Stamps* slot, Instant cut) const {
  const Instant returned = slot->returned.load(std::memory_order_acquire);
  if (returned > cut) return {.slot = slot, .client = client_};
  return {slot, client_, returned, slot->status};
}

/// Visits the calls from `index` on that were invoked before `cut`, and returns where they end. A
/// call that is not yet in its log after the cut was drawn had not begun its work by the cut, so no
/// call that returned before the cut can have seen it.
template <class Visit>
std::size_t Log::visit_from(std::size_t index, Instant cut, Visit visit) {
  const std::size_t size = size_.load(std::memory_order_acquire);
  for (Block& block : blocks_) {
    for (; index < std::min(size, block.first + block.capacity); ++index) {
      const Stamps* slot = at(block, index);
      if (slot->invoked > cut) return index;
      visit(seen_at(slot, cut), block);
    }
  }
  return index;
}

void Log::list(Instant cut, std::vector<SnapshotCall>& calls) {
  const std::lock_guard lock(mutex_);
  visit_from(0, cut, [&](const SnapshotCall& seen, Block& /*block*/) { calls.push_back(seen); });
}

void Log::drain(Instant cut, std::vector<SnapshotCall>& calls,
                std::vector<SnapshotCall>& completed) {
  const std::lock_guard lock(mutex_);
  blocks_.remove_if([&](const Block& block) {
    if (block.ended == block.capacity) free(block);
    return block.ended == block.capacity;
  });
  std::erase_if(in_flight_, [&](const auto& call) {
    const SnapshotCall seen = seen_at(call.first, cut);
    if (seen.returned == never) return false;
    completed.push_back(seen);
    ++call.second->ended;
    return true;
  });
  given_ = visit_from(given_, cut, [&](const SnapshotCall& seen, Block& block) {
    calls.push_back(seen);
    if (seen.returned == never) {
      in_flight_.emplace_back(seen.slot, &block);
    } else {
      ++block.ended;
    }
  });
}

std::shared_ptr<Log> Journal::open(std::optional<std::int64_t> client) {
  const std::lock_guard lock(mutex_);
  const std::int64_t number = client.value_or(next_client_);
  if (number >= next_client_ && number < std::numeric_limits<std::int64_t>::max()) {
    next_client_ = number + 1;
  }
  logs_.push_back(std::make_shared<Log>(number, type_, tickets_));
  if (draining_) logs_.back()->keep_blocks_small();
  return logs_.back();
}

void Journal::add_fault(std::string operation, Value value) {
  const std::lock_guard lock(mutex_);
  faults_.push_back({tickets_.draw(), std::move(operation), std::move(value)});
}

Snapshot Journal::snapshot() const {
  const std::lock_guard lock(mutex_);
  if (draining_) {
    throw Refusal("history.live",
                  "the recorder has a live check, which frees calls once they are checked, so it "
                  "has no whole history; ask the live check for the verdict");
  }
  const Instant cut = tickets_.draw();
  std::vector<SnapshotCall> calls;
  calls.reserve(static_cast<std::size_t>(cut) / 2);
  for (const std::shared_ptr<Log>& log : logs_) log->list(cut, calls);
  return {by_invocation(calls, cut), faults_, cut};
}

void Journal::start_draining() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(draining_, true)) {
    throw Refusal("history.live", "the recorder has had a live check already; use a new recorder");
  }
  for (const std::shared_ptr<Log>& log : logs_) log->keep_blocks_small();
}

Snapshot Journal::drain() {
  const std::lock_guard lock(mutex_);
  Snapshot taken{.faults = std::exchange(faults_, {}), .cut = tickets_.draw()};
  closed_.clear();
  std::erase_if(logs_, [&](const std::shared_ptr<Log>& log) {
    const bool has_client = log.use_count() > 1;
    log->drain(taken.cut, taken.calls, taken.completed);
    if (has_client || !log->drained()) return false;
    closed_.push_back(log);
    return true;
  });
  taken.calls = by_invocation(taken.calls, taken.cut);
  return taken;
}

}  // namespace plumbline::typed
