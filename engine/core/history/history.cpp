// The members of History: adding, dropping and naming calls.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/history.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline {

std::string to_string(const Uuid& id) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(36, '-');
  char* next = text.data();
#pragma GCC unroll 16
  for (std::size_t i = 0; i < id.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) ++next;
    *next++ = digits[id[i] >> 4];
    *next++ = digits[id[i] & 15];
  }
  return text;
}

const EssDetail* EssDocument::detail(CallId call) const {
  const auto found =
      std::lower_bound(details.begin(), details.end(), call,
                       [](const EssDetail& held, CallId wanted) { return held.call < wanted; });
  return found != details.end() && found->call == call ? &*found : nullptr;
}

CallId History::add(const Call& call) {
  const auto id = static_cast<CallId>(size());
  if (id >= max_calls) {
    throw Refusal("history.too-large", fmt::format("a history may hold {} calls", max_calls));
  }
  const bool ok = call.status == Status::ok;
  if (ok && call.returned == never) {
    throw Refusal("history.returned-without-return-instant",
                  fmt::format("call {} is ok but never returns; give it the instant of its "
                              "return, or mark it unanswered",
                              id));
  }
  if (ok && call.returned < call.invoked) {
    throw Refusal("history.return-before-invoke",
                  fmt::format("call {} returns at {}, before it is invoked at {}; take both "
                              "instants from one monotonic clock",
                              id, call.returned, call.invoked));
  }
  client.push_back(values.intern(call.client));
  operation.push_back(values.intern_string(call.operation));
  if (call.key && call.key->is(Value::Type::keyword)) {
    key.push_back(values.intern_string(call.key->text()));
  } else {
    key.push_back(call.key ? values.intern(*call.key) : absent);
  }
  input.push_back(values.intern(call.input));
  output.push_back(ok ? values.intern(call.output) : absent);
  invoked.push_back(call.invoked);
  returned.push_back(call.returned);
  status.push_back(call.status);
  for (auto* column : {&invoked_line, &returned_line, &file, &request_id}) {
    if (!column->empty()) column->push_back(0);
  }
  return id;
}

void History::keep_only(const std::vector<bool>& kept) {
  std::vector<CallId> late;
  auto next_late = late_arguments.begin();
  for (CallId call = 0, number = 0; call < size(); number += kept[call++] ? 1 : 0) {
    ok_call_left_out = ok_call_left_out || (!kept[call] && status[call] == Status::ok);
    if (next_late == late_arguments.end() || *next_late != call) continue;
    ++next_late;
    if (kept[call]) late.push_back(number);
  }
  late_arguments = std::move(late);
  const auto retain = [&]<class T>(Column<T>& column) {
    std::size_t rows = 0;
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (kept[row]) column[rows++] = column[row];
    }
    column = Column<T>(column.begin(), column.begin() + rows);
  };
  [&](auto&... columns) { (retain(columns), ...); }(client, operation, key, input, output, invoked,
                                                    returned, status, invoked_line, returned_line,
                                                    file, request_id, node);
}

void History::allow_clock_skew(Instant skew) {
  const auto fits = [&](Instant instant) { return instant == never || instant < never - skew; };
  if (skew < 0 || !std::ranges::all_of(returned, fits)) {
    throw Refusal("history.clock-skew",
                  "the clock skew must be 0 or more, and small enough to add to every instant");
  }
  for (Instant& instant : returned) instant += instant == never ? 0 : skew;
  if (!clock) clock.emplace();
  clock->skew += skew;
  clock->client_order = true;
}

Call History::call(CallId id) const {
  return {.client = values.value(client[id]),
          .operation = std::string(values.text(operation[id])),
          .key = key[id] == absent ? std::nullopt : std::optional(values.value(key[id])),
          .input = values.value(input[id]),
          .output = values.value(status[id] == Status::ok ? output[id] : absent),
          .invoked = invoked[id],
          .returned = returned[id],
          .status = status[id]};
}

std::string History::place(CallId id) const {
  const bool has_line = id < invoked_line.size() && invoked_line[id] != 0;
  if (!has_line) {
    if (!ess || id >= ess->operation_ids.size()) return fmt::format("call {}", id);
    return "operation " + to_string(ess->operation_ids[id]);
  }
  std::string words = fmt::format("line {}", invoked_line[id]);
  if (!file.empty()) words.append(" of ").append(values.text(file[id]));
  if (!request_id.empty() && request_id[id] != absent) {
    const Value name = values.value(request_id[id]);
    return fmt::format("request {}, {}", name.is(Value::Type::string) ? name.text() : to_json(name),
                       words);
  }
  const auto shares_line = [&](CallId other) {
    return other < size() && invoked_line[other] == invoked_line[id] &&
           (file.empty() || file[other] == file[id]);
  };
  if (!shares_line(id - 1) && !shares_line(id + 1)) return words;
  return clock || ess ? fmt::format("{}, call {}", words, id)
                      : fmt::format("{}, event {}", words, invoked[id] + 1);
}

CallCounts History::counts() const {
  CallCounts counts;
  const auto count = [&](auto some) {
    std::uint8_t ok = 0;
    std::uint8_t failed = 0;
    for (const Status each : some) {
      ok += each == Status::ok ? 1 : 0;
      failed += each == Status::failed ? 1 : 0;
    }
    counts.ok += ok;
    counts.failed += failed;
  };
  // Compilers count a run of fixed length with vector instructions.
  constexpr std::size_t run = 128;
  std::span<const Status> rest = status;
  for (; rest.size() >= run; rest = rest.subspan(run)) count(rest.first<run>());
  count(rest);
  counts.unanswered = size() - counts.ok - counts.failed;
  return counts;
}

std::size_t History::bytes() const {
  const auto bytes_of = [](const auto&... columns) {
    return (std::span(columns).size_bytes() + ...);
  };
  return values.bytes() +
         bytes_of(client, operation, key, input, output, invoked, returned, status, invoked_line,
                  returned_line, file, request_id, node, late_arguments, nemesis) +
         (ess ? bytes_of(ess->operation_ids, ess->details) : 0);
}

}  // namespace plumbline
