// Writes calls as Jepsen events, so that they read back with the same keys, values and precedence.

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "history/late_arguments.hpp"
#include "independence.hpp"
#include "jepsen_events.hpp"
#include "writers.hpp"

namespace plumbline {
namespace {

struct EventToWrite {
  enum class Of : std::uint8_t { invocation, completion, nemesis };
  Instant at;
  Of of;
  std::uint32_t index;  ///< among the entries or the nemesis events
};

/// At equal instants invocations come first, which keeps those calls concurrent. Where each
/// client's own order counts, the calls keep theirs instead, and their times say what is
/// concurrent.
std::vector<EventToWrite> events_in_order(const Chosen& chosen) {
  using Of = EventToWrite::Of;
  const History& history = chosen.history;
  const Clock clock = history.clock.value_or(Clock());
  std::vector<EventToWrite> events;
  events.reserve(2 * chosen.entries.size());
  for (std::uint32_t i = 0; i < chosen.entries.size(); ++i) {
    const Instant invoked = history.invoked[chosen.entries[i].call];
    const Instant returned = history.returned[chosen.entries[i].call];
    events.push_back({invoked, Of::invocation, i});
    if (returned != never) {
      events.push_back({std::max(invoked, returned - clock.skew), Of::completion, i});
    } else if (chosen.status(chosen.entries[i]) == Status::failed) {
      events.push_back({invoked, Of::completion, i});
    }
  }
  for (std::uint32_t i = 0; chosen.whole && i < history.nemesis.size(); ++i) {
    events.push_back({history.nemesis[i].at, Of::nemesis, i});
  }
  std::sort(events.begin(), events.end(), [&](const EventToWrite& a, const EventToWrite& b) {
    if (clock.client_order) return std::tie(a.at, a.index, a.of) < std::tie(b.at, b.index, b.of);
    return std::tie(a.at, a.of, a.index) < std::tie(b.at, b.of, b.index);
  });
  return events;
}

/// A process has one call at a time and retires after `info`; a client need do neither. So a client
/// uses its own number when it can, and otherwise one that nobody has.
class ProcessNumbers {
 public:
  explicit ProcessNumbers(const Chosen& chosen) {
    const History& history = chosen.history;
    for (const Entry& entry : chosen.entries) {
      const ValueId client = history.client[entry.call];
      const auto [idle, is_new] = idle_.try_emplace(client);
      if (!is_new || history.values.type(client) != Value::Type::integer) continue;
      idle->second.push_back(history.values.integer(client));
      clients_.insert(history.values.integer(client));
    }
  }

  std::int64_t acquire(ValueId client) {
    std::vector<std::int64_t>& idle = idle_[client];
    if (idle.empty()) {
      while (clients_.contains(fresh_)) ++fresh_;
      return fresh_++;
    }
    const std::int64_t number = idle.back();
    idle.pop_back();
    return number;
  }
  void release(ValueId client, std::int64_t number) { idle_[client].push_back(number); }

 private:
  std::unordered_map<ValueId, std::vector<std::int64_t>> idle_;
  std::unordered_set<std::int64_t> clients_;
  std::int64_t fresh_ = 0;
};

enum class KeysAs : std::uint8_t { pairs, field, nothing };

/// Keys are written as the file had them, unless a reader could then not tell what is meant.
KeysAs keys_to_write_as(const Chosen& chosen) {
  const History& history = chosen.history;
  if (history.key_spelling == KeySpelling::declared_pairs) return KeysAs::pairs;
  const bool wrapped = history.key_spelling == KeySpelling::inferred_pairs &&
                       std::ranges::none_of(chosen.entries, [&](Entry entry) {
                         return history.key[entry.call] <= null_id;
                       });
  bool plain_is_clear = false;
  bool keyed = false;
  for (const Entry& entry : chosen.entries) {
    const ValueId input = history.input[entry.call];
    const auto shows = [&](ValueId first, ValueId second) {
      return wrapping_shown_by(history.values, history.values.text(history.operation[entry.call]),
                               first, second);
    };
    if (wrapped && shows(history.key[entry.call], input) == Wrapping::pairs) return KeysAs::pairs;
    const std::span<const ValueId> items = history.values.items(input);
    const bool pair = history.values.type(input) == Value::Type::array && items.size() == 2;
    plain_is_clear = plain_is_clear || !pair || shows(items[0], items[1]) == Wrapping::plain;
    keyed = keyed || history.key[entry.call] != absent;
  }
  return plain_is_clear && !keyed ? KeysAs::nothing : KeysAs::field;
}

class EventWriter {
 public:
  EventWriter(const ValuePool& values, Format format, std::string& out)
      : values_(values), format_(format), edn_(format == Format::edn), out_(out) {}

  void start(const Value& process, EventType type, ValueId operation) {
    out_ += edn_ ? "{:process " + to_edn(process) : "{\"process\":" + to_json(process);
    field("type");
    name(event_type_names[static_cast<std::size_t>(type)]);
    field("f");
    values_.type(operation) == Value::Type::string ? name(values_.text(operation))
                                                   : pooled(operation);
  }

  void time(Instant at, const std::optional<Clock>& clock) {
    if (!clock) return;
    field("time");
    out_ += spell_time(at, *clock);
  }

  void word(std::string_view label, std::string_view text) {
    field(label);
    name(text);
  }

  void finish(ValueId key, ValueId value, KeysAs keys) {
    if (keys == KeysAs::field) {
      field("key");
      pooled(key);
    }
    field("value");
    if (keys == KeysAs::pairs) {
      out_ += '[';
      pooled(key);
      out_ += edn_ ? ' ' : ',';
    }
    pooled(value);
    out_ += keys == KeysAs::pairs ? "]}\n" : "}\n";
  }

 private:
  void field(std::string_view label) {
    out_.append(edn_ ? ", :" : ",\"").append(label).append(edn_ ? " " : "\":");
  }
  void pooled(ValueId id) { append_pooled(out_, values_, id, format_); }
  void name(std::string_view text) {
    if (!edn_) return append_json_string(out_, text);
    const bool keyword = !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
      return c > ' ' && std::string_view("()[]{}\";,\\").find(c) == std::string_view::npos;
    });
    out_ += to_edn(keyword ? Value::keyword(std::string(text)) : Value(text));
  }

  const ValuePool& values_;
  Format format_;
  bool edn_;
  std::string& out_;
};

}  // namespace

void write_jepsen_events(const Chosen& chosen, Format format, TextBlocks& out) {
  const History& history = chosen.history;
  const KeysAs keys = keys_to_write_as(chosen);
  EventWriter writer(history.values, format, out.text);
  ProcessNumbers numbers(chosen);
  const Marks marks(history.values);
  const bool client_order = history.clock && history.clock->client_order;
  std::vector<std::int64_t> processes(chosen.entries.size());
  for (const EventToWrite& event : events_in_order(chosen)) {
    out.flush_if_full();
    if (event.of == EventToWrite::Of::nemesis) {
      const NemesisEvent& nemesis = history.nemesis[event.index];
      writer.start(Value::keyword("nemesis"), EventType::info, nemesis.operation);
      writer.time(event.at, history.clock);
      writer.finish(absent, nemesis.value, KeysAs::nothing);
      continue;
    }
    const CallId call = chosen.entries[event.index].call;
    const Status status = chosen.status(chosen.entries[event.index]);
    const Mark mark = marks.of(history.output[call]);
    const ValueId input = is_unknown(mark) ? null_id : history.input[call];
    std::int64_t& process = processes[event.index];
    EventType type = EventType::info;
    if (event.of == EventToWrite::Of::invocation) {
      type = EventType::invoke;
      process = numbers.acquire(history.client[call]);
    } else if (status != Status::unanswered) {
      type = status == Status::ok && !is_error(mark) ? EventType::ok : EventType::fail;
    }
    if (type != EventType::invoke && (type != EventType::info || client_order)) {
      numbers.release(history.client[call], process);
    }
    writer.start(process, type, history.operation[call]);
    writer.time(event.at, history.clock);
    if (type == EventType::fail && is_error(mark)) {
      writer.word("error",
                  mark == Mark::key_missing ? "key-does-not-exist" : "precondition-failed");
    }
    // The calls that showed what this nil means may not be among those that are written.
    if (type == EventType::invoke && status == Status::unanswered && input <= null_id &&
        mark != Mark::unknown_or_nil &&
        may_have_late_argument(history.values.text(history.operation[call]))) {
      writer.word("nil-means", mark == Mark::unknown_argument ? "unknown" : "nil");
    }
    writer.finish(history.key[call], type == EventType::ok ? history.output[call] : input, keys);
  }
}

}  // namespace plumbline
