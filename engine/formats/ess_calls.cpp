// Validates the operations of an ess-history document against each other, and stores them as calls.

#include "ess_calls.hpp"

#include <algorithm>
#include <utility>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "ess_scalars.hpp"
#include "id_index.hpp"

namespace plumbline {
namespace {

std::pair<std::uint64_t, std::uint64_t> id_number(const Uuid& id) {
  return {boost::endian::load_big_u64(id.data()), boost::endian::load_big_u64(id.data() + 8)};
}

}  // namespace

EssCalls::EssCalls(const ReadOptions& options, Watch& watch)
    : options_(options), growing_(watch, options.keep != nullptr) {
  growing_.history.ess.emplace();
  ledger_.ess.emplace();
}

void EssCalls::add(const EssBatch& batch, const PieceStart& start) {
  if (misshapen_) return;
  require_call_count(position_ + batch.operations.size());
  auto call = static_cast<CallId>(growing_.history.size());
  growing_.begin_piece(batch.values);
  growing_.resize(call + batch.operations.size(), start.scale);

  const EssExtras no_extras;
  const EssExtras* next_extras = batch.extras.data();
  for (const EssOperation& operation : batch.operations) {
    const EssExtras& extras = operation.has_extras ? *next_extras++ : no_extras;
    check(operation, extras);
    const bool kept = !options_.keep || keeps(batch, operation, extras);
    if (options_.keep) {
      ledger_.ess->operation_ids.push_back(operation.id);
      ledger_.client.push_back(
          growing_.history.values.intern_integer(static_cast<std::int64_t>(operation.client)));
      ledger_.operation.push_back(growing_.own(operation.command));
      if (kept) kept_positions_.push_back(position_);
    }
    if (extras.retry_of) {
      retries_.push_back({position_, *extras.retry_of, growing_.history.ess->details.size(), kept});
    }
    if (kept) store(call++, operation, extras);
    ++position_;
  }
  growing_.resize(call);
  growing_.set_other_bytes(ledger_bytes());
  if (batch.misshapen) misshapen_ = fmt::format("operations[{}]: {}", position_, *batch.misshapen);
}

std::size_t EssCalls::ledger_bytes() const {
  return ledger_.bytes() + std::span(kept_positions_).size_bytes() +
         std::span(retries_).size_bytes();
}

bool EssCalls::keeps(const EssBatch& batch, const EssOperation& operation,
                     const EssExtras& extras) const {
  return options_.keep(
      {.key = batch.values.text(operation.subject),
       .operation = batch.values.text(operation.command),
       .status = operation.indeterminate ? Status::unanswered : Status::ok,
       .invoked = static_cast<Instant>(operation.invoked),
       .returned = operation.has_returned ? static_cast<Instant>(operation.returned) : never,
       .id = operation.id,
       .retry_of = extras.retry_of,
       .outcome = batch.values.text(operation.outcome),
       .arranges = extras.detail.arranged != absent});
}

[[gnu::always_inline]] inline void EssCalls::store(CallId call, const EssOperation& operation,
                                                   const EssExtras& extras) {
  History& history = growing_.history;
  history.ess->operation_ids[call] = operation.id;
  history.client[call] = history.values.intern_integer(static_cast<std::int64_t>(operation.client));
  history.operation[call] = growing_.own(operation.command);
  history.key[call] = growing_.own(operation.subject);
  history.input[call] = growing_.own(operation.input);
  history.output[call] = growing_.own(operation.outcome);
  history.invoked[call] = static_cast<Instant>(operation.invoked);
  history.returned[call] =
      operation.has_returned ? static_cast<Instant>(operation.returned) : never;
  history.status[call] = operation.indeterminate ? Status::unanswered : Status::ok;
  if (!operation.has_extras) return;
  history.ess->details.push_back({.call = call,
                                  .rows = growing_.own(extras.detail.rows),
                                  .decision_time = growing_.own(extras.detail.decision_time),
                                  .events = growing_.own(extras.detail.events),
                                  .arranged = growing_.own(extras.detail.arranged)});
}

/// `text` follows `operations[i]`. Of two faults against one rule, the first noted stays.
void EssCalls::note(Rule rule, CallId position, std::string_view code, std::string_view text) {
  if (std::pair(position, rule) >= std::pair(fault_.position, fault_.rule)) return;
  fault_ = {position, rule, fmt::format("history.{}", code),
            fmt::format("operations[{}]{}", position, text)};
}

[[gnu::always_inline]] inline void EssCalls::check(const EssOperation& operation,
                                                   const EssExtras& extras) {
  const auto require = [&](bool holds, Rule rule, std::string_view code, std::string_view text) {
    if (!holds) [[unlikely]]
      note(rule, position_, code, text);
  };
  // Ids that ascend, as counters and UUIDs of version 7 do, are distinct.
  ids_ascend_ = ids_ascend_ && (position_ == 0 || id_number(last_id_) < id_number(operation.id));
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

void EssCalls::check_extras(const EssOperation& operation, const EssExtras& extras) {
  const auto note_key = [&](NewerKey& first, ValueId value, std::string_view name) {
    if (value != absent && first.position == no_call) first = {position_, name};
  };
  note_key(format_2_key_, extras.detail.decision_time, "decision_time");
  note_key(format_3_key_, operation.input, "input");
  note_key(format_3_key_, extras.detail.events, "events");
  note_key(format_3_key_, extras.detail.arranged, "arranged");
  if (operation.indeterminate && extras.detail.rows != absent) {
    note(Rule::completion, position_, "indeterminate-with-rows",
         " is Indeterminate but has `rows`; leave them out");
  }
  if (operation.indeterminate && extras.detail.events != absent) {
    note(Rule::completion, position_, "indeterminate-with-events",
         " is Indeterminate but has `events`; leave them out");
  }
  if (extras.upper_case_retry) {
    note(Rule::retry, position_, "non-canonical-uuid",
         ".retry_of has upper case; write it in lower case");
  }
}

void EssCalls::require_shapes(int format) const {
  if (misshapen_) throw Refusal("history.malformed", *misshapen_);
  for (const auto& [first, since] : {std::pair(format_3_key_, 3), std::pair(format_2_key_, 2)}) {
    if (first.position == no_call || format >= since) continue;
    throw Refusal("history.malformed",
                  fmt::format("operations[{}]: `{}` needs the format \"ess-history/{}\"",
                              first.position, first.name, since));
  }
}

void EssCalls::check_clients(std::uint64_t clients) {
  if (greatest_client_ < clients) return;
  for (CallId position = 0; position < position_; ++position) {
    const auto client =
        static_cast<std::uint64_t>(growing_.history.values.integer(ledger().client[position]));
    if (client < clients) continue;
    return note(
        Rule::client, position, "client-out-of-range",
        fmt::format(".client is {}, but `clients` is {} and they count from 0", client, clients));
  }
}

void EssCalls::check_ids() {
  if (ids_ascend_ && retries_.empty()) return;
  const History& all = ledger();
  const Column<Uuid>& ids = all.ess->operation_ids;
  growing_.set_other_bytes(ledger_bytes() + IdIndex::bytes_for(ids.size()));
  const IdIndex index(ids);
  if (const CallId repeat = index.first_repeat(); repeat != no_call) {
    note(Rule::duplicate, repeat, "duplicate-operation",
         fmt::format(" has the id {} of operations[{}]; give each operation its own",
                     to_string(ids[repeat]), index.find(ids[repeat])));
  }
  for (const Retry& retry : retries_) {
    CallId original = index.find(retry.original);
    if (original >= retry.position || all.client[original] != all.client[retry.position] ||
        all.operation[original] != all.operation[retry.position]) {
      return note(Rule::retry, retry.position, "retry-of-unknown",
                  fmt::format(".retry_of is {}, which is not an earlier operation with the same "
                              "client and command",
                              to_string(retry.original)));
    }
    if (!retry.kept) continue;
    if (options_.keep) {
      const auto kept = std::lower_bound(kept_positions_.begin(), kept_positions_.end(), original);
      original = *kept == original ? static_cast<CallId>(kept - kept_positions_.begin()) : no_call;
    }
    growing_.history.ess->details[retry.detail].retry_of = original;
  }
}

History EssCalls::finish(EssDocument header) {
  check_clients(header.clients);
  check_ids();
  if (fault_.position != no_call) throw Refusal(fault_.code, fault_.text);
  EssDocument& document = *growing_.history.ess;
  header.operation_ids = std::move(document.operation_ids);
  header.details = std::move(document.details);
  document = std::move(header);
  return std::move(growing_.history);
}

}  // namespace plumbline
