// The monitors of one element of a set, or a lock, and of a set that only grows.

#include <array>
#include <functional>
#include <queue>
#include <utility>

#include <plumbline/detail/watch.hpp>

#include "monitors/layers.hpp"

namespace plumbline::monitors {
namespace {

constexpr std::string_view membership_monitor = "membership monitor";
constexpr std::string_view growing_set_monitor = "growing-set monitor";

/// One bit, and the calls in flight that wait for it to be set or clear.
class Bit {
 public:
  Bit(const DenseHistory& dense, bool witness)
      : calls_(dense.calls), placed_(calls_.size(), false), witness_(witness) {}

  void invoke(std::uint32_t i) {
    const DenseCall& call = calls_[i];
    if (call.act == Act::put || call.act == Act::take) {
      flips_from_[call.act == Act::take ? 1 : 0].emplace(call.returned, i);
    } else if (set_ == (call.act == Act::see)) {
      place(i);
    } else {
      readers_.push_back(i);
    }
  }

  /// Uses the flip that returns first, since any other can stand in for it later.
  bool flip() {
    auto& flips = flips_from_[set_ ? 1 : 0];
    if (flips.empty()) return false;
    last_flip_ = calls_[flips.top().second].call;
    place(flips.top().second);
    flips.pop();
    set_ = !set_;
    for (const std::uint32_t reader : readers_) place(reader);
    readers_.clear();
    return true;
  }

  [[nodiscard]] bool placed(std::uint32_t i) const { return placed_[i]; }
  [[nodiscard]] CallId last_flip() const { return last_flip_; }
  std::vector<CallId> order() { return std::move(order_); }

 private:
  using Flip = std::pair<Moment, std::uint32_t>;

  void place(std::uint32_t i) {
    placed_[i] = true;
    if (witness_) order_.push_back(calls_[i].call);
  }

  std::span<const DenseCall> calls_;
  std::vector<bool> placed_;
  bool witness_;
  bool set_ = false;
  CallId last_flip_ = no_call;
  std::array<std::priority_queue<Flip, std::vector<Flip>, std::greater<>>, 2> flips_from_;
  std::vector<std::uint32_t> readers_;
  std::vector<CallId> order_;
};

}  // namespace

// Flips alternate, so the only choice is when to make the next. Making it as late as a return
// allows loses nothing: every call that waited is then still in flight.
Answer check_membership(const DenseHistory& dense, bool witness, Watch& watch) {
  const auto& calls = dense.calls;
  Column<std::uint32_t> by_invocation = indexes(calls.size());
  Column<std::uint32_t> by_return;
  for (std::uint32_t i = 0; i < calls.size(); ++i) {
    const bool flips = calls[i].act == Act::put || calls[i].act == Act::take;
    if (flips && calls[i].optional && calls[i].returned != dense.end) return std::nullopt;
    if (!calls[i].optional) by_return.push_back(i);
  }
  std::erase_if(by_invocation, [&](std::uint32_t i) {
    return calls[i].optional && calls[i].act != Act::put && calls[i].act != Act::take;
  });
  sort_by(by_invocation, dense.end, [&](std::uint32_t i) { return calls[i].invoked; });
  sort_by(by_return, dense.end, [&](std::uint32_t i) { return calls[i].returned; });

  Bit bit(dense, witness);
  std::size_t invoked = 0;
  for (const std::uint32_t due : by_return) {
    while (invoked < by_invocation.size() &&
           calls[by_invocation[invoked]].invoked <= calls[due].returned) {
      bit.invoke(by_invocation[invoked++]);
      if (invoked % 65536 == 0) watch.require_time();
    }
    while (!bit.placed(due)) {
      if (bit.flip()) continue;
      return MonitorVerdict{.monitor = membership_monitor,
                            .suspects = {bit.last_flip(), calls[due].call}};
    }
  }
  return MonitorVerdict{membership_monitor, true, bit.order()};
}

// The reads of a growing set form a chain, so a read's size tells what it holds: the elements whose
// smallest read is no larger. That fixes each add between two layers of reads.
Answer check_growing_set(const DenseHistory& dense, std::span<const Column<std::uint32_t>> reads,
                         bool witness, Watch& watch) {
  const auto adds = find_puts(dense);
  if (!adds) return std::nullopt;
  const auto& calls = dense.calls;
  const auto is_read = [](const DenseCall& call) { return call.act == Act::see && !call.optional; };
  const auto size_of = [&](std::uint32_t i) { return reads[calls[i].value].size(); };

  Column<std::uint32_t> by_size = indexes(calls.size());
  std::erase_if(by_size, [&](std::uint32_t i) { return !is_read(calls[i]); });
  sort_by(by_size, dense.values + 1, size_of);

  const std::uint32_t last_layer = 2 * dense.values + 2;
  Column<std::uint32_t> layer_of(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i)
    layer_of[i] = calls[i].optional ? nobody : last_layer;
  std::uint32_t seen = 0;
  CallId previous = no_call;
  for (const std::uint32_t i : by_size) {
    const auto size = static_cast<std::uint32_t>(size_of(i));
    for (const std::uint32_t element : reads[calls[i].value]) {
      const std::uint32_t add = (*adds)[element];
      if (add == nobody) {
        return MonitorVerdict{.monitor = growing_set_monitor, .suspects = {calls[i].call}};
      }
      if (layer_of[add] < last_layer) continue;
      layer_of[add] = 2 * size;
      ++seen;
    }
    if (seen != size) {
      return MonitorVerdict{.monitor = growing_set_monitor, .suspects = {previous, calls[i].call}};
    }
    layer_of[i] = 2 * size + 1;
    previous = calls[i].call;
    watch.require_time();
  }
  return check_layers(growing_set_monitor, dense, layer_of, last_layer + 1, witness);
}

}  // namespace plumbline::monitors
