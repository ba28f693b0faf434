#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/partitions.hpp>

namespace plumbline {
namespace {

constexpr std::uint32_t no_partition = ~std::uint32_t{0};

/// The partition of each key so far. Pooled keys and modest integers index a table.
class PartitionNumbers {
 public:
  PartitionNumbers(std::size_t pooled, std::size_t calls)
      : pooled_(pooled, no_partition), modest_(calls + 1024) {}

  std::uint32_t& operator[](ValueId key) {
    if (key < small_integers) return pooled_[key];
    const std::size_t whole = key - small_integers;
    if (whole >= modest_) return large_.try_emplace(key, no_partition).first->second;
    if (whole >= integers_.size()) integers_.resize(2 * whole + 1, no_partition);
    return integers_[whole];
  }

 private:
  std::vector<std::uint32_t> pooled_;
  std::vector<std::uint32_t> integers_;
  boost::unordered_flat_map<ValueId, std::uint32_t> large_;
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

  PartitionNumbers numbers(history.values.size(), keys.size());
  const auto for_each_kept = [&](auto visit) {
    for (CallId call = 0; call < keys.size(); ++call) {
      if (keys[call] == left_out || history.status[call] == Status::failed) continue;
      visit(call, numbers[keys[call]]);
    }
  };
  std::vector<std::uint32_t> fill;
  for_each_kept([&](CallId call, std::uint32_t& number) {
    if (number == no_partition) {
      number = static_cast<std::uint32_t>(fill.size());
      parts.keys.push_back(keys[call]);
      fill.push_back(0);
    }
    ++fill[number];
  });
  parts.starts.reserve(fill.size() + 1);
  for (std::uint32_t& count : fill) {
    const std::uint32_t start = parts.starts.back();
    parts.starts.push_back(start + count);
    count = start;
  }
  parts.calls.resize(parts.starts.back());
  for_each_kept([&](CallId call, std::uint32_t number) { parts.calls[fill[number]++] = call; });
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
