// A queue whose values repeat. Its k-th insertion is taken by its k-th removal, so a linearization
// is an alignment of an order of the insertions with an order of the removals. Building both orders
// pair by pair never has to remember the queue's contents: a configuration is a frontier on each
// side, and the open calls used. Real time asks only that no call is invoked after the deadline of
// its own side, and no insertion after that of the removals.
//
// Open calls can patch up a wrong pair, and be missed much later. So the configuration tried next
// is the one that has come furthest, less a penalty for each open call. The effort is capped at a
// multiple of the number of calls.

#include <queue>
#include <tuple>

#include <plumbline/detail/watch.hpp>

#include "interning/shared_maps.hpp"
#include "monitors/frontiers.hpp"
#include "monitors/stays.hpp"

namespace plumbline::monitors {
namespace {

using interning::Interner;
using interning::SharedMaps;
using Frontier = Frontiers::Frontier;

constexpr std::string_view queue_alignment = "queue alignment";
constexpr std::int64_t greatest_penalty = 24;
/// How far back a configuration is put if its frontiers were reached before with no less merit.
constexpr std::int64_t repeat_penalty = 200;
constexpr std::size_t configurations_a_call = 512;
/// Long histories get fewer, down to the second figure.
constexpr std::size_t plenty_of_configurations = std::size_t{1} << 21;
constexpr std::size_t least_configurations_a_call = 8;

template <class Keep>
Column<DenseCall> calls_where(const DenseHistory& dense, const Keep& keep) {
  Column<DenseCall> kept;
  std::copy_if(dense.calls.begin(), dense.calls.end(), std::back_inserter(kept), keep);
  return kept;
}

class Alignment {
 public:
  Alignment(const DenseHistory& dense, Watch& watch)
      : end_(dense.end),
        any_value_(dense.values),
        watch_(watch),
        ins_(calls_where(dense, [](auto& c) { return !c.optional && c.act == Act::put; }), end_),
        outs_(calls_where(dense, [](auto& c) { return !c.optional && c.act != Act::put; }), end_),
        open_(calls_where(dense, [](auto& c) { return c.optional && c.act != Act::see_nothing; })),
        open_starts_(std::size_t{any_value_} + 2, 0) {
    next_empty_.assign(outs_.size() + 1, end_);
    for (std::uint32_t r = 0; r < outs_.size(); ++r) {
      if (outs_[r].act == Act::see_nothing) next_empty_[r] = outs_[r].invoked;
    }
    spread_least_back(next_empty_);
    for (DenseCall& call : open_) {
      if (call.act == Act::take_any) call.value = any_value_;
      ++open_starts_[call.value + 1];
    }
    std::partial_sum(open_starts_.begin(), open_starts_.end(), open_starts_.begin());
    sort_by(open_, end_, [](const DenseCall& call) { return call.invoked; });
    sort_by(open_, open_starts_.size(), [](const DenseCall& call) { return call.value; });
  }

  Answer run(bool witness) {
    const auto has_deadline = [&](const DenseCall& call) { return call.returned != end_; };
    if (!ins_.fits() || !outs_.fits() || std::any_of(open_.begin(), open_.end(), has_deadline)) {
      return std::nullopt;
    }
    const std::size_t calls = ins_.size() + outs_.size() + 1;
    const std::size_t quota =
        std::max(std::min(configurations_a_call * calls, plenty_of_configurations),
                 least_configurations_a_call * calls);
    // The true alignment must gain merit on the whole, even if it uses every open call.
    penalty_ = std::clamp<std::int64_t>(calls / (5 * open_.size() + 1), 2, greatest_penalty);
    MemoryCharge charge(watch_.memory());
    reach({}, {}, SharedMaps::empty, {});
    std::uint32_t furthest = 0;
    for (std::size_t tried = 1; !agenda_.empty(); ++tried) {
      if (tried % 1024 == 0) {
        watch_.require_time();
        // Any table may double before the next look.
        if (!charge.set(3 * bytes())) return std::nullopt;
      }
      if (steps_.size() > std::min<std::size_t>(quota, max_calls / 4)) return std::nullopt;
      const std::uint32_t at = agenda_.top().second;
      agenda_.pop();
      const std::uint32_t removed = frontier(configurations_[at].second).first;
      if (removed == outs_.size()) {
        return MonitorVerdict{queue_alignment, true,
                              witness ? order_to(at) : std::vector<CallId>()};
      }
      furthest = std::max(furthest, removed);
      expand(at);
    }
    return MonitorVerdict{.monitor = queue_alignment, .suspects = {outs_[furthest].call}};
  }

 private:
  /// How a configuration was first reached: by a pair, or by an empty result alone.
  struct Step {
    const DenseCall* in = nullptr;
    const DenseCall* out = nullptr;
    std::uint32_t from = nobody;
    Moment last_removal = 0;  ///< the latest invocation on that side
    std::int64_t merit = 0;
  };

  std::uint32_t number(Frontier f) {
    return frontiers_.number(
        {f.first, static_cast<std::uint32_t>(f.slots >> 32), static_cast<std::uint32_t>(f.slots)});
  }
  [[nodiscard]] Frontier frontier(std::uint32_t number) const {
    const auto [first, high, low] = frontiers_[number];
    return {first, std::uint64_t{high} << 32 | low};
  }

  void reach(Frontier in, Frontier out, SharedMaps::Map used, Step step) {
    const std::uint32_t ins = number(in);
    const std::uint32_t outs = number(out);
    const std::uint32_t at = configurations_.number({ins, outs, used});
    if (at < steps_.size()) return;
    steps_.push_back(step);
    agenda_.emplace(
        step.merit - (open_.empty() || is_best(ins, outs, step.merit) ? 0 : repeat_penalty), at);
  }

  bool is_best(std::uint32_t in, std::uint32_t out, std::int64_t merit) {
    const std::uint32_t place = places_.number({in, out});
    if (place == best_merit_.size()) best_merit_.push_back(merit - 1);
    if (merit <= best_merit_[place]) return false;
    best_merit_[place] = merit;
    return true;
  }

  /// Open calls of one value differ only in their invocations, so they are used in that order.
  const DenseCall* next_open(SharedMaps::Map used, std::uint32_t value, Moment by) const {
    if (open_starts_[value] == open_starts_[value + 1]) return nullptr;
    const std::uint32_t next = open_starts_[value] + uses_.get(used, value);
    return next < open_starts_[value + 1] && open_[next].invoked <= by ? &open_[next] : nullptr;
  }

  // Of the calls on one side that offer a value, the one that returns first is as good as any: the
  // other, even an open one, can take its later place. The exception is a removal invoked so late
  // that it would keep an empty result between the two places from preceding some insertion.
  void expand(std::uint32_t at) {
    const Step here = steps_[at];
    const Frontier in = frontier(configurations_[at].first);
    const Frontier out = frontier(configurations_[at].second);
    const SharedMaps::Map used = configurations_[at].third;
    const Moment out_by = outs_.deadline(out);
    const Moment in_by = std::min(ins_.deadline(in), out_by);
    const auto alike = [](const DenseCall& a, const DenseCall& b) {
      return a.value == b.value && a.act == b.act;
    };
    const auto harmless = [&](const DenseCall& removal, const DenseCall& other) {
      return removal.returned < next_empty_[out.first] ||
             removal.invoked <= std::max({other.invoked, here.last_removal, ins_.deadline(in)});
    };
    ins_.candidates(in, in_by, alike, insertions_);
    outs_.candidates(
        out, out_by, [&](auto& a, auto& b) { return alike(a, b) && harmless(a, b); }, removals_);
    const auto step = [&](const DenseCall* insertion, const DenseCall* removal) {
      const bool open = removal->optional || (insertion != nullptr && insertion->optional);
      return Step{insertion, removal, at, std::max(here.last_removal, removal->invoked),
                  here.merit + (open ? -penalty_ : 1)};
    };
    const auto one_more = [&](std::uint32_t value) {
      return uses_.with(used, {value, uses_.get(used, value) + 1});
    };

    // An empty result needs all removals so far to precede all later insertions. It changes
    // nothing, so if it can be placed there is no other choice to try.
    for (const std::uint32_t r : removals_) {
      if (outs_[r].act != Act::see_nothing) continue;
      const Step empty = step(nullptr, &outs_[r]);
      if (empty.last_removal <= ins_.deadline(in))
        return reach(in, outs_.place(out, r), used, empty);
    }
    std::erase_if(removals_, [&](std::uint32_t r) { return outs_[r].act == Act::see_nothing; });

    // Of equal merit, the last to be reached is tried first.
    pairs_.clear();
    for (const std::uint32_t r : removals_) {
      const std::uint32_t value = outs_[r].value;
      const auto match = std::find_if(insertions_.begin(), insertions_.end(),
                                      [&](std::uint32_t i) { return ins_[i].value == value; });
      if (match != insertions_.end()) {
        pairs_.emplace_back(*match - in.first + r - out.first, *match, r);
      } else if (const DenseCall* open = next_open(used, value, in_by)) {
        reach(in, outs_.place(out, r), one_more(value), step(open, &outs_[r]));
      }
    }
    if (const DenseCall* open = next_open(used, any_value_, out_by)) {
      for (const std::uint32_t i : insertions_) {
        const auto is_better = [&](std::uint32_t r) {
          return outs_[r].value == ins_[i].value && harmless(outs_[r], *open);
        };
        if (std::any_of(removals_.begin(), removals_.end(), is_better)) continue;
        reach(ins_.place(in, i), out, one_more(any_value_), step(&ins_[i], open));
      }
    }
    std::sort(pairs_.rbegin(), pairs_.rend());
    for (const auto& [slack, i, r] : pairs_) {
      reach(ins_.place(in, i), outs_.place(out, r), used, step(&ins_[i], &outs_[r]));
    }
  }

  /// Places each call as early as the alignment allows, and then the insertions that are left.
  std::vector<CallId> order_to(std::uint32_t last) {
    std::vector<const Step*> path;
    for (std::uint32_t at = last; at != 0; at = steps_[at].from) path.push_back(&steps_[at]);
    Column<std::pair<Moment, CallId>> timed;
    Moment inserted = 0;
    Moment removed = 0;
    for (; !path.empty(); path.pop_back()) {
      const Step& step = *path.back();
      if (step.in != nullptr) {
        timed.emplace_back(inserted = std::max(inserted, step.in->invoked), step.in->call);
      }
      timed.emplace_back(removed = std::max({removed, inserted, step.out->invoked}),
                         step.out->call);
      if (step.in == nullptr) inserted = removed;
    }
    for (Frontier in = frontier(configurations_[last].first); in.first < ins_.size();
         in = ins_.place(in, in.first)) {
      timed.emplace_back(std::max(inserted, ins_[in.first].invoked), ins_[in.first].call);
    }
    sort_by(timed, end_, [](const auto& call) { return call.first; });
    std::vector<CallId> order;
    order.reserve(timed.size());
    for (const auto& call : timed) order.push_back(call.second);
    return order;
  }

  [[nodiscard]] std::size_t bytes() const {
    return frontiers_.bytes() + configurations_.bytes() + uses_.bytes() + places_.bytes() +
           best_merit_.capacity() * sizeof(std::int64_t) +
           steps_.capacity() * (sizeof(Step) + sizeof(Turn));
  }

  using Turn = std::pair<std::int64_t, std::uint32_t>;

  Moment end_;
  std::uint32_t any_value_;  ///< the value under which open removals are counted
  Watch& watch_;
  Frontiers ins_;
  Frontiers outs_;
  Column<DenseCall> open_;  ///< by value, and then by invocation
  Column<std::uint32_t> open_starts_;
  Column<Moment> next_empty_;  ///< by removal, the first invocation of an empty result from it on

  Interner frontiers_;
  SharedMaps uses_;
  Interner configurations_;
  Interner places_;                  ///< pairs of frontiers
  Column<std::int64_t> best_merit_;  ///< by place
  std::int64_t penalty_ = 0;         ///< for each open call used
  Column<Step> steps_;               ///< by configuration
  std::priority_queue<Turn> agenda_;
  std::vector<std::uint32_t> insertions_;
  std::vector<std::uint32_t> removals_;
  std::vector<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>> pairs_;
};

}  // namespace

Answer align_queue(const DenseHistory& dense, bool witness, Watch& watch) {
  return Alignment(dense, watch).run(witness);
}

}  // namespace plumbline::monitors
