// The per-client logs behind a Recorder, and the snapshot that merges them.

#include <algorithm>
#include <bit>

#include <plumbline/detail/column.hpp>
#include <plumbline/detail/journal.hpp>

namespace plumbline::typed {
namespace {

constexpr std::size_t first_block_slots = 16;

std::size_t slots_in_block(std::size_t block) { return first_block_slots << block; }

}  // namespace

Log::~Log() {
  for (std::size_t index = 0; index < size(); ++index) type_.destroy(at(index));
  for (std::size_t block = 0; block < block_count_; ++block) {
    free_column(blocks_[block], slots_in_block(block) * type_.size);
  }
}

Stamps* Log::at(std::size_t index) const {
  const std::size_t block = std::bit_width(index / first_block_slots + 1) - 1;
  const std::size_t offset = index + first_block_slots - slots_in_block(block);
  return std::launder(reinterpret_cast<Stamps*>(blocks_[block] + offset * type_.size));
}

const std::string* Log::keep(std::string_view text) {
  const auto found = texts_.find(text);
  return found != texts_.end() ? &*found : &*texts_.emplace(text).first;
}

void Log::add_block() {
  std::byte*& block = blocks_.at(block_count_);
  const std::size_t bytes = slots_in_block(block_count_) * type_.size;
  next_ = block = static_cast<std::byte*>(allocate_column(bytes));
  end_ = next_ + bytes;
  ++block_count_;
}

Log& Journal::open(std::optional<std::int64_t> client) {
  const std::lock_guard lock(mutex_);
  const std::int64_t number = client.value_or(next_client_);
  if (number >= next_client_ && number < std::numeric_limits<std::int64_t>::max()) {
    next_client_ = number + 1;
  }
  return *logs_.emplace_back(std::make_unique<Log>(number, type_, tickets_));
}

void Journal::add_fault(std::string operation, Value value) {
  const std::lock_guard lock(mutex_);
  faults_.push_back({tickets_.draw(), std::move(operation), std::move(value)});
}

// A call that is not yet in its log after the cut was drawn had not begun its work by the cut, so
// no call that returned before the cut can have seen it.
Snapshot Journal::snapshot() const {
  const std::lock_guard lock(mutex_);
  const Instant cut = tickets_.draw();

  // Tickets are dense, so marking those of invocations gives each call its place without a sort.
  std::vector<std::size_t> sizes;
  std::vector<CallId> places(static_cast<std::size_t>(cut), 0);
  for (const std::unique_ptr<Log>& log : logs_) {
    std::size_t size = log->size();
    while (size > 0 && log->at(size - 1)->invoked > cut) --size;
    sizes.push_back(size);
    for (std::size_t index = 0; index < size; ++index) places[log->at(index)->invoked] = 1;
  }
  CallId calls = 0;
  for (CallId& place : places) calls += std::exchange(place, calls);

  Snapshot taken{std::vector<SnapshotCall>(calls), faults_};
  for (std::size_t number = 0; number < logs_.size(); ++number) {
    for (std::size_t index = 0; index < sizes[number]; ++index) {
      const Stamps* slot = logs_[number]->at(index);
      SnapshotCall& seen = taken.calls[places[slot->invoked]];
      seen = {.slot = slot, .client = logs_[number]->client()};
      const Instant returned = slot->returned.load(std::memory_order_acquire);
      if (returned > cut) continue;
      seen.returned = returned;
      seen.status = slot->status;
    }
  }
  return taken;
}

}  // namespace plumbline::typed
