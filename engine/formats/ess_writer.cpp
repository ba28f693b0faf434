#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "formats/writers.hpp"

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
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return invoked(a) < invoked(b); });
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

struct EssOutline {
  int format = 1;
  std::uint64_t client_count = 1;
  std::vector<std::int64_t> clients;  ///< one for each entry
  std::unordered_map<CallId, CallId> retries;
};

/// A part of a history gets the lowest format that holds it. It also gets as few clients as its
/// overlaps allow, unless it has a view read or a retry, for which the client counts.
EssOutline outline_of(const Chosen& chosen) {
  const History& history = chosen.history;
  EssOutline outline{.format = chosen.whole ? history.ess->format : 1,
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
    outline.clients.push_back(history.values.integer(history.client[entry.call]));
  }
  if (!sessions_matter && !chosen.entries.empty()) {
    outline.clients = fewest_clients(chosen);
    outline.client_count = *std::max_element(outline.clients.begin(), outline.clients.end()) + 1;
  }
  return outline;
}

void append_operation(std::string& out, const Chosen& chosen, const EssOutline& outline,
                      std::size_t i) {
  const History& history = chosen.history;
  const CallId call = chosen.entries[i].call;
  const bool returned = chosen.status(chosen.entries[i]) == Status::ok;
  const EssDetail detail = written_detail(chosen, chosen.entries[i]);
  const auto key = [&](std::string_view name) -> std::string& {
    return out.append(",\"").append(name).append("\":");
  };
  const auto pooled = [&](std::string_view name, ValueId id) {
    if (id != absent) append_pooled(key(name), history.values, id, Format::ess);
  };

  out += "{\"operation_id\":";
  append_json_string(out, to_string(history.ess->operation_ids[call]));
  append_json(key("client"), outline.clients[i]);
  pooled("command", history.operation[call]);
  append_json_string(key("subject_key"), history.values.text(history.key[call]));
  append_json(key("invoked_at"), history.invoked[call]);
  if (returned) append_json(key("returned_at"), history.returned[call]);
  append_json_string(key("completion"), returned ? "Returned" : "Indeterminate");
  if (returned) pooled("outcome", history.output[call]);
  pooled("rows", detail.rows);
  if (const auto retry = outline.retries.find(call); retry != outline.retries.end()) {
    append_json_string(key("retry_of"), to_string(history.ess->operation_ids[retry->second]));
  }
  pooled("decision_time", detail.decision_time);
  pooled("input", history.input[call]);
  pooled("events", detail.events);
  pooled("arranged", detail.arranged);
  out += '}';
}

}  // namespace

void write_ess_document(const Chosen& chosen, TextBlocks& out) {
  const EssDocument& document = *chosen.history.ess;
  const EssOutline outline = outline_of(chosen);
  out.text += fmt::format(
      R"({{"format":"ess-history/{}","history_id":"{}","spec_digest":{},"seed":{},"clients":{},)"
      R"("operations":[)",
      outline.format, to_string(document.history_id), to_json(document.spec_digest), document.seed,
      outline.client_count);
  for (std::size_t i = 0; i < chosen.entries.size(); ++i) {
    if (i > 0) out.text += ',';
    append_operation(out.text, chosen, outline, i);
    out.flush_if_full();
  }
  out.text += "]}";
}

}  // namespace plumbline
