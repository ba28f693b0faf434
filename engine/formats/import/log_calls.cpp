#include "import/log_calls.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "id_index.hpp"
#include "value/spelling.hpp"

namespace plumbline::importing {

LogCalls::LogCalls(const ImportJob& job, const Adapter& adapter, Watch& watch)
    : job_(job), adapter_(adapter), growing_(watch, false), history_(growing_.history) {
  history_.ess.emplace().spec_digest = job.spec_digest;
}

void LogCalls::add(const LogBatch& batch, const PieceStart& start) {
  if (history_.size() == 0 && start.position.line == 1 && start.position.byte > 0 &&
      !batch.text.empty()) {
    hash_.add(byte_order_mark);
  }
  hash_.add(batch.text);
  auto call = static_cast<CallId>(history_.size());
  const std::size_t calls = call + batch.lines.size();
  growing_.begin_piece(batch.values);
  growing_.set_other_bytes(calls * (sizeof(Origin) + 2 * sizeof(LogInstant)));
  growing_.resize(calls, start.scale);
  const auto grow = [&](auto& column) {
    column.reserve(history_.status.capacity());
    column.resize(calls);
  };
  grow(origins_);
  grow(invoked_);
  grow(returned_);
  for (const LogLine& line : batch.lines) store(call++, line, start.position.line + line.breaks);
  if (!batch.bad) return;
  throw Refusal(batch.bad->code, fmt::format("line {}: {}", start.position.line + batch.bad->breaks,
                                             batch.bad->fault));
}

void LogCalls::store(CallId call, const LogLine& line, std::size_t number) {
  if (number > std::numeric_limits<std::uint32_t>::max()) {
    throw Refusal("history.too-large", "the log has more than 2^32-1 lines; split it");
  }
  const bool answered = line.status == Status::ok;
  origins_[call] = {static_cast<std::uint32_t>(number), growing_.own(line.correlation), line.found};
  invoked_[call] = line.invoked;
  returned_[call] = line.returned;
  if (has(call, invoked_at)) require_one_clock(line.invoked, invoked_at, number);
  if (has(call, returned_at) && answered) require_one_clock(line.returned, returned_at, number);
  const auto next_client = static_cast<ValueId>(small_integers + clients_.size());
  history_.ess->operation_ids[call] = line.id;
  history_.client[call] =
      clients_.try_emplace(growing_.own(line.client), next_client).first->second;
  history_.operation[call] = growing_.own(line.command);
  history_.key[call] = growing_.own(line.subject);
  history_.input[call] = growing_.own(line.input);
  history_.output[call] = answered ? growing_.own(line.outcome) : absent;
  history_.returned[call] = never;
  history_.status[call] = line.status;
  if (line.input != absent) history_.ess->format = 3;
  const ValueId listed = answered ? growing_.own(line.rows) : absent;
  if (has(call, retry_of)) retries_.push_back({history_.ess->details.size(), line.retry_of});
  if (has(call, retry_of) || listed != absent) {
    history_.ess->details.push_back({.call = call, .rows = listed});
  }
}

void LogCalls::require_one_clock(LogInstant instant, Field field, std::size_t number) {
  if (!date_times_) date_times_ = is_date_time(instant);
  if (date_times_ == is_date_time(instant)) return;
  throw Refusal(
      "import.field-malformed",
      fmt::format("line {}: `{}` is {}, unlike the log's first instant; log all in one way", number,
                  field_names[field], *date_times_ ? "a number" : "a date and time"));
}

void LogCalls::refuse(CallId call, const std::string& code, const std::string& fault) const {
  throw Refusal(code, fmt::format("line {}: {}", origins_[call].line, fault));
}

void LogCalls::generate_ids(const Sha256Digest& digest) {
  std::string bytes(digest.begin(), digest.end());
  bytes.resize(digest.size() + 8);
  for (CallId call = 0; call < history_.size(); ++call) {
    if (has(call, operation_id)) continue;
    for (std::size_t i = 0; i < 4; ++i) {
      bytes[bytes.size() - 1 - i] = static_cast<char>(origins_[call].line >> 8 * i);
    }
    history_.ess->operation_ids[call] = hashed_uuid(bytes);
  }
}

void LogCalls::require_distinct_ids(CallId repeat) const {
  if (repeat == no_call) return;
  const Column<Uuid>& ids = history_.ess->operation_ids;
  std::string lines;
  for (CallId call = 0; call < ids.size(); ++call) {
    if (ids[call] != ids[repeat]) continue;
    lines += (lines.empty() ? "line " : ", line ") + std::to_string(origins_[call].line);
  }
  const ValueId correlation = origins_[repeat].correlation;
  throw Refusal(
      "import.duplicate-operation",
      fmt::format("{} have the `operation_id` {}; log each call once, under its own id", lines,
                  correlation == absent ? to_string(ids[repeat])
                                        : excerpt(history_.values.text(correlation))));
}

void LogCalls::require_fields() const {
  constexpr FieldSet of_any_call = set_of(client) | set_of(command) | set_of(subject_key) |
                                   set_of(invoked_at) | set_of(completion);
  constexpr FieldSet of_an_answer = set_of(returned_at) | set_of(outcome);
  std::size_t count = 0;
  std::string entries;
  for (CallId call = 0; call < history_.size(); ++call) {
    const unsigned needed = of_any_call | (history_.status[call] == Status::ok ? of_an_answer : 0);
    const unsigned missing = needed & ~origins_[call].found;
    if (missing == 0) continue;
    const ValueId correlation = origins_[call].correlation;
    const std::string id = !has(call, operation_id) ? ""
                           : correlation == absent
                               ? " (" + to_string(history_.ess->operation_ids[call]) + ")"
                               : " (" + printable(excerpt(history_.values.text(correlation))) + ")";
    for (const Field field :
         {client, command, subject_key, invoked_at, completion, returned_at, outcome}) {
      if ((missing & set_of(field)) == 0) continue;
      const std::string& pointer = adapter_.pointers[field];
      entries += fmt::format("\n  line {}{}: `{}`, {}", origins_[call].line, id, field_names[field],
                             pointer.empty() ? "absent in the adapter" : "at " + excerpt(pointer));
      ++count;
    }
  }
  if (count == 0) return;
  throw Refusal(
      "import.missing-fields",
      fmt::format("{} required field{} missing, and none is guessed; log them or mend the "
                  "adapter:{}",
                  count, count == 1 ? " is" : "s are", entries));
}

const History& LogCalls::finish() {
  EssDocument& document = *history_.ess;
  const Sha256Digest digest = hash_.finish();
  std::copy_n(digest.begin(), document.history_id.size(), document.history_id.begin());
  document.clients = clients_.size();
  generate_ids(digest);
  const IdIndex index(document.operation_ids);
  require_distinct_ids(index.first_repeat());
  require_fields();
  if (history_.size() == 0) throw Refusal("history.no-clients", "the log has no calls");
  for (CallId call = 0; call < history_.size(); ++call) {
    if (history_.status[call] != Status::ok || returned_[call] >= invoked_[call]) continue;
    refuse(call, "history.return-before-invoke",
           "`returned_at` is before `invoked_at`; take both from one monotonic clock");
  }
  for (const Retry& retry : retries_) {
    EssDetail& detail = document.details[retry.detail];
    detail.retry_of = index.find(retry.original);
    if (detail.retry_of >= detail.call ||
        history_.client[detail.retry_of] != history_.client[detail.call] ||
        history_.operation[detail.retry_of] != history_.operation[detail.call]) {
      refuse(detail.call, "history.retry-of-unknown",
             "`retry_of` names no earlier line with the same client and command");
    }
  }
  instants_changed_ = fit_instants(invoked_, returned_, history_);
  return history_;
}

void LogCalls::for_each_gap(const std::function<void(const Gap&)>& visit) const {
  const ValuePool& values = history_.values;
  const std::optional<ValueId> read_outcome = values.find("read");
  std::vector<bool> is_view(values.size());
  for (const std::string& view : job_.views) {
    if (const std::optional<ValueId> name = values.find(view)) is_view[*name] = true;
  }
  std::string prose;
  for (CallId call = 0; call < history_.size(); ++call) {
    const Origin& origin = origins_[call];
    const auto gap = [&](Field field, std::string_view written) {
      visit({origin.line, field_names[field], written});
    };
    const bool answered = history_.status[call] == Status::ok;
    if (answered && !has(call, rows) &&
        (is_view[history_.operation[call]] || history_.output[call] == read_outcome)) {
      gap(rows, "left out, so this read is not judged");
    }
    if (!has(call, operation_id) || origin.correlation != absent) {
      prose = "generated as ";
      prose += to_string(history_.ess->operation_ids[call]);
      if (origin.correlation != absent)
        prose.append(" from ").append(excerpt(values.text(origin.correlation)));
      gap(operation_id, prose);
    }
    for (const Field field : {returned_at, outcome, rows}) {
      if (!answered && has(call, field)) gap(field, "left out, since the call is Indeterminate");
    }
    if (has(call, input) && history_.input[call] == absent) {
      gap(input, "left out, since ess-history/3 cannot spell one of its numbers");
    }
  }
  if (instants_changed_) {
    for (const Field field : {invoked_at, returned_at})
      visit({0, field_names[field], *instants_changed_});
  }
  visit({0, "seed", "0, since a log has none"});
}

}  // namespace plumbline::importing
