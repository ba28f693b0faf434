// Writes the header, the findings and the tables of the lanes page.

#include "page_sections.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "explain/words.hpp"

namespace plumbline::page {
namespace {

constexpr std::size_t most_list_items = 20;
constexpr std::size_t longest_sentence = 1200;
/// Only the table of a shrunk history this short starts unfolded.
constexpr std::size_t open_table_rows = 12;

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

std::string cited_markup(const CitedCall& call) {
  return fmt::format("<code>{}</code> by client {} ({})", escaped(call.description),
                     escaped(call.client), escaped(call.place));
}

std::string conflict_item(const History& history, const CitedCall& call,
                          const std::vector<std::string>& required,
                          const std::vector<std::string>& supplied) {
  return fmt::format(
      "<li class=\"conflict\" data-operation=\"{}\" data-required=\"{}\" data-supplied=\"{}\">{} "
      "{}</li>\n",
      operation_id(history, call.call), joined(required, ","), joined(supplied, ","),
      cited_markup(call),
      required.empty() ? "ended that state."
                       : fmt::format("needs {}, and after the other call finds {}.",
                                     any_of_states(required), any_of_states(supplied)));
}

std::string explanation_markup(const History& history, const Explanation& explanation) {
  std::string markup = "<p class=\"failing\"><b><a href=\"#failing\">Failing call</a>:</b> " +
                       cited_markup(explanation.failing) + "</p>\n<p>" + prose(explanation.reason) +
                       "</p>\n";
  if (const auto& conflict = explanation.conflict) {
    markup += "<ul>\n" +
              conflict_item(history, explanation.failing, conflict->failing_required,
                            conflict->failing_supplied) +
              conflict_item(history, conflict->other, conflict->other_required,
                            conflict->other_supplied) +
              "</ul>\n";
  }
  if (!explanation.states.empty()) {
    markup +=
        "<p>While it ran, the state could be " + any_of_states(explanation.states) + ".</p>\n";
  }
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

std::string table_markup(const BoundModel& model, const Figure& figure) {
  const History& history = model.history();
  std::string markup = fmt::format(
      "<details{}><summary>The calls as a table</summary><div class=\"rows\"><table>\n"
      "<tr><th>operation<th>client<th>command<th>subject<th>invoked<th>returned<th>answer<th>order"
      "<th>state after\n",
      figure.is_shrunk && figure.calls.size() <= open_table_rows ? " open" : "");
  for (const DrawnCall& drawn : figure.calls) {
    const CallId call = drawn.call;
    const bool ends = !drawn.open && history.returned[call] != never;
    const std::string asked = model.describe(call, false);
    const std::string whole = call_words(model, drawn);
    std::string_view answer = whole;
    if (answer.starts_with(asked)) answer.remove_prefix(asked.size());
    for (const std::string_view joint : {" -> ", ", "}) {
      if (answer.starts_with(joint)) answer.remove_prefix(joint.size());
    }
    markup += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n",
                          history.ess ? operation_id(history, call) : history.place(call),
                          escaped(explaining::client_name(history, history.client[call]), 40),
                          escaped(asked, 100), escaped(drawn.subject, 60), history.invoked[call],
                          ends ? std::to_string(history.returned[call]) : "never",
                          answer.empty() ? "ok" : escaped(answer, 100),
                          drawn.position > 0       ? std::to_string(drawn.position)
                          : call == figure.failing ? "fails"
                                                   : "",
                          escaped(drawn.state, 100));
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
      figure.calls.empty() ? "" : lanes_markup(model, lanes, figure) + table_markup(model, figure));
}

}  // namespace plumbline::page
