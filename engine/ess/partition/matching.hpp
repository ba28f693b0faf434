#pragma once

// A creation that never answered is recorded without the identity that it made, so it may explain
// one row that appears later. Sharing such creations out among rows is a bipartite matching.

#include <cstddef>
#include <functional>
#include <vector>

namespace plumbline::ess {

/// Gives creations to takers, at most one to each, by augmenting paths (Berge, 1957). Both are
/// numbered from 0 by the caller.
class Matching {
 public:
  static constexpr std::size_t nobody = ~std::size_t{0};
  /// Whether a creation would serve a taker. It is asked only when the answer is needed.
  using Fits = std::function<bool(std::size_t taker, std::size_t creation)>;

  explicit Matching(std::size_t creations) : holders_(creations, nobody) {}

  /// Finds a creation for a taker that has none, preferring the least that is spare. Other takers
  /// may have to change theirs, but none loses one. If it returns false, no matching serves this
  /// taker together with those in rivals().
  bool serve(std::size_t taker, const Fits& fits);
  /// The takers that the last serve() asked, beginning with its own.
  [[nodiscard]] const std::vector<std::size_t>& rivals() const { return rivals_; }

  [[nodiscard]] std::size_t holder(std::size_t creation) const { return holders_[creation]; }
  void give(std::size_t creation, std::size_t taker) { holders_[creation] = taker; }

 private:
  std::vector<std::size_t> holders_;
  std::vector<std::size_t> rivals_;
};

}  // namespace plumbline::ess
