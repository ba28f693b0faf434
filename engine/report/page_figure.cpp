// Chooses the calls of a drawing, and gives them their places, states and words.

#include "page_figure.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "explain/reason.hpp"
#include "explain/words.hpp"

namespace plumbline::page {

Figure window_of(const History& history, std::span<const CallId> calls, CallId focus,
                 std::span<const CallId> pinned, Extent extent) {
  const std::size_t width = extent.window;
  std::vector<CallId> chosen(calls.begin(), calls.end());
  if (calls.size() > extent.whole) {
    const auto sooner = [&](CallId a, CallId b) {
      return std::pair{history.invoked[a], a} < std::pair{history.invoked[b], b};
    };
    std::vector<CallId> sorted = std::exchange(chosen, {});
    if (!std::is_sorted(sorted.begin(), sorted.end(), sooner)) {
      std::sort(sorted.begin(), sorted.end(), sooner);
    }
    std::size_t middle = 0;
    if (focus != no_call) {
      const Instant moment =
          history.status[focus] == Status::ok ? history.returned[focus] : history.invoked[focus];
      for (; middle < sorted.size() && history.invoked[sorted[middle]] <= moment; ++middle) {
        const CallId call = sorted[middle];
        const bool in_flight =
            history.status[call] == Status::ok && history.returned[call] >= moment;
        if (in_flight && chosen.size() < 3 * width) chosen.push_back(call);
      }
    }
    const std::size_t begin =
        std::min(middle - std::min(middle, width - width / 5), sorted.size() - width);
    const std::size_t end = begin + width;
    chosen.insert(chosen.end(), sorted.begin() + begin, sorted.begin() + end);
  }
  chosen.insert(chosen.end(), pinned.begin(), pinned.end());
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());

  Figure figure;
  for (const CallId call : chosen) {
    figure.calls.push_back({.call = call, .open = history.status[call] == Status::unanswered});
  }
  for (const CallId call : calls) {
    if (!std::binary_search(chosen.begin(), chosen.end(), call)) {
      figure.omitted.push_back(history.invoked[call]);
    }
  }
  return figure;
}

void mark_order(const BoundModel& model, std::span<const Entry> entries,
                std::span<const CallId> order, explaining::Trials& trials, Figure& figure) {
  std::vector<DrawnCall*> placed;
  for (std::size_t p = 0; p < order.size(); ++p) {
    const auto drawn =
        std::partition_point(figure.calls.begin(), figure.calls.end(),
                             [&](const DrawnCall& one) { return one.call < order[p]; });
    if (drawn == figure.calls.end() || drawn->call != order[p]) continue;
    drawn->position = p + 1;
    placed.push_back(&*drawn);
  }
  if (placed.empty()) return;
  order = order.first(placed.back()->position);
  std::vector<bool> ordered(model.history().size());
  for (const CallId call : order) ordered[call] = true;
  explaining::Entries replayed;
  std::ranges::copy_if(entries, std::back_inserter(replayed),
                       [&](Entry entry) { return ordered[entry.call]; });
  if (!explaining::can_replay(model, replayed)) return;
  const explaining::Replay replay(model, replayed, order, no_call, trials);
  for (DrawnCall* drawn : placed) {
    if (drawn->position > replay.size()) break;
    drawn->state = explaining::state_after(replay, drawn->position);
  }
}

std::vector<std::string> abridged_words(const Figure& figure, std::size_t most) {
  std::vector<std::string> whole;
  whole.reserve(figure.calls.size());
  for (const DrawnCall& drawn : figure.calls) whole.push_back(drawn.words);
  std::vector<std::string> words;
  words.reserve(whole.size());
  for (const std::string& one : whole) {
    words.push_back(explaining::abridged_among(one, whole, figure.differences, most));
  }
  return words;
}

std::string escaped(std::string_view text, std::size_t most) {
  std::string markup;
  for (const char c : explaining::abridged(printable(text), most)) {
    const bool special = c == '&' || c == '<' || c == '>' || c == '"';
    markup += !special   ? std::string(1, c)
              : c == '&' ? "&amp;"
              : c == '<' ? "&lt;"
              : c == '>' ? "&gt;"
                         : "&quot;";
  }
  return markup;
}

std::string operation_id(const History& history, CallId call) {
  return history.ess ? to_string(history.ess->operation_ids[call]) : std::to_string(call);
}

std::string client_words(const History& history, CallId call) {
  const std::string client = explaining::client_name(history, history.client[call]);
  const ValueId node = call < history.node.size() ? history.node[call] : absent;
  return node == absent ? client : client + " on " + explaining::client_name(history, node);
}

std::string call_words(const BoundModel& model, const DrawnCall& drawn) {
  if (drawn.open) return model.describe(drawn.call, false) + ", no answer";
  if (model.history().status[drawn.call] != Status::failed) return model.describe(drawn.call, true);
  return model.describe(drawn.call, false) + ", failed";
}

}  // namespace plumbline::page
