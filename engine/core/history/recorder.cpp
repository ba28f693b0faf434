// Records calls from running threads, and turns them into a Jepsen or an ESS history.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/recorder.hpp>
#include <plumbline/refusal.hpp>

#include "history/late_arguments.hpp"
#include "history/recorded_slots.hpp"

namespace plumbline {
namespace {

/// A value with the ESS keys that came with it.
struct Annotated {
  Value value;
  std::unique_ptr<EssRequest> request{};
  std::unique_ptr<EssReply> reply{};
};

/// A value, or none, in one word: touching fresh memory is most of what recording costs. An odd
/// word is twice an integer plus one, and any other above `null_word` points to an Annotated.
class PackedValue {
 public:
  PackedValue() = default;
  explicit PackedValue(Annotated&& annotated)
      : word_(reinterpret_cast<std::intptr_t>(new Annotated(std::move(annotated)))) {}
  explicit PackedValue(Value&& value) {
    const std::int64_t whole = value.integer();
    if (value.is(Value::Type::integer) && whole > INTPTR_MIN / 2 && whole < INTPTR_MAX / 2) {
      word_ = 2 * whole + 1;
    } else if (value.is_null()) {
      word_ = null_word;
    } else {
      *this = PackedValue(Annotated{std::move(value)});
    }
  }
  explicit PackedValue(std::optional<Value>&& value) {
    if (value) *this = PackedValue(std::move(*value));
  }
  PackedValue(PackedValue&& other) noexcept : word_(std::exchange(other.word_, none_word)) {}
  PackedValue& operator=(PackedValue&& other) noexcept {
    std::swap(word_, other.word_);
    return *this;
  }
  ~PackedValue() { delete annotated(); }

  [[nodiscard]] const Annotated* annotated() const {
    if (word_ % 2 != 0 || word_ == null_word) return nullptr;
    return reinterpret_cast<const Annotated*>(word_);  // NOLINT(performance-no-int-to-ptr)
  }
  [[nodiscard]] std::optional<Value> value() const {
    if (word_ == none_word) return std::nullopt;
    if (word_ == null_word) return Value();
    return word_ % 2 != 0 ? Value(word_ >> 1) : annotated()->value;
  }

 private:
  static constexpr std::intptr_t none_word = 0;
  static constexpr std::intptr_t null_word = 2;
  std::intptr_t word_ = none_word;
};

struct RecordedCall : typed::Stamps {
  const std::string* operation;
  PackedValue input;
  PackedValue key;
  PackedValue output{};  ///< none if it repeats the input
};

const RecordedCall& recorded(const typed::SnapshotCall& seen) {
  return static_cast<const RecordedCall&>(*seen.slot);
}

const EssReply* reply_of(const typed::SnapshotCall& seen) {
  const Annotated* output = seen.status == Status::ok ? recorded(seen).output.annotated() : nullptr;
  return output != nullptr ? output->reply.get() : nullptr;
}

Call call_of(const typed::SnapshotCall& seen) {
  const RecordedCall& slot = recorded(seen);
  const EssReply* reply = reply_of(seen);
  const Value input = *slot.input.value();
  return {.client = seen.client,
          .operation = *slot.operation,
          .key = reply != nullptr && reply->subject ? Value(*reply->subject) : slot.key.value(),
          .input = input,
          .output = seen.status == Status::ok ? slot.output.value().value_or(input) : Value(),
          .invoked = slot.invoked,
          .returned = seen.returned,
          .status = seen.status};
}

/// A version 4 UUID in form only, so that the same run saves as the same bytes.
Uuid numbered_uuid(std::uint64_t seed, std::uint64_t number) {
  Uuid id{};
  for (int byte = 0; byte < 6; ++byte) {
    id[5 - byte] = static_cast<std::uint8_t>(seed >> (8 * byte));
    id[15 - byte] = static_cast<std::uint8_t>(number >> (8 * byte));
  }
  id[6] = 0x40;
  id[8] = 0x80;
  return id;
}

[[noreturn]] void refuse_recorded(const Call& call, std::string_view fault) {
  throw Refusal("history.malformed",
                fmt::format("the call of `{}` by client {} at instant {} {}", call.operation,
                            to_edn(call.client), call.invoked, fault));
}

void require_ess_shape(const Call& call) {
  using Type = Value::Type;
  if (call.client.integer() < 0) refuse_recorded(call, "needs a client number from 0 up");
  if (!call.key->is(Type::string)) refuse_recorded(call, "needs a string as its subject");
  if (!call.input.is_null() && !call.input.is(Type::object)) {
    refuse_recorded(call, "needs an object of fields, or null, as its input");
  }
  if (call.status == Status::ok && (!call.output.is(Type::string) || call.output.text().empty())) {
    refuse_recorded(call, "needs the name of its outcome, given to ok()");
  }
}

void require_ess_detail(const History& history, const EssDetail& detail) {
  using Type = Value::Type;
  const ValuePool& values = history.values;
  const auto lists = [&](ValueId list, Type type) {
    const auto fits = [&](ValueId item) { return values.type(item) == type; };
    const std::span<const ValueId> items = values.items(list);
    return list == absent ||
           (values.type(list) == Type::array && std::all_of(items.begin(), items.end(), fits));
  };
  const auto require = [&](bool holds, std::string_view need) {
    if (!holds) refuse_recorded(history.call(detail.call), need);
  };
  require(lists(detail.rows, Type::string), "needs an array of strings as its rows");
  require(lists(detail.arranged, Type::string), "needs an array of strings as `arranged`");
  require(lists(detail.events, Type::object), "needs an array of objects as its events");
  require(detail.decision_time == absent || values.type(detail.decision_time) == Type::string,
          "needs a string as its decision time");
  require(detail.retry_of == no_call ||
              (detail.retry_of < detail.call &&
               history.client[detail.retry_of] == history.client[detail.call] &&
               history.operation[detail.retry_of] == history.operation[detail.call]),
          "can only retry an earlier call of the same command by the same client");
}

/// The call that was invoked at an instant; `no_call` if it failed, and so was left out.
CallId invoked_at(const History& history, Instant instant) {
  const auto found = std::lower_bound(history.invoked.begin(), history.invoked.end(), instant);
  if (found == history.invoked.end() || *found != instant) return no_call;
  return static_cast<CallId>(found - history.invoked.begin());
}

void add_ess_detail(History& history, CallId call, const typed::SnapshotCall& seen) {
  const Annotated* input = recorded(seen).input.annotated();
  const EssRequest* request = input != nullptr ? input->request.get() : nullptr;
  const EssReply* reply = reply_of(seen);
  const auto held = [&](const Value& value) {
    return value.is_null() ? absent : history.values.intern(value);
  };
  EssDetail detail{.call = call};
  if (request != nullptr) {
    if (request->retry_of) detail.retry_of = invoked_at(history, *request->retry_of);
    detail.decision_time = held(request->decision_time);
    detail.arranged = held(request->arranged);
  }
  if (reply != nullptr) {
    detail.rows = held(reply->rows);
    detail.events = held(reply->events);
  }
  EssDocument& document = *history.ess;
  if (detail.decision_time != absent) document.format = std::max(document.format, 2);
  if (history.input[call] != absent || detail.events != absent || detail.arranged != absent) {
    document.format = 3;
  }
  if (detail.retry_of != no_call || detail.decision_time != absent || detail.arranged != absent ||
      detail.rows != absent || detail.events != absent) {
    require_ess_detail(history, detail);
    document.details.push_back(detail);
  }
}

class RecordedSlots final : public typed::SlotReader {
 public:
  Call invocation(const typed::Stamps& slot) override { return call_of({.slot = &slot}); }
  Value output(const typed::Stamps& slot, CallId /*call*/) override {
    const auto& call = static_cast<const RecordedCall&>(slot);
    std::optional<Value> given = call.output.value();
    return given ? std::move(*given) : *call.input.value();
  }
};

}  // namespace

std::shared_ptr<typed::SlotReader> recorded_slots() { return std::make_shared<RecordedSlots>(); }

void PendingCall::refuse_second_completion() {
  throw Refusal("history.completed-twice",
                "a recorded call is already complete; give each call one completion");
}

void Recorder::Pending::ok() { finish(pending(), Status::ok); }

void Recorder::Pending::ok(Value output) {
  static_cast<RecordedCall&>(pending()).output = PackedValue(std::move(output));
  ok();
}

void Recorder::Pending::ok(Value outcome, EssReply reply) {
  static_cast<RecordedCall&>(pending()).output = PackedValue(Annotated{
      .value = std::move(outcome), .reply = std::make_unique<EssReply>(std::move(reply))});
  ok();
}

Recorder::Pending Recorder::Client::invoke(std::string_view operation, Value input,
                                           std::optional<Value> key) {
  return {log_->append<RecordedCall>(log_->keep(operation), PackedValue(std::move(input)),
                                     PackedValue(std::move(key))),
          *log_};
}

Recorder::Pending Recorder::Client::invoke(std::string_view command, Value input,
                                           std::optional<Value> subject, EssRequest request) {
  Annotated annotated{std::move(input), std::make_unique<EssRequest>(std::move(request))};
  return {log_->append<RecordedCall>(log_->keep(command), PackedValue(std::move(annotated)),
                                     PackedValue(std::move(subject))),
          *log_};
}

Recorder::Recorder() : journal_(typed::SlotType::of<RecordedCall>()) {}

History Recorder::history() const {
  const typed::Snapshot taken = journal_.snapshot();
  History history;
  for (const typed::SnapshotCall& seen : taken.calls) history.add(call_of(seen));
  LateHabits habits = habits_of_a_recorder();
  take_late_arguments(history, habits);
  for (const typed::Fault& fault : taken.faults) {
    history.nemesis.push_back({fault.at, history.values.intern_string(fault.operation),
                               history.values.intern(fault.value)});
  }
  return history;
}

History Recorder::ess_history(std::string spec_digest, std::uint64_t seed) const {
  History history;
  EssDocument& document = history.ess.emplace();
  document.history_id = numbered_uuid(seed, 0);
  document.spec_digest = std::move(spec_digest);
  document.seed = seed;
  const typed::Snapshot taken = journal_.snapshot();
  for (const typed::SnapshotCall& seen : taken.calls) {
    if (seen.status == Status::failed) continue;
    Call call = call_of(seen);
    if (!call.key) call.key = "";
    if (call.status != Status::ok) call.returned = never;
    require_ess_shape(call);
    const CallId id = history.add(call);
    if (call.input.is_null()) history.input[id] = absent;
    document.operation_ids.push_back(numbered_uuid(seed, id + 1));
    document.clients = std::max(document.clients, static_cast<std::uint64_t>(seen.client) + 1);
    add_ess_detail(history, id, seen);
  }
  return history;
}

}  // namespace plumbline
