// Validates the operations of an ess-history document against each other, and stores them as calls.

#include "ess_calls.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "id_index.hpp"

namespace plumbline {
namespace {

template <class Own>
[[gnu::always_inline]] inline void store(const EssOperation& operation, const Own& own,
                                         const CallColumns& columns, CallId call) {
  columns.operation_ids[call] = operation.id;
  columns.client[call] = own(operation.client_id);
  columns.operation[call] = own(operation.command);
  columns.key[call] = own(operation.subject);
  columns.input[call] = own(operation.input);
  columns.output[call] = own(operation.outcome);
  columns.invoked[call] = static_cast<Instant>(operation.invoked);
  columns.returned[call] =
      operation.has_returned ? static_cast<Instant>(operation.returned) : never;
  columns.status[call] = operation.indeterminate ? Status::unanswered : Status::ok;
}

}  // namespace

EssCalls::EssCalls(const ReadOptions& options, Watch& watch)
    : options_(options), growing_(watch, options.keep != nullptr) {
  growing_.history.ess.emplace();
  ledger_.ess.emplace();
}

EssSink EssCalls::sink() {
  const auto store_all = [this](EssBatch& batch) {
    if (!batch.copier) return;
    const auto own = [&](ValueId id) { return batch.copier->copied(id); };
    growing_.fill([&](const CallColumns columns) {
      CallId call = batch.first_call;
      for (const EssOperation& operation : batch.operations) store(operation, own, columns, call++);
    });
    batch.copier.reset();
  };
  return {.prepare = [](EssBatch& batch) { batch.faults = EssFaults(batch); },
          .commit = [this](EssBatch& batch, const PieceStart& start) { add(batch, start); },
          .complete = store_all};
}

void EssCalls::add(EssBatch& batch, const PieceStart& start) {
  if (misshapen_) return;
  require_call_count(faults_.count() + batch.operations.size());
  const CallId first = batch.first_call = static_cast<CallId>(growing_.history.size());
  growing_.begin_piece(batch.values);
  growing_.resize(first + batch.operations.size(), start.scale);
  if (options_.keep) {
    add_kept(batch, first);
  } else {
    for (const EssExtras& extras : batch.extras)
      add_extras(extras, first + static_cast<CallId>(extras.operation));
    batch.copier = growing_.end_piece();
  }
  faults_.append(batch.faults);
  growing_.set_other_bytes(ledger_bytes());
  if (batch.misshapen)
    misshapen_ = fmt::format("operations[{}]: {}", faults_.count(), *batch.misshapen);
}

void EssCalls::add_kept(const EssBatch& batch, CallId first_call) {
  const auto own = [&](ValueId id) { return growing_.own(id); };
  const CallColumns columns = growing_.columns();
  const EssExtras no_extras;
  const EssExtras* next_extras = batch.extras.data();
  CallId call = first_call;
  CallId position = faults_.count();
  for (const EssOperation& operation : batch.operations) {
    const EssExtras& extras = operation.has_extras ? *next_extras++ : no_extras;
    const bool kept = keeps(batch, operation, extras);
    ledger_.ess->operation_ids.push_back(operation.id);
    ledger_.client.push_back(own(operation.client_id));
    ledger_.operation.push_back(own(operation.command));
    if (operation.has_extras) add_extras(extras, kept ? call : no_call);
    if (kept) {
      kept_positions_.push_back(position);
      store(operation, own, columns, call++);
    }
    ++position;
  }
  growing_.resize(call);
}

/// `call` is `no_call` for an operation that is left out.
void EssCalls::add_extras(const EssExtras& extras, CallId call) {
  auto& details = growing_.history.ess->details;
  if (extras.retry_of) {
    retries_.push_back({faults_.count() + static_cast<CallId>(extras.operation), *extras.retry_of,
                        details.size(), call != no_call});
  }
  if (call == no_call) return;
  details.push_back({.call = call,
                     .rows = growing_.own(extras.detail.rows),
                     .decision_time = growing_.own(extras.detail.decision_time),
                     .events = growing_.own(extras.detail.events),
                     .arranged = growing_.own(extras.detail.arranged)});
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

void EssCalls::require_shapes(int format) const {
  if (misshapen_) throw Refusal("history.malformed", *misshapen_);
  faults_.require_keys_of(format);
}

void EssCalls::check_clients(std::uint64_t clients) {
  if (faults_.greatest_client() < clients) return;
  for (CallId position = 0; position < faults_.count(); ++position) {
    const auto client =
        static_cast<std::uint64_t>(growing_.history.values.integer(ledger().client[position]));
    if (client < clients) continue;
    return faults_.note(
        Rule::client, position, "client-out-of-range",
        fmt::format(".client is {}, but `clients` is {} and they count from 0", client, clients));
  }
}

void EssCalls::check_ids() {
  if (faults_.ids_ascend() && retries_.empty()) return;
  const History& all = ledger();
  const Column<Uuid>& ids = all.ess->operation_ids;
  growing_.set_other_bytes(ledger_bytes() + IdIndex::bytes_for(ids.size()));
  const IdIndex index(ids);
  if (const CallId repeat = index.first_repeat(); repeat != no_call) {
    faults_.note(Rule::duplicate, repeat, "duplicate-operation",
                 fmt::format(" has the id {} of operations[{}]; give each operation its own",
                             to_string(ids[repeat]), index.find(ids[repeat])));
  }
  for (const Retry& retry : retries_) {
    CallId original = index.find(retry.original);
    if (original >= retry.position || all.client[original] != all.client[retry.position] ||
        all.operation[original] != all.operation[retry.position]) {
      return faults_.note(
          Rule::retry, retry.position, "retry-of-unknown",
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
  faults_.require_none();
  EssDocument& document = *growing_.history.ess;
  header.operation_ids = std::move(document.operation_ids);
  header.details = std::move(document.details);
  document = std::move(header);
  return std::move(growing_.history);
}

}  // namespace plumbline
