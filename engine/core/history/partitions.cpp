// Groups the calls of a history by key, with a counting sort.

#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/partitions.hpp>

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

/// Fills `parts` if the calls have one key between them, which needs no counting.
bool partition_single(const History& history, std::span<const ValueId> keys, Partitions& parts) {
  for (const ValueId key : keys) {
    if (key != keys.front()) return false;
  }
  if (keys.empty() || keys.front() == left_out) return true;
  parts.calls.resize(keys.size());
  std::uint32_t kept = 0;
  for (CallId call = 0; call < keys.size(); ++call) {
    parts.calls[kept] = call;
    kept += history.status[call] != Status::failed ? 1 : 0;
  }
  parts.calls.resize(kept);
  if (kept > 0) {
    parts.keys = {keys.front()};
    parts.starts = {0, kept};
  }
  return true;
}

}  // namespace

Partitions partition_by(const History& history, std::span<const ValueId> keys) {
  Partitions parts;
  if (partition_single(history, keys, parts)) return parts;

  // The table holds each key's count at first, and then the place of its next call.
  KeyTable table(history.values.size(), keys.size());
  const Status* const status = history.status.data();
  for (CallId call = 0; call < keys.size(); ++call) {
    if (keys[call] == left_out) continue;
    std::uint32_t& count = table[keys[call]];
    const bool kept = status[call] != Status::failed;
    if (count == 0 && kept) parts.keys.push_back(keys[call]);
    count += kept ? 1 : 0;
  }
  parts.starts.reserve(parts.keys.size() + 1);
  for (const ValueId key : parts.keys) {
    const std::uint32_t start = parts.starts.back();
    parts.starts.push_back(start + std::exchange(table[key], start));
  }
  // Failed calls go to one spare place at the end, which saves a branch that cannot be predicted.
  const std::uint32_t spare = parts.starts.back();
  parts.calls.resize(spare + 1);
  for (CallId call = 0; call < keys.size(); ++call) {
    if (keys[call] == left_out) continue;
    std::uint32_t& place = table[keys[call]];
    const std::uint32_t kept = status[call] != Status::failed ? 1 : 0;
    parts.calls[spare + (place - spare) * kept] = call;
    place += kept;
  }
  parts.calls.pop_back();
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
