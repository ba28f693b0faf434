// Gives each call a slot, and lists the calls in flight for each block of returns.

#include "monitors/frontiers.hpp"

#include <bit>
#include <utility>

namespace plumbline::monitors {

Frontiers::Frontiers(Column<DenseCall> calls, Moment end) : calls_(std::move(calls)), end_(end) {
  sort_by(calls_, end, [](const DenseCall& call) { return call.returned; });
  Column<std::uint32_t> by_invocation = indexes(size());
  sort_by(by_invocation, end, [&](std::uint32_t i) { return calls_[i].invoked; });
  assign_slots(by_invocation);
  if (fits_) list_blocks(by_invocation);
}

void Frontiers::assign_slots(std::span<const std::uint32_t> by_invocation) {
  slot_.resize(size());
  std::uint64_t taken = 0;
  std::uint32_t returned = 0;
  for (const std::uint32_t i : by_invocation) {
    for (; calls_[returned].returned < calls_[i].invoked; ++returned) taken &= ~bit(returned);
    fits_ = taken != ~std::uint64_t{0};
    if (!fits_) return;
    slot_[i] = static_cast<std::uint8_t>(std::countr_one(taken));
    taken |= bit(i);
  }
}

void Frontiers::list_blocks(std::span<const std::uint32_t> by_invocation) {
  std::vector<std::uint32_t> flying;
  auto next = by_invocation.begin();
  block_starts_.push_back(0);
  for (std::uint32_t first = 0; first < size(); first += block) {
    const Moment last_deadline = calls_[std::min(first + block, size()) - 1].returned;
    std::erase_if(flying, [first](std::uint32_t i) { return i < first; });
    while (next != by_invocation.end() && calls_[*next].invoked <= last_deadline) {
      flying.push_back(*next++);
    }
    std::sort(flying.begin(), flying.end());
    in_flight_.insert(in_flight_.end(), flying.begin(), flying.end());
    block_starts_.push_back(static_cast<std::uint32_t>(in_flight_.size()));
  }
}

Frontiers::Frontier Frontiers::place(Frontier frontier, std::uint32_t i) const {
  frontier.slots |= bit(i);
  while (frontier.first < size() && (frontier.slots & bit(frontier.first)) != 0) {
    frontier.slots &= ~bit(frontier.first++);
  }
  return frontier;
}

}  // namespace plumbline::monitors
