// Groups the calls of a history by key, with a counting sort. Blocks of calls are counted and
// placed on all cores, and only the distinct keys of each block pass through one thread.

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/partitions.hpp>

#include "search/in_parallel.hpp"

namespace plumbline {
namespace {

/// A number for each key, 0 at first. Pooled keys and modest integers index a table.
class KeyTable {
 public:
  KeyTable(std::size_t pooled, std::size_t calls) : pooled_(pooled), modest_(calls + 1024) {}

  std::uint32_t& operator[](ValueId key) {
    if (key < small_integers) return pooled_[key];
    const std::size_t whole = key - small_integers;
    return whole < integers_.size() ? integers_[whole] : add_integer(whole);
  }

 private:
  [[gnu::noinline]] std::uint32_t& add_integer(std::size_t whole) {
    if (whole >= modest_) return large_[whole];
    integers_.resize(std::min(2 * whole + 1, modest_));
    return integers_[whole];
  }

  std::vector<std::uint32_t> pooled_;
  std::vector<std::uint32_t> integers_;
  boost::unordered_flat_map<std::size_t, std::uint32_t> large_;
  std::size_t modest_;
};

static_assert(calls_a_block < 1 << 16);

/// The calls of one block that have one key.
struct KeyRun {
  ValueId key;
  std::uint32_t count;
  std::uint32_t partition;
  std::uint32_t before;  ///< the calls of the partition in earlier blocks
};

/// Lists the keys of a block in the order in which they first occur, after a run for the calls that
/// take no part. Gives each call the number of its run.
std::vector<KeyRun> count_keys(std::span<const ValueId> keys, const Status* status,
                               std::uint16_t* run_of) {
  std::vector<KeyRun> runs = {{left_out}};
  const int bits = static_cast<int>(std::bit_width(2 * keys.size() - 1));
  std::vector<std::uint16_t> slots(std::size_t{1} << bits);
  for (std::size_t call = 0; call < keys.size(); ++call) {
    const ValueId key = keys[call];
    const bool takes_part = (key != left_out) & (status[call] != Status::failed);
    std::size_t at = (key * 0x9e3779b9U) >> (32 - bits);
    while (slots[at] != 0 && runs[slots[at]].key != key) at = (at + 1) & (slots.size() - 1);
    if (slots[at] == 0 && takes_part) [[unlikely]] {
      slots[at] = static_cast<std::uint16_t>(runs.size());
      runs.push_back({key});
    }
    // Calls fail unpredictably, so this takes no branch.
    run_of[call] = static_cast<std::uint16_t>(slots[at] * unsigned{takes_part});
    ++runs[run_of[call]].count;
  }
  return runs;
}

}  // namespace

Partitions partition_by(const History& history, std::span<const ValueId> keys) {
  std::vector<std::vector<KeyRun>> blocks(blocks_in(keys.size()));
  Column<std::uint16_t> run_of(keys.size());
  for_each_block(keys.size(), [&](std::size_t from, std::size_t to) {
    blocks[from / calls_a_block] =
        count_keys(keys.subspan(from, to - from), &history.status[from], &run_of[from]);
  });

  Partitions parts;
  KeyTable numbers(history.values.size(), keys.size());
  for (std::vector<KeyRun>& runs : blocks) {
    for (KeyRun& run : std::span(runs).subspan(1)) {
      std::uint32_t& number = numbers[run.key];  // from 1
      if (number == 0) {
        parts.keys.push_back(run.key);
        parts.starts.push_back(0);
        number = static_cast<std::uint32_t>(parts.keys.size());
      }
      run.partition = number - 1;
      run.before = std::exchange(parts.starts[number], parts.starts[number] + run.count);
    }
  }
  std::partial_sum(parts.starts.begin(), parts.starts.end(), parts.starts.begin());

  parts.calls.resize(parts.starts.back());
  for_each_block(keys.size(), [&](std::size_t from, std::size_t to) {
    const std::vector<KeyRun>& runs = blocks[from / calls_a_block];
    Column<CallId> unused(runs[0].count);
    std::vector<CallId*> places = {unused.data()};
    for (const KeyRun& run : std::span(runs).subspan(1))
      places.push_back(&parts.calls[parts.starts[run.partition] + run.before]);
    for (std::size_t call = from; call < to; ++call)
      *places[run_of[call]]++ = static_cast<CallId>(call);
  });
  return parts;
}

bool key_before(const ValuePool& values, ValueId a, ValueId b) {
  if (a == absent || b == absent) return b != absent;
  const Value::Type a_type = values.type(a);
  const Value::Type b_type = values.type(b);
  if (a_type == Value::Type::integer || b_type == Value::Type::integer) {
    return a_type == b_type ? values.integer(a) < values.integer(b)
                            : a_type == Value::Type::integer;
  }
  if (a_type == Value::Type::string || b_type == Value::Type::string) {
    return a_type == b_type ? values.text(a) < values.text(b) : a_type == Value::Type::string;
  }
  return to_edn(values.value(a)) < to_edn(values.value(b));
}

}  // namespace plumbline
