#include "check/views/row_life.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ess {

bool RowLife::explains(ValueId row, Doubt said) {
  const Read& read = reads_.all[said.read];
  return summary_of(row, read.query).explains(read, said.shown);
}

void RowLife::summarise(ValueId /*row*/, QueryId query, RowSummary& out) {
  meter_.step(stages_.size());
  from_.assign(stages_.size() + 1, {});
  answered_.clear();
  for (std::size_t stage = stages_.size(); stage-- > 0;) {
    const auto [call, ready] = stages_[stage];
    from_[stage] = Earliest::in(visibility(stage, query), ready);
    from_[stage].lower_to(from_[stage + 1]);
    if (call != no_call && history_.status[call] == Status::ok) answered_.push_back(stage);
  }
  out.any.lower_to(from_[0]);
  // A read that must have converged follows the invocation of every call. It cannot stop short of
  // an unanswered call here, since an answer on another row may rest on that.
  out.converged = from_[stages_.size() - 1].seen_after(never - 1);
  if (!rules_.queries[query].read_your_writes) return;

  const auto place = [&](std::size_t stage) {
    const CallId call = stages_[stage].call;
    return std::pair(history_.client[call], history_.returned[call]);
  };
  std::ranges::sort(answered_, {}, place);
  std::size_t latest = 0;  // among the client's calls that have returned
  for (const std::size_t stage : answered_) {
    const auto [client, returned] = place(stage);
    if (latest < stage || place(latest).first != client) latest = stage;
    out.add({client, returned, from_[latest]});
  }
}

}  // namespace plumbline::ess
