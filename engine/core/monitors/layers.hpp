#pragma once

// For the monitors in which values force the calls into a sequence of layers.

#include <span>
#include <string_view>

#include "monitors/monitors.hpp"

namespace plumbline::monitors {

/// For each value, the index of the call that puts it, or `nobody`. Nothing if two calls put one.
std::optional<Column<std::uint32_t>> find_puts(const DenseHistory& dense);

/// Decides calls that must take effect layer by layer, and commute within a layer. A call whose
/// layer is `nobody` takes no effect. The suspects are two calls that real time orders otherwise.
MonitorVerdict check_layers(std::string_view name, const DenseHistory& dense,
                            std::span<const std::uint32_t> layer_of, std::size_t layers,
                            bool witness);

}  // namespace plumbline::monitors
