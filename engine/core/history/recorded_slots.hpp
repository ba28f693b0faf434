#pragma once

#include <memory>

#include <plumbline/live.hpp>

namespace plumbline {

/// Reads the slots of a Recorder, for a live check.
std::shared_ptr<typed::SlotReader> recorded_slots();

}  // namespace plumbline
