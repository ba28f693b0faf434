// Tests a forced sequence of layers against real time.

#include "monitors/layers.hpp"

namespace plumbline::monitors {

std::optional<Column<std::uint32_t>> find_puts(const DenseHistory& dense) {
  Column<std::uint32_t> puts(dense.values, nobody);
  for (std::uint32_t i = 0; i < dense.calls.size(); ++i) {
    const DenseCall& call = dense.calls[i];
    if (call.act != Act::put) continue;
    if (puts[call.value] != nobody) return std::nullopt;
    puts[call.value] = i;
  }
  return puts;
}

// Within a layer the order of invocation never goes against real time, so if any order of the
// layer's calls works, that one does.
MonitorVerdict check_layers(std::string_view name, const DenseHistory& dense,
                            std::span<const std::uint32_t> layer_of, std::size_t layers,
                            bool witness) {
  const auto& calls = dense.calls;
  struct Extremes {
    std::uint32_t last_invoked = nobody;
    std::uint32_t first_returned = nobody;
    Moment invoked = 0;
    Moment returned = nobody;
  };
  Column<Extremes> extremes(layers);
  for (std::uint32_t i = 0; i < calls.size(); ++i) {
    if (layer_of[i] == nobody) continue;
    Extremes& layer = extremes[layer_of[i]];
    layer.last_invoked = calls[i].invoked > layer.invoked ? i : layer.last_invoked;
    layer.first_returned = calls[i].returned < layer.returned ? i : layer.first_returned;
    layer.invoked = std::max(layer.invoked, calls[i].invoked);
    layer.returned = std::min(layer.returned, calls[i].returned);
  }
  Extremes latest;
  for (const Extremes& layer : extremes) {
    if (layer.returned < latest.invoked) {
      return {.monitor = name,
              .suspects = {calls[latest.last_invoked].call, calls[layer.first_returned].call}};
    }
    if (layer.invoked > latest.invoked) latest = layer;
  }
  if (!witness) return {name, true};

  Column<std::uint32_t> order = indexes(calls.size());
  std::erase_if(order, [&](std::uint32_t i) { return layer_of[i] == nobody; });
  sort_by(order, dense.end, [&](std::uint32_t i) { return calls[i].invoked; });
  sort_by(order, layers, [&](std::uint32_t i) { return layer_of[i]; });
  for (std::uint32_t& i : order) i = calls[i].call;
  return {name, true, {order.begin(), order.end()}};
}

}  // namespace plumbline::monitors
