// The groupings that need no links, and the changes by which unnamed writers are placed.

#include "partition/grouping.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include <plumbline/detail/partitions.hpp>

namespace plumbline::ess {

Grouping::Grouping(const Calls& calls) : calls_(&calls), whole_(calls.system().entities.size()) {
  for (CallId call = 0; call < calls.codes().size(); ++call) {
    if (calls.is_command(call) && calls.shape(call).anonymous) move(call, left_out);
  }
}

Grouping::Grouping(const Calls& calls, std::span<const CallId> members, ValueId key)
    : calls_(&calls),
      keys_(calls.codes().size(), left_out),
      joints_{key},
      whole_(calls.system().entities.size()) {
  for (const CallId call : members) keys_[call] = key;
}

Column<ValueId>& Grouping::own_keys() {
  if (keys_.empty()) keys_.assign(calls_->subjects().begin(), calls_->subjects().end());
  return keys_;
}

CallId Grouping::call_reaching(Index entity, ValueId row) const {
  if (const auto all = reaching_entity_.find(entity); all != reaching_entity_.end())
    return all->second;
  const auto one = reaching_subject_.find(row);
  return one != reaching_subject_.end() ? one->second : no_call;
}

bool Grouping::can_be_moved(CallId writer) const {
  return calls_->history().status[writer] == Status::unanswered &&
         !calls_->command(writer).subject && !is_joint(keys()[writer]);
}

void Grouping::move(CallId call, ValueId key) { own_keys()[call] = key; }

void Grouping::join_writers(std::span<const Candidate> candidates) {
  if (writers_.empty()) return;
  boost::unordered_flat_set<ValueId> merged;
  ValueId name = writers_key_;
  const auto add = [&](ValueId key) {
    if (merged.insert(key).second && !calls_->name_of(key).text().empty() &&
        (name == writers_key_ || key_before(calls_->history().values, key, name))) {
      name = key;
    }
  };
  for (const Candidate& candidate : candidates) add(candidate.key);
  for (const CallId writer : writers_) {
    if (is_joint(keys()[writer])) add(keys()[writer]);
  }
  for (ValueId& key : own_keys()) {
    if (merged.contains(key)) key = name;
  }
  for (const CallId writer : writers_) move(writer, name);
  if (prepared_ && merged.contains(*prepared_)) prepared_ = name;
  joints_.insert(name);
}

}  // namespace plumbline::ess
