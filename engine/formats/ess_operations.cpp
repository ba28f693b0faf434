// Parses the operations of an ess-history document.

#include "ess_operations.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/format.h>

#include "ess_scalars.hpp"
#include "io/json_pieces.hpp"

namespace plumbline {
namespace {

/// The required keys come first.
enum class EssKey : std::uint8_t {
  operation_id,
  client,
  command,
  subject_key,
  invoked_at,
  completion,
  returned_at,
  outcome,
  rows,
  retry_of,
  decision_time,
  input,
  events,
  arranged,
};
constexpr std::array<std::string_view, 14> ess_key_names = {
    "operation_id",  "client",      "command", "subject_key", "invoked_at",
    "completion",    "returned_at", "outcome", "rows",        "retry_of",
    "decision_time", "input",       "events",  "arranged"};
constexpr std::size_t uuid_length = 36;
constexpr unsigned required_ess_keys = (1U << static_cast<unsigned>(EssKey::returned_at)) - 1;

// The place of a misshapen operation is its index, so these faults need none in the text.

[[noreturn, gnu::noinline]] void refuse_ess_key(std::string_view name) {
  throw BadText(nullptr, "an operation has no key " + excerpt(name));
}

[[noreturn, gnu::noinline]] void refuse_missing_ess_key(unsigned missing) {
  throw BadText(nullptr,
                fmt::format("the key `{}` is missing", ess_key_names[std::countr_zero(missing)]));
}

[[noreturn, gnu::noinline]] void refuse_ess_value(EssKey key, std::string_view wanted) {
  throw BadText(nullptr,
                fmt::format("`{}` must be {}", ess_key_names[static_cast<int>(key)], wanted));
}

EssKey ess_key_named(std::string_view name) {
  // Unrolled, each comparison is against a constant.
#pragma GCC unroll 14
  for (std::size_t i = 0; i < ess_key_names.size(); ++i) {
    if (is_spelled(name, ess_key_names[i])) return static_cast<EssKey>(i);
  }
  refuse_ess_key(name);
}

[[gnu::noinline]] void require_stringified_numbers(const ValuePool& values, ValueId id,
                                                   EssKey key) {
  if (id >= small_integers) return;
  const Value::Type type = values.type(id);
  if (type == Value::Type::integer || type == Value::Type::number) {
    const std::string spelling = to_json(values.value(id));
    if (is_stringified_number(spelling)) return;
    refuse_ess_value(
        key, "written with numbers as JSON.stringify spells them, unlike " + excerpt(spelling));
  }
  for (const ValueId item : values.items(id)) require_stringified_numbers(values, item, key);
}

class EssParser final : public JsonPieceParser {
 public:
  explicit EssParser(EssSink sink)
      : JsonPieceParser(true, Numbers::as_spelled), sink_(std::move(sink)) {}

  void prepare() override { sink_.prepare(batch_); }
  void commit(const PieceStart& start) override { sink_.commit(batch_, start); }
  void complete() override { sink_.complete(batch_); }

 private:
  void clear() override {
    batch_.values.clear();
    batch_.operations.clear();
    batch_.extras.clear();
    batch_.misshapen.reset();
  }

  void drop_last() override {
    if (batch_.operations.back().has_extras) batch_.extras.pop_back();
    batch_.operations.pop_back();
  }

  void misshapen(const BadText& fault) override { batch_.misshapen = fault.what(); }

  [[gnu::flatten]] void read(Piece& /*piece*/) override {
    // An operation that is built elsewhere and copied would wait for each of its narrow stores.
    EssOperation& operation = batch_.operations.emplace_back();
    try {
      read(operation);
    } catch (...) {
      drop_last();
      throw;
    }
  }

  void read(EssOperation& operation) {
    unsigned seen = 0;
    json_.members(keys_, ess_key_named, [&](EssKey key, std::string_view name) {
      const unsigned bit = 1U << static_cast<unsigned>(key);
      if ((seen & bit) != 0) refuse_repeated_key(nullptr, name);
      seen |= bit;
      read_member(key, operation);
    });
    if (const unsigned missing = required_ess_keys & ~seen) refuse_missing_ess_key(missing);
  }

  void read_member(EssKey key, EssOperation& operation) {
    switch (key) {
      case EssKey::operation_id:
        operation.upper_case_id = uuid(key, operation.id);
        break;
      case EssKey::client:
        operation.client = integer(key);
        operation.client_id =
            batch_.values.intern_integer(static_cast<std::int64_t>(operation.client));
        break;
      case EssKey::command:
        operation.command = name(key);
        break;
      case EssKey::subject_key:
        operation.subject = batch_.values.intern_padded(string(key));
        break;
      case EssKey::invoked_at:
        operation.invoked = integer(key);
        break;
      case EssKey::completion: {
        if (json_.take_word(R"("Returned")")) break;
        const std::string_view completion = string(key);
        operation.indeterminate = !is_spelled(completion, "Returned");
        if (operation.indeterminate && completion != "Indeterminate") {
          refuse_ess_value(key, R"("Returned" or "Indeterminate")");
        }
        break;
      }
      case EssKey::returned_at:
        operation.has_returned = !json_.take_null();
        if (operation.has_returned) operation.returned = integer(key);
        break;
      case EssKey::outcome:
        if (!json_.take_null()) operation.outcome = name(key);
        break;
      case EssKey::input:
        if (json_.peek() != '{') refuse_ess_value(key, "an object");
        operation.input = intern(batch_.values);
        require_stringified_numbers(batch_.values, operation.input, key);
        break;
      default:
        if ((key == EssKey::rows || key == EssKey::retry_of) && json_.take_null()) break;
        if (!operation.has_extras)
          batch_.extras.push_back({.operation = batch_.operations.size() - 1});
        operation.has_extras = true;
        read_extra(key, batch_.extras.back());
    }
  }

  [[gnu::noinline]] void read_extra(EssKey key, EssExtras& extras) {
    if (key == EssKey::retry_of) {
      extras.upper_case_retry = uuid(key, extras.retry_of.emplace());
    } else if (key == EssKey::decision_time) {
      const std::string_view time = string(key);
      if (!is_decision_time(time)) {
        refuse_ess_value(key, "a UTC instant like 2026-10-04T12:00:00.5Z, with no trailing zero");
      }
      extras.detail.decision_time = batch_.values.intern_padded(time);
    } else if (key == EssKey::events) {
      extras.detail.events = array(key, "an array of {\"event\": string, \"payload\": object}",
                                   [&](ValueId item) { return is_event(item); });
      require_stringified_numbers(batch_.values, extras.detail.events, key);
    } else {
      (key == EssKey::rows ? extras.detail.rows : extras.detail.arranged) =
          array(key, "an array of strings",
                [&](ValueId item) { return batch_.values.type(item) == Value::Type::string; });
    }
  }

  [[nodiscard]] bool is_event(ValueId id) const {
    const ValuePool& values = batch_.values;
    const std::span<const ValueId> members = values.items(id);
    return values.type(id) == Value::Type::object && members.size() == 4 &&
           values.text(members[0]) == "event" && values.type(members[1]) == Value::Type::string &&
           values.text(members[2]) == "payload" && values.type(members[3]) == Value::Type::object;
  }

  template <class Fits>
  ValueId array(EssKey key, std::string_view wanted, const Fits& fits) {
    if (json_.peek() != '[') refuse_ess_value(key, wanted);
    const ValueId id = intern(batch_.values);
    const std::span<const ValueId> items = batch_.values.items(id);
    if (!std::all_of(items.begin(), items.end(), fits)) refuse_ess_value(key, wanted);
    return id;
  }

  std::uint64_t integer(EssKey key) {
    std::uint64_t whole = 0;
    return json_.take_whole(whole) ? whole : large_integer(key);
  }

  [[gnu::noinline]] std::uint64_t large_integer(EssKey key) {
    const std::string_view token = json_.token();
    const std::optional<std::uint64_t> whole = unsigned_of(token);
    if (!whole) refuse_ess_value(key, "a plain integer from 0 to 2^53-1");
    return *whole;
  }

  std::string_view string(EssKey key) {
    if (json_.peek() != '"') refuse_ess_value(key, "a string");
    return json_.string();
  }

  ValueId name(EssKey key) {
    const std::string_view text = string(key);
    if (text.empty()) refuse_ess_value(key, "a string that is not empty");
    return batch_.values.intern_padded(text);
  }

  /// Returns whether it has upper case.
  bool uuid(EssKey key, Uuid& id) {
    UuidSpelling spelling = UuidSpelling::invalid;
    const auto is_uuid = [&](std::string_view text) {
      return (spelling = read_uuid(text, id)) != UuidSpelling::invalid;
    };
    if (!json_.take_string(uuid_length, is_uuid)) is_uuid(string(key));
    if (spelling == UuidSpelling::invalid) refuse_ess_value(key, "a UUID of 8-4-4-4-12 digits");
    return spelling == UuidSpelling::upper_case;
  }

  EssSink sink_;
  EssBatch batch_;
  KeyOrder<EssKey> keys_;
};

}  // namespace

std::unique_ptr<PieceParser> make_ess_parser(EssSink sink) {
  return std::make_unique<EssParser>(std::move(sink));
}

}  // namespace plumbline
