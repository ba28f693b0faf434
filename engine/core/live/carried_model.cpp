#include "live/carried_model.hpp"

#include <utility>

#include "search/tuning.hpp"

namespace plumbline::live {

CarriedModel::CarriedModel(std::unique_ptr<BoundModel> real, const Starts& starts,
                           Assuming assuming)
    : OnCells(std::move(real)), starts_(starts), assuming_(assuming) {
  if (assuming == Assuming::carried_state) return;
  // The ordering and its inference take lists to start empty.
  Techniques general = techniques_of(*this);
  general.ordering = false;
  techniques = std::make_shared<Techniques>(general);
}

std::size_t CarriedModel::prepare(Watch& watch) const {
  const std::size_t bytes = OnCells::prepare(watch);
  traced_ = true;
  return bytes;
}

Legal CarriedModel::step(Cells& cells, CallId call, bool answered) const {
  const SubjectPast* subject = starts_.of(call);
  if (subject == nullptr) return program_.step(cells, call, answered);
  // Once the calls are traced, a key that is named is no longer listed.
  const auto needs_keys = [this, call](const CarriedFamily& family) {
    const std::lock_guard lock(mutex_);
    const bool first = listed_.insert(&family).second;
    if (first && traced_) starts_.miss(call);
    return first;
  };
  const CarryingTracer::Run run{.subject = *subject,
                                .carried = *carried_cells(subject),
                                .forgotten = starts_.past.cells,
                                .pool = history().values,
                                .assuming = assuming_,
                                .early = assuming_ != Assuming::carried_state &&
                                         history().invoked[call] < subject->dropped_until,
                                .needs_keys = needs_keys,
                                .miss = [this, call] { starts_.miss(call); }};
  CarryingTracer tracer(cells.tracer(), run);
  Cells carried(tracer);
  return program_.step(carried, call, answered);
}

}  // namespace plumbline::live
