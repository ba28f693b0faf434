// When no value is written twice, a write and its reads form a group that no other call may
// interrupt. Let r be a group's earliest return and c its latest invocation. Group 1 must precede
// group 2 if r1 < c2. Unless the reverse holds too, which is a violation in any order, that gives
// r1 + c1 < r2 + c2. So if any order of the groups works, the order of r + c does.

#include <plumbline/detail/watch.hpp>

#include "monitors/layers.hpp"

namespace plumbline::monitors {
namespace {

constexpr std::string_view register_monitor = "register monitor";

struct WriteGroup {
  Moment first_return;
  Moment last_invocation;
  std::uint32_t layer;  ///< of the write, which its reads follow; `nobody` if it takes no effect
};

/// Every call on the values of the two calls that clashed.
std::vector<CallId> whole_groups(const DenseHistory& dense, const std::vector<CallId>& clash) {
  std::vector<std::uint32_t> values;
  for (const DenseCall& call : dense.calls) {
    if (call.call == clash[0] || call.call == clash[1]) values.push_back(call.value);
  }
  std::vector<CallId> calls;
  for (const DenseCall& call : dense.calls) {
    if (call.value == values.front() || call.value == values.back()) calls.push_back(call.call);
  }
  return calls;
}

}  // namespace

Answer check_register(const DenseHistory& dense, bool witness, Watch& watch) {
  const auto writes = find_puts(dense);
  if (!writes) return std::nullopt;

  Column<WriteGroup> groups(dense.values, {dense.end, 0, nobody});
  Column<std::uint32_t> written;
  for (const DenseCall& call : dense.calls) {
    if (call.act == Act::see && call.optional) continue;
    if ((*writes)[call.value] == nobody) {
      return MonitorVerdict{.monitor = register_monitor, .suspects = {call.call}};
    }
    WriteGroup& group = groups[call.value];
    group.first_return = std::min(group.first_return, call.returned);
    group.last_invocation = std::max(group.last_invocation, call.invoked);
    if (call.optional || group.layer != nobody) continue;
    group.layer = 0;
    written.push_back(call.value);
  }
  watch.require_time();

  sort_by(written, 2 * std::size_t{dense.end}, [&](std::uint32_t value) {
    return std::size_t{groups[value].first_return} + groups[value].last_invocation;
  });
  for (std::uint32_t rank = 0; rank < written.size(); ++rank)
    groups[written[rank]].layer = 2 * rank;
  Column<std::uint32_t> layer_of(dense.calls.size());
  for (std::size_t i = 0; i < layer_of.size(); ++i) {
    const DenseCall& call = dense.calls[i];
    const std::uint32_t layer = groups[call.value].layer;
    layer_of[i] = call.act == Act::put ? layer : call.optional ? nobody : layer + 1;
  }
  watch.require_time();

  MonitorVerdict verdict =
      check_layers(register_monitor, dense, layer_of, 2 * written.size(), witness);
  if (!verdict.linearizable) verdict.suspects = whole_groups(dense, verdict.suspects);
  return verdict;
}

}  // namespace plumbline::monitors
