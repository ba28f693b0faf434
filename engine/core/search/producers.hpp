#pragma once

// Producer lookahead: a state that a waiting call needs must not be left for good.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/frontier.hpp"

namespace plumbline {

/// Lookahead for calls that each leave one known state. Once the search has left a state, a
/// mandatory call that needs it depends on an unplaced call that brings it back in time. If there
/// is none, no witness goes on from here.
class Producers {
 public:
  enum class Outlook : std::uint8_t {
    fine,
    costly,  ///< only an open call can bring the state back
    spent,   ///< only an open call could, and those are used
    hopeless,
  };

  void reset() { indexed_ = false; }
  /// Does nothing unless every call that can change the state says which state it leaves.
  void index(const Timeline& timeline, std::span<const Kind> kinds);
  [[nodiscard]] bool indexed() const { return indexed_; }

  /// `used` counts the uses of each open class. Adds its work to `effort`.
  Outlook after_leaving(StateId state, const Frontier& frontier,
                        std::span<const std::uint32_t> used, std::uint64_t& effort);

  [[nodiscard]] std::size_t bytes() const;

 private:
  /// Ascending numbers for each state, each list with a cursor that follows the search.
  struct Lists {
    template <class ForEach>
    void build(std::size_t states, ForEach for_each);
    std::span<const std::uint32_t> from(StateId state, std::uint32_t least);

    std::vector<std::uint32_t> starts;
    std::vector<std::uint32_t> cursors;
    std::vector<std::uint32_t> numbers;
  };

  const Timeline* timeline_ = nullptr;
  Lists consumers_;
  Lists producers_;
  Lists open_producers_;
  bool indexed_ = false;
};

}  // namespace plumbline
