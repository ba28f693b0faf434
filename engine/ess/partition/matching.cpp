// A breadth-first search from a taker, through the creations that would serve it and their holders,
// to a spare creation.

#include "partition/matching.hpp"

namespace plumbline::ess {

bool Matching::serve(std::size_t taker, const Fits& fits) {
  /// The creation that a rival would give up, and the position of the rival that would take it.
  struct Link {
    std::size_t creation;
    std::size_t from;
  };
  std::vector<Link> links(1);
  std::vector<bool> reached(holders_.size());
  rivals_ = {taker};
  for (std::size_t at = 0; at < rivals_.size(); ++at) {
    for (std::size_t creation = 0; creation < holders_.size(); ++creation) {
      if (holders_[creation] != nobody || !fits(rivals_[at], creation)) continue;
      for (Link link{creation, at};; link = links[link.from]) {
        holders_[link.creation] = rivals_[link.from];
        if (link.from == 0) return true;
      }
    }
    for (std::size_t creation = holders_.size(); creation-- > 0;) {
      const std::size_t holder = holders_[creation];
      if (holder == nobody || holder == rivals_[at] || reached[creation] ||
          !fits(rivals_[at], creation)) {
        continue;
      }
      reached[creation] = true;
      rivals_.push_back(holder);
      links.push_back({creation, at});
    }
  }
  return false;
}

}  // namespace plumbline::ess
