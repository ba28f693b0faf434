// Grows the columns of a History, copies values into its pool and charges its memory.

#include "growing_history.hpp"

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

namespace plumbline {
namespace {

template <class Visit>
void for_each_call_column(History& history, const Visit& visit) {
  for (auto* ids :
       {&history.client, &history.operation, &history.key, &history.input, &history.output}) {
    visit(*ids);
  }
  visit(history.invoked);
  visit(history.returned);
  visit(history.status);
  if (history.ess) {
    visit(history.ess->operation_ids);
  } else {
    visit(history.invoked_line);
    visit(history.returned_line);
  }
}

}  // namespace

void GrowingHistory::begin_piece(const ValuePool& values) {
  copier_.emplace(values, history.values);
  if (!sparing_) copier_->copy_all();
}

CallColumns GrowingHistory::columns() {
  return {history.client.data(),
          history.operation.data(),
          history.key.data(),
          history.input.data(),
          history.output.data(),
          history.invoked.data(),
          history.returned.data(),
          history.status.data(),
          history.invoked_line.data(),
          history.returned_line.data(),
          history.ess ? history.ess->operation_ids.data() : nullptr};
}

void GrowingHistory::resize(std::size_t calls, double scale) {
  require_call_count(calls);
  // Room that is never touched costs nothing, and room for the whole file saves every copy.
  const auto expected = static_cast<std::size_t>(static_cast<double>(calls) * scale * 1.25);
  constexpr std::size_t most_bytes_a_call = 64;
  const bool reserve =
      expected > 0 && !sparing_ && watch_.memory().has_room(expected * most_bytes_a_call);
  for_each_call_column(history, [&](auto& column) {
    std::unique_lock moving(moving_, std::defer_lock);
    if (reserve || calls > column.capacity()) moving.lock();
    if (reserve) column.reserve(expected);
    column.resize(calls);
  });
  set_other_bytes(other_bytes_);
}

void GrowingHistory::set_other_bytes(std::size_t bytes) {
  other_bytes_ = bytes;
  if (!charge_.set(history.bytes() + bytes)) throw Interrupted(Limit::memory);
}

void require_call_count(std::size_t calls) {
  if (calls <= max_calls) return;
  throw Refusal("history.too-large",
                fmt::format("the file has more than the limit of {} calls; split it", max_calls));
}

}  // namespace plumbline
