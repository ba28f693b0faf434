// Writes the header, the findings and the tables of the lanes page.

#include "page_sections.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "explain/words.hpp"
#include "extent.hpp"
#include "page_nemesis.hpp"

namespace plumbline::page {
namespace {

constexpr std::size_t most_list_items = 20;
constexpr std::size_t cited_bytes = 160;
constexpr std::size_t longest_sentence = 1200;
/// Only the table of a shrunk history this short starts unfolded.
constexpr std::size_t open_table_rows = 30;

/// Sentences of the engine, whose backticks enclose calls.
std::string prose(const std::string& text) {
  std::string markup;
  const std::string safe = escaped(text, longest_sentence);
  auto ticks = std::count(safe.begin(), safe.end(), '`') / 2 * 2;
  for (const char c : safe) {
    if (c == '`' && ticks > 0) {
      markup += ticks-- % 2 == 0 ? "<code>" : "</code>";
    } else {
      markup += c;
    }
  }
  return markup;
}

std::string joined(const std::vector<std::string>& texts, std::string_view between,
                   std::string_view before = "", std::string_view after = "") {
  std::string markup;
  for (std::size_t i = 0; i < std::min(texts.size(), most_list_items); ++i) {
    markup += fmt::format("{}{}{}{}", i > 0 ? between : "", before, escaped(texts[i]), after);
  }
  return markup;
}

std::string any_of_states(const std::vector<std::string>& states) {
  std::string markup = joined(states, ", ", "<code>", "</code>");
  const std::size_t last = markup.rfind(", <code>");
  return last == std::string::npos ? markup : markup.replace(last, 1, " or");
}

bool are_short(const std::vector<std::string>& states) {
  return !states.empty() && std::ranges::all_of(states, [](const std::string& state) {
    return state.size() <= explaining::short_state;
  });
}

std::string cited_markup(const History& history, const CitedCall& call,
                         const Explanation& explanation) {
  const std::string words = explaining::abridged_among(printable(call.description), {},
                                                       explanation.differences, cited_bytes);
  return fmt::format("<code>{}</code> by client {} ({})", escaped(words),
                     escaped(client_words(history, call.call)), escaped(call.place));
}

/// The failing call, or the one that it conflicts with. Long states are left to the differences.
std::string conflict_item(const History& history, const Explanation& explanation, bool failing) {
  const Conflict& conflict = *explanation.conflict;
  const CitedCall& call = failing ? explanation.failing : conflict.other;
  const auto& required = failing ? conflict.failing_required : conflict.other_required;
  const auto& supplied = failing ? conflict.failing_supplied : conflict.other_supplied;
  std::string words = failing ? "The failing call"
                              : "It conflicts with " + cited_markup(history, call, explanation);
  const bool spelled_out = are_short(required) && are_short(supplied);
  if (spelled_out) {
    words += fmt::format("{} needs {}, and after the other call finds {}", failing ? "" : ", which",
                         any_of_states(required), any_of_states(supplied));
  }
  return fmt::format(
      "<li class=\"conflict\"{} data-operation=\"{}\" data-required=\"{}\" "
      "data-supplied=\"{}\">{}.</li>\n",
      failing && !spelled_out ? " hidden" : "", operation_id(history, call.call),
      joined(required, ","), joined(supplied, ","), words);
}

std::string differences_markup(std::span<const Difference> all) {
  if (all.empty() || (all.size() == 1 && all[0].part.empty())) return {};
  std::string markup = "<table class=\"differences\"><tr><th>differs<th>expected<th>seen\n";
  for (const auto& [part, expected, seen] : all.first(std::min(all.size(), shown_differences))) {
    markup += fmt::format("<tr><td>{}<td><code>{}</code><td><code>{}</code>\n", escaped(part),
                          escaped(expected), escaped(seen));
  }
  return markup + (all.size() > shown_differences ? "<tr><td>and more\n</table>\n" : "</table>\n");
}

/// The fault that was in force as the failing call ran, however long before it began.
std::string fault_markup(const History& history, const CitedCall& failing) {
  for (const Band& band : nemesis_bands(history)) {
    if (band.begin == band.end || band.begin > failing.returned || band.end < failing.invoked)
      continue;
    return fmt::format("<p class=\"during\">It ran during the fault <code>{}</code>.</p>\n",
                       escaped(fault_words(history, band)));
  }
  return {};
}

std::string explanation_markup(const History& history, const Explanation& explanation) {
  std::string markup;
  if (explanation.failing.call != no_call) {
    markup =
        fmt::format("<p class=\"failing\"><b><a href=\"#failing\">Failing call</a>{}:</b> {}</p>\n",
                    doubt_phrase(explanation.certainty),
                    cited_markup(history, explanation.failing, explanation));
  }
  markup +=
      "<p>" + prose(explanation.reason) + "</p>\n" + differences_markup(explanation.differences);
  if (explanation.conflict) {
    markup += "<ul>\n" + conflict_item(history, explanation, false) +
              conflict_item(history, explanation, true) + "</ul>\n";
  }
  if (are_short(explanation.states)) {
    markup +=
        "<p>While it ran, the state could be " + any_of_states(explanation.states) + ".</p>\n";
  }
  if (explanation.failing.call != no_call) markup += fault_markup(history, explanation.failing);
  for (const std::string& mistake : explanation.mistakes) {
    markup += "<p class=\"mistake\"><b>Possible mistake:</b> " + prose(mistake) + "</p>\n";
  }
  return markup;
}

std::string unjudged_markup(const History& history, const std::vector<UnjudgedRead>& reads) {
  if (reads.empty()) return {};
  std::string markup = "<p>" + amount(reads.size(), "view read") +
                       " could not be judged:</p>\n<ul class=\"not-judged\">\n";
  for (const UnjudgedRead& read : std::span(reads).first(std::min(reads.size(), most_list_items))) {
    markup += fmt::format("<li data-operation=\"{0}\">{0}, {1} ({2}): {3}</li>\n",
                          operation_id(history, read.call), escaped(read.view),
                          escaped(read.consistency), prose(read.reason));
  }
  if (reads.size() > most_list_items) {
    markup += fmt::format("<li>and {} more</li>\n", reads.size() - most_list_items);
  }
  return markup + "</ul>\n";
}

/// The calls in the order of their invocations.
std::string table_markup(const History& history, const Figure& figure) {
  std::string markup = fmt::format(
      "<details{}><summary>The calls as a table</summary><div class=\"rows\"><table>\n"
      "<tr><th>place<th>client{}<th>invoked<th>returned<th>call<th>state after it\n",
      figure.is_shrunk && figure.calls.size() <= open_table_rows ? " open" : "",
      figure.several_subjects ? "<th>subject" : "");
  const std::vector<std::string> words =
      abridged_words(figure, figure.is_shrunk ? 2 * cited_bytes : cited_bytes);
  std::vector<std::size_t> rows(figure.calls.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {},
                           [&](std::size_t i) { return history.invoked[figure.calls[i].call]; });
  for (const std::size_t i : rows) {
    const DrawnCall& drawn = figure.calls[i];
    const CallId call = drawn.call;
    const bool ends = !drawn.open && history.returned[call] != never;
    markup += fmt::format(
        "<tr{}><td>{}<td>{}{}<td>{}<td>{}<td class=\"words\">{}<td class=\"words\">{}\n",
        call == figure.failing       ? R"( class="fails")"
        : call == figure.conflicting ? R"( class="conflicts")"
                                     : "",
        history.ess ? operation_id(history, call) : escaped(history.place(call)),
        escaped(client_words(history, call), 40),
        figure.several_subjects ? "<td>" + escaped(drawn.subject, 60) : "", history.invoked[call],
        ends ? std::to_string(history.returned[call]) : "never", escaped(words[i], 2 * cited_bytes),
        call == figure.failing ? "fails" : escaped(drawn.state));
  }
  return markup + "</table></div></details>\n";
}

std::string grouped_digits(std::uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

}  // namespace

std::string amount(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped_digits(count), noun, count == 1 ? "" : "s");
}

std::string header_markup(const BoundModel& model, const Result& result, const Lanes& lanes,
                          const PageOptions& options) {
  const History& history = model.history();
  std::string facts;
  const auto add = [&](std::string_view name, const std::string& text) {
    if (!text.empty()) facts += fmt::format("<div><dt>{}<dd>{}</div>\n", name, escaped(text));
  };
  add("model", result.model);
  add("initial state", result.initial);
  add("calls",
      fmt::format("{} ok, {} failed, {} unanswered", grouped_digits(result.counts.ok),
                  grouped_digits(result.counts.failed), grouped_digits(result.counts.unanswered)));
  add("clients", grouped_digits(lanes.count));
  add("subjects", grouped_digits(result.partitions));
  add("deciding subject", result.subject.value_or(""));
  add("steps", grouped_digits(result.steps) +
                   (result.budget ? " of " + grouped_digits(*result.budget) : ""));
  if (history.ess) {
    add("history", to_string(history.ess->history_id));
    add("seed", std::to_string(history.ess->seed));
  }
  for (std::size_t i = 0; i < std::min(result.notes.size(), most_list_items); ++i) {
    add("note", result.notes[i]);
  }
  return fmt::format(
      "<header><h1><span class=\"verdict\">{}</span> <small>{}</small></h1>\n"
      "<dl class=\"facts\">\n{}</dl></header>\n",
      to_string(result.verdict), escaped(options.title), facts);
}

std::string findings_markup(const BoundModel& model, const Result& result) {
  std::string markup;
  if (result.limit) {
    markup = fmt::format(
        "<div class=\"notice\"><p>The check ended without a verdict (limit: {}). This is not a "
        "pass.</p></div>\n",
        to_string(*result.limit));
  }
  std::string reason;
  if (const auto& read = result.read) {
    reason = fmt::format("<p class=\"read\"><b>{}:</b> a read of {} ({}) {} <code>{}</code>.</p>\n",
                         escaped(read->anomaly), escaped(read->view), escaped(read->consistency),
                         read->shown ? "shows" : "does not show", escaped(read->subject));
  }
  if (result.explanation) reason += explanation_markup(model.history(), *result.explanation);
  if (!reason.empty()) markup += "<div class=\"reason Violation\">\n" + reason + "</div>\n";
  return markup + unjudged_markup(model.history(), result.not_judged);
}

std::string section_markup(const BoundModel& model, const Lanes& lanes, const Figure& figure,
                           const std::string& heading, const std::string& summary) {
  return fmt::format(
      "<section class=\"history\"><h2>{}</h2>\n<p class=\"summary\">{}</p>\n{}</section>\n",
      heading, summary,
      figure.calls.empty()
          ? ""
          : lanes_markup(model, lanes, figure) + table_markup(model.history(), figure));
}

}  // namespace plumbline::page
