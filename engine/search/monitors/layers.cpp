#include "search/monitors/layers.hpp"

namespace plumbline::monitors {

std::optional<Column<std::uint32_t>> find_puts(const Timeline& timeline) {
  Column<std::uint32_t> puts(timeline.values, nobody);
  for (std::uint32_t i = 0; i < timeline.calls.size(); ++i) {
    const TimedCall& call = timeline.calls[i];
    if (call.act != Act::put) continue;
    if (puts[call.value] != nobody) return std::nullopt;
    puts[call.value] = i;
  }
  return puts;
}

// Within a layer the order of invocation never goes against real time, so if any order of the
// layer's calls works, that one does.
MonitorVerdict check_layers(std::string_view name, const Timeline& timeline,
                            std::span<const std::uint32_t> layer_of, std::size_t layers,
                            bool witness) {
  const auto& calls = timeline.calls;
  Column<std::uint32_t> order = indexes(calls.size());
  std::erase_if(order, [&](std::uint32_t i) { return layer_of[i] == nobody; });
  sort_by(order, timeline.end, [&](std::uint32_t i) { return calls[i].invoked; });
  sort_by(order, layers, [&](std::uint32_t i) { return layer_of[i]; });

  const TimedCall* latest = nullptr;
  for (const std::uint32_t i : order) {
    const TimedCall& call = calls[i];
    if (latest == nullptr || call.invoked > latest->invoked) latest = &call;
    if (call.returned < latest->invoked) {
      return {.monitor = name, .suspects = {latest->call, call.call}};
    }
  }
  MonitorVerdict verdict{.monitor = name, .linearizable = true};
  if (witness) {
    verdict.witness.reserve(order.size());
    for (const std::uint32_t i : order) verdict.witness.push_back(calls[i].call);
  }
  return verdict;
}

}  // namespace plumbline::monitors
