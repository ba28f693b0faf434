#include "cells/groups.hpp"

#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cells/inference.hpp"
#include "cells/words.hpp"
#include "interning/disjoint_sets.hpp"
#include "search/in_parallel.hpp"

namespace plumbline::cells {
namespace {

/// The sets into which a few calls join some members, of which there may be very many.
class SparseSets {
 public:
  std::uint32_t add(std::uint32_t member) {
    const auto [found, is_new] = numbers_.try_emplace(member, members_.size());
    if (is_new) members_.push_back(member);
    if (is_new) sets_.grow_to(members_.size());
    return found->second;
  }
  /// For two numbers that add() gave.
  void join(std::uint32_t a, std::uint32_t b) { sets_.join(a, b); }
  /// Each member with its leader.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> links() {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> all(members_.size());
    for (std::uint32_t at = 0; at < all.size(); ++at) {
      all[at] = {members_[at], members_[sets_.leader(at)]};
    }
    return all;
  }

 private:
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> numbers_;
  std::vector<std::uint32_t> members_;
  DisjointSets sets_;
};

}  // namespace

Groups::Groups(const Store& store, Partitions subjects) : store_(store) {
  // An opaque step may touch any cell, and a client's own order links calls on any cells.
  const std::optional<Clock>& clock = store.history().clock;
  std::vector<bool> whole(subjects.size(), clock && clock->client_order);
  for (std::uint32_t subject = 0; store.has_opaque_actions() && subject < whole.size(); ++subject) {
    const auto is_opaque = [&](CallId call) { return store.action(call).opaque; };
    if (std::ranges::any_of(subjects[subject], is_opaque)) whole[subject] = true;
  }
  // The members are the cells, and one more for each subject, which holds its calls that name none.
  const auto own_of = [&](CallId call) {
    return static_cast<std::uint32_t>(store.cells() + store.subject(call));
  };
  const auto for_each_member = [&](CallId call, auto visit) {
    if (!whole[store.subject(call)]) for_each_cell(store.action(call), visit);
  };
  const auto member_of = [&](CallId call) {
    std::uint32_t member = own_of(call);
    for_each_member(call, [&](CellId cell) { member = cell; });
    return member;
  };

  std::vector<std::vector<std::pair<std::uint32_t, std::uint32_t>>> links(
      blocks_in(subjects.calls.size()));
  for_each_block(subjects.calls.size(), [&](std::size_t begin, std::size_t end) {
    SparseSets near;
    for (const CallId call : std::span(subjects.calls).first(end).subspan(begin)) {
      std::uint32_t first = nothing;
      for_each_member(call, [&](CellId cell) {
        const std::uint32_t number = near.add(cell);
        if (first == nothing) first = number;
        near.join(number, first);
      });
    }
    links[begin / calls_a_block] = near.links();
  });
  DisjointSets sets(store.cells() + subjects.size());
  for (const auto& block : links) {
    for (const auto& [member, leader] : block) sets.join(member, leader);
  }
  for (std::uint32_t subject = 0; subject < subjects.size(); ++subject) {
    const auto names_a_cell = [&](CallId call) { return member_of(call) != own_of(call); };
    const auto first = std::ranges::find_if(subjects[subject], names_a_cell);
    if (first != subjects[subject].end()) sets.join(member_of(*first), own_of(*first));
  }

  std::vector<bool> has_own(sets.size());
  for (std::size_t own = store.cells(); own < sets.size(); ++own) has_own[sets.leader(own)] = true;
  const auto is_apart = [&](const auto& link) { return !has_own[sets.leader(link.second)]; };
  if (std::ranges::none_of(links,
                           [&](auto& block) { return std::ranges::any_of(block, is_apart); })) {
    partitions_ = std::move(subjects);
    return;
  }

  Column<ValueId> keys(store.history().size(), left_out);
  std::vector<std::uint32_t> numbers(sets.size(), nothing);
  for (const CallId call : subjects.calls) {
    std::uint32_t& number = numbers[sets.leader(member_of(call))];
    if (number == nothing) {
      number = static_cast<std::uint32_t>(subjects_.size());
      subjects_.push_back(subjects.keys[store.subject(call)]);
    }
    keys[call] = small_integers + number;
  }
  partitions_ = partition_by(store.history(), keys);
}

ValueId Groups::subject(ValueId key) const {
  return subjects_.empty() ? key : subjects_[key - small_integers];
}

std::string Groups::words(ValueId key) const {
  if (subjects_.empty() || std::ranges::count(subjects_, subject(key)) == 1) return {};
  constexpr std::size_t most_named = 4;
  const auto group = std::ranges::find(partitions_.keys, key) - partitions_.keys.begin();
  std::vector<CellId> cells;
  for (const CallId call : partitions_[static_cast<std::size_t>(group)]) {
    for_each_cell(store_.action(call), [&](CellId cell) { cells.push_back(cell); });
  }
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  std::vector<std::string> names;
  for (const CellId cell : std::span(cells).first(std::min(cells.size(), most_named))) {
    const std::optional<Value> own = store_.key(cell);
    names.push_back(own ? key_text(*own) : store_.name(cell));
  }
  const std::size_t more = cells.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ","),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace plumbline::cells
