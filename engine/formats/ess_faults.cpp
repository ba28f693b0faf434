#include "ess_faults.hpp"

#include <algorithm>
#include <utility>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "ess_operations.hpp"
#include "ess_scalars.hpp"

namespace plumbline {
namespace {

std::pair<std::uint64_t, std::uint64_t> id_number(const Uuid& id) {
  return {boost::endian::load_big_u64(id.data()), boost::endian::load_big_u64(id.data() + 8)};
}

}  // namespace

void EssFaults::note(Rule rule, CallId position, std::string_view code, std::string_view text) {
  if (std::pair(position, rule) < std::pair(fault_.position, fault_.rule))
    fault_ = {position, rule, code, std::string(text)};
}

[[gnu::always_inline]] inline void EssFaults::check(const EssOperation& operation,
                                                    const EssExtras& extras) {
  const auto require = [&](bool holds, Rule rule, std::string_view code, std::string_view text) {
    if (!holds) [[unlikely]]
      note(rule, count_, code, text);
  };
  // Ids that ascend, as counters and UUIDs of version 7 do, are distinct.
  ids_ascend_ = ids_ascend_ && (count_ == 0 || id_number(last_id_) < id_number(operation.id));
  if (count_ == 0) first_id_ = operation.id;
  last_id_ = operation.id;
  greatest_client_ = std::max(greatest_client_, operation.client);

  require(!operation.upper_case_id, Rule::spelling, "non-canonical-uuid",
          ".operation_id has upper case; write it in lower case");
  require(operation.client <= max_ess_integer, Rule::spelling, "integer-out-of-range",
          ".client is above 2^53-1");
  require(operation.invoked <= max_ess_integer, Rule::spelling, "integer-out-of-range",
          ".invoked_at is above 2^53-1; count from the start of the run");
  require(operation.returned <= max_ess_integer, Rule::spelling, "integer-out-of-range",
          ".returned_at is above 2^53-1; count from the start of the run");
  if (operation.indeterminate) {
    require(!operation.has_returned, Rule::completion, "indeterminate-with-return-instant",
            " is Indeterminate but has `returned_at`; leave that out");
    require(operation.outcome == absent, Rule::completion, "indeterminate-with-outcome",
            " is Indeterminate but has an `outcome`; leave that out");
  } else {
    require(operation.has_returned, Rule::completion, "returned-without-return-instant",
            " is Returned but has no `returned_at`; add it, or make the call Indeterminate");
    require(operation.returned >= operation.invoked, Rule::completion, "return-before-invoke",
            " returns before it is invoked; take both instants from one monotonic clock");
    require(operation.outcome != absent, Rule::completion, "returned-without-outcome",
            " is Returned but has no `outcome`; add it, or make the call Indeterminate");
  }
  if (operation.has_extras || operation.input != absent) check_extras(operation, extras);
}

void EssFaults::check_extras(const EssOperation& operation, const EssExtras& extras) {
  const auto note_key = [&](NewerKey& first, ValueId value, std::string_view name) {
    if (value != absent && first.position == no_call) first = {count_, name};
  };
  note_key(format_2_key_, extras.detail.decision_time, "decision_time");
  note_key(format_3_key_, operation.input, "input");
  note_key(format_3_key_, extras.detail.events, "events");
  note_key(format_3_key_, extras.detail.arranged, "arranged");
  if (operation.indeterminate && extras.detail.rows != absent) {
    note(Rule::completion, count_, "indeterminate-with-rows",
         " is Indeterminate but has `rows`; leave them out");
  }
  if (operation.indeterminate && extras.detail.events != absent) {
    note(Rule::completion, count_, "indeterminate-with-events",
         " is Indeterminate but has `events`; leave them out");
  }
  if (extras.upper_case_retry) {
    note(Rule::retry, count_, "non-canonical-uuid",
         ".retry_of has upper case; write it in lower case");
  }
}

EssFaults::EssFaults(const EssBatch& batch) {
  const EssExtras no_extras;
  const EssExtras* next_extras = batch.extras.data();
  for (const EssOperation& operation : batch.operations) {
    check(operation, operation.has_extras ? *next_extras++ : no_extras);
    ++count_;
  }
}

void EssFaults::append(const EssFaults& later) {
  if (later.count_ == 0) return;
  const Fault& fault = later.fault_;
  if (fault.position != no_call) note(fault.rule, count_ + fault.position, fault.code, fault.text);
  for (NewerKey EssFaults::* key : {&EssFaults::format_2_key_, &EssFaults::format_3_key_}) {
    if ((this->*key).position == no_call && (later.*key).position != no_call)
      this->*key = {count_ + (later.*key).position, (later.*key).name};
  }
  ids_ascend_ = ids_ascend_ && later.ids_ascend_ &&
                (count_ == 0 || id_number(last_id_) < id_number(later.first_id_));
  last_id_ = later.last_id_;
  greatest_client_ = std::max(greatest_client_, later.greatest_client_);
  count_ += later.count_;
}

void EssFaults::require_keys_of(int format) const {
  for (const auto& [first, since] : {std::pair(format_3_key_, 3), std::pair(format_2_key_, 2)}) {
    if (first.position == no_call || format >= since) continue;
    throw Refusal("history.malformed",
                  fmt::format("operations[{}]: `{}` needs the format \"ess-history/{}\"",
                              first.position, first.name, since));
  }
}

void EssFaults::require_none() const {
  if (fault_.position == no_call) return;
  throw Refusal(fmt::format("history.{}", fault_.code),
                fmt::format("operations[{}]{}", fault_.position, fault_.text));
}

}  // namespace plumbline
