// Writes a history, or some of its calls, as an ess-history document.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "writers.hpp"

namespace plumbline {
namespace {

EssDetail written_detail(const Chosen& chosen, const Entry& entry) {
  const EssDetail* recorded = chosen.history.ess->detail(entry.call);
  EssDetail detail = recorded != nullptr ? *recorded : EssDetail();
  if (chosen.status(entry) != Status::ok) detail.rows = detail.events = absent;
  return detail;
}

/// The call that each chosen retry is to name. Where its own is not chosen, that is the first
/// chosen attempt at the same request, so that attempts stay joined; the first names none.
std::unordered_map<CallId, CallId> written_retries(const Chosen& chosen) {
  const EssDocument& document = *chosen.history.ess;
  std::unordered_map<CallId, CallId> request_of;
  for (const EssDetail& detail : document.details) {
    if (detail.retry_of == no_call) continue;
    const CallId request = request_of.try_emplace(detail.retry_of, detail.retry_of).first->second;
    request_of[detail.call] = request;
  }
  std::unordered_map<CallId, CallId> retries;
  if (request_of.empty()) return retries;
  std::vector<bool> written(chosen.history.size());
  std::unordered_map<CallId, CallId> first_attempt;
  for (const Entry& entry : chosen.entries) {
    written[entry.call] = true;
    const auto request = request_of.find(entry.call);
    if (request == request_of.end()) continue;
    const auto [first, is_first] = first_attempt.try_emplace(request->second, entry.call);
    if (is_first) continue;
    const CallId original = document.detail(entry.call)->retry_of;
    retries[entry.call] = written[original] ? original : first->second;
  }
  return retries;
}

/// Gives each call the lowest client that is free when it is invoked.
std::vector<std::int64_t> fewest_clients(const Chosen& chosen) {
  const History& history = chosen.history;
  std::vector<std::size_t> order(chosen.entries.size());
  std::iota(order.begin(), order.end(), 0);
  const auto invoked = [&](std::size_t i) { return history.invoked[chosen.entries[i].call]; };
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(invoked(a), a) < std::pair(invoked(b), b);
  });
  std::vector<std::int64_t> clients(order.size());
  std::int64_t count = 0;
  std::set<std::int64_t> free;
  std::multimap<Instant, std::int64_t> busy_until;
  for (const std::size_t i : order) {
    while (!busy_until.empty() && busy_until.begin()->first < invoked(i)) {
      free.insert(busy_until.extract(busy_until.begin()).mapped());
    }
    clients[i] = free.empty() ? count++ : free.extract(free.begin()).value();
    const Entry& entry = chosen.entries[i];
    if (chosen.status(entry) == Status::ok)
      busy_until.emplace(history.returned[entry.call], clients[i]);
  }
  return clients;
}

/// By ValueId, the rows that a part of a history keeps: the subjects of its calls or, if they have
/// none, the rows that no call of the history names. Any other row would be an anomaly of its own.
std::vector<bool> rows_of_part(const Chosen& chosen) {
  const History& history = chosen.history;
  std::vector<bool> kept(history.values.size());
  bool names_subject = false;
  for (const Entry& entry : chosen.entries) {
    kept[history.key[entry.call]] = true;
    const bool read = written_detail(chosen, entry).rows != absent;
    names_subject |= !read && !history.values.text(history.key[entry.call]).empty();
  }
  if (names_subject) return kept;
  std::vector<bool> unnamed(history.values.size(), true);
  for (const ValueId key : history.key) unnamed[key] = kept[key];
  return unnamed;
}

struct EssOutline {
  Layout layout = Layout::compact;
  std::vector<bool> kept_rows;  ///< empty if all are
  int format = 1;
  std::uint64_t client_count = 1;
  std::vector<std::int64_t> clients;  ///< one for each entry
  std::unordered_map<CallId, CallId> retries;
};

/// A part of a history gets the lowest format that holds it. It also gets as few clients as its
/// overlaps allow, unless it has a view read or a retry, for which the client counts.
EssOutline outline_of(const Chosen& chosen, Layout layout) {
  const History& history = chosen.history;
  EssOutline outline{.layout = layout,
                     .format = chosen.whole ? history.ess->format : 1,
                     .client_count = history.ess->clients,
                     .retries = written_retries(chosen)};
  bool sessions_matter = chosen.whole || !outline.retries.empty();
  for (const Entry& entry : chosen.entries) {
    const EssDetail detail = written_detail(chosen, entry);
    if (detail.decision_time != absent) outline.format = std::max(outline.format, 2);
    if (history.input[entry.call] != absent || detail.events != absent ||
        detail.arranged != absent) {
      outline.format = 3;
    }
    sessions_matter = sessions_matter || detail.rows != absent;
    if (!chosen.whole && detail.rows != absent && outline.kept_rows.empty()) {
      outline.kept_rows = rows_of_part(chosen);
    }
    outline.clients.push_back(history.values.integer(history.client[entry.call]));
  }
  // A history that was read from a log has the log's own names for its clients.
  if (!history.invoked_line.empty()) {
    std::unordered_map<ValueId, std::int64_t> numbers;
    for (std::size_t i = 0; i < chosen.entries.size(); ++i) {
      outline.clients[i] =
          numbers.try_emplace(history.client[chosen.entries[i].call], numbers.size()).first->second;
    }
  }
  if (!sessions_matter && !chosen.entries.empty()) {
    outline.clients = fewest_clients(chosen);
    outline.client_count = *std::max_element(outline.clients.begin(), outline.clients.end()) + 1;
  }
  return outline;
}

/// Writes the members of one operation.
class OperationText {
 public:
  OperationText(std::string& out, const ValuePool& values, Layout layout)
      : out_(out), values_(values), indented_(layout == Layout::indented) {
    out_ += indented_ ? "\n    {\n      \"operation_id\": " : "{\"operation_id\":";
  }

  /// Inlined, the name has a constant length, and the whole key is put together in registers.
  [[gnu::always_inline]] std::string& key(std::string_view name) {
    constexpr std::string_view before = ",\n      \"";
    std::array<char, 32> text{};
    before.copy(text.data(), before.size());
    name.copy(text.data() + before.size(), name.size());
    std::string_view("\": ").copy(text.data() + before.size() + name.size(), 3);
    if (indented_) return out_.append(text.data(), before.size() + name.size() + 3);
    text[before.size() - 2] = ',';
    return out_.append(text.data() + before.size() - 2, name.size() + 4);
  }

  void put(std::string_view name, const Value& value) {
    key(name);
    for (const char c : to_json(value, indented_ ? 2 : 0)) {
      out_ += c;
      if (c == '\n') out_ += "      ";
    }
  }

  [[gnu::always_inline]] void put_pooled(std::string_view name, ValueId id) {
    if (id == absent) return;
    if (values_.type(id) != Value::Type::string) return put(name, values_.value(id));
    append_json_string(key(name), values_.text(id));
  }

  void close() { out_ += indented_ ? "\n    }" : "}"; }

 private:
  std::string& out_;
  const ValuePool& values_;
  bool indented_;
};

void append_operation(std::string& out, const Chosen& chosen, const EssOutline& outline,
                      std::size_t i) {
  const History& history = chosen.history;
  const CallId call = chosen.entries[i].call;
  const bool returned = chosen.status(chosen.entries[i]) == Status::ok;
  const EssDetail detail = written_detail(chosen, chosen.entries[i]);

  OperationText text(out, history.values, outline.layout);
  append_json_string(out, to_string(history.ess->operation_ids[call]));
  append_json(text.key("client"), outline.clients[i]);
  text.put_pooled("command", history.operation[call]);
  append_json_string(text.key("subject_key"), history.values.text(history.key[call]));
  append_json(text.key("invoked_at"), history.invoked[call]);
  if (returned) append_json(text.key("returned_at"), history.returned[call]);
  text.key("completion") += returned ? "\"Returned\"" : "\"Indeterminate\"";
  if (returned) text.put_pooled("outcome", history.output[call]);
  if (detail.rows != absent) {
    Value rows = Value::array();
    for (const ValueId row : history.values.items(detail.rows)) {
      if (outline.kept_rows.empty() || outline.kept_rows[row]) rows.push(history.values.text(row));
    }
    text.put("rows", rows);
  }
  if (const auto retry = outline.retries.find(call); retry != outline.retries.end()) {
    append_json_string(text.key("retry_of"), to_string(history.ess->operation_ids[retry->second]));
  }
  text.put_pooled("decision_time", detail.decision_time);
  text.put_pooled("input", history.input[call]);
  text.put_pooled("events", detail.events);
  text.put_pooled("arranged", detail.arranged);
  text.close();
}

/// Runs of operations are spelled on all cores, and handed on in order by the calling thread.
void write_operations(const Chosen& chosen, const EssOutline& outline, TextBlocks& out) {
  constexpr std::size_t run_length = 256;
  const std::size_t count = chosen.entries.size();
  const auto spell = [&](std::size_t first, std::string& text) {
    for (std::size_t i = first; i < std::min(count, first + run_length); ++i) {
      if (i > 0) text += ',';
      append_operation(text, chosen, outline, i);
    }
  };
  std::array<std::string, 32> runs;
  std::size_t first = 0;
  for (; count - first >= runs.size() * run_length; first += runs.size() * run_length) {
    const auto spell_run = [&](std::size_t run) {
      // Neighbouring strings share a cache line, so each grows on its own thread's stack.
      std::string text = std::move(runs[run]);
      text.clear();
      spell(first + run * run_length, text);
      runs[run] = std::move(text);
    };
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, runs.size(), spell_run, context); });
    for (const std::string& run : runs) out.pass_on(run);
  }
  for (; first < count; first += run_length) {
    spell(first, out.text);
    out.flush_if_full();
  }
}

}  // namespace

void write_ess_document(const Chosen& chosen, TextBlocks& out, Layout layout) {
  const EssDocument& document = *chosen.history.ess;
  const EssOutline outline = outline_of(chosen, layout);
  const bool indented = layout == Layout::indented;
  const std::string header =
      to_json(Value::object({{"format", fmt::format("ess-history/{}", outline.format)},
                             {"history_id", to_string(document.history_id)},
                             {"spec_digest", document.spec_digest},
                             {"seed", document.seed},
                             {"clients", outline.client_count},
                             {"operations", Value::array()}}),
              indented ? 2 : 0);
  const std::size_t inside = header.rfind(']');
  out.text.append(header, 0, inside);
  write_operations(chosen, outline, out);
  if (indented && !chosen.entries.empty()) out.text += "\n  ";
  out.text.append(header, inside);
}

}  // namespace plumbline
