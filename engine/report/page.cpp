// Chooses what the lanes page shows of a result: the subject, the window and the orders.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/page.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

#include "explain/differences.hpp"
#include "explain/explain.hpp"
#include "explain/weakening.hpp"
#include "numbers/decimal.hpp"
#include "page_sections.hpp"
#include "page_style.hpp"
#include "search/decide.hpp"

namespace plumbline {
namespace {

using page::amount;
using page::escaped;
using page::Figure;

constexpr std::string_view page_opening = "<!DOCTYPE html>\n<!-- A lanes page by plumbline. -->\n";
constexpr std::size_t most_page_bytes = 1'900'000;
/// What is drawn by default, if the page then stays small enough.
constexpr page::Extent usual_extent{.whole = 400, .window = 100};
/// A counterexample of up to this many calls is also drawn within the history, however far back it
/// goes.
constexpr std::size_t most_pinned_calls = 30;
/// No more calls than this fit in the most bytes.
constexpr std::size_t widest_window = 2000;
constexpr std::uint64_t least_page_steps = 1'000'000;
constexpr std::uint32_t no_partition = ~std::uint32_t{0};

constexpr std::string_view legend =
    "<p class=\"legend\">Time runs to the right, by rank and not to scale. A dot marks where a "
    "call "
    "takes effect in the order found; hover over a call for the state after it. A dashed bar never "
    "got an answer, a dotted line stands for calls left out, and a shaded band is a fault named in "
    "the nemesis row.</p>\n";

/// The call at a place: its number, its ESS id, or a line, which need not hold an event.
CallId find_call(const History& history, const std::string& place) {
  const auto number = whole_number<std::uint32_t>(place);
  for (CallId call = 0; call < history.size(); ++call) {
    const bool found = history.ess || history.invoked_line.empty()
                           ? page::operation_id(history, call) == place
                           : number && (history.invoked_line[call] >= *number ||
                                        history.returned_line[call] == *number);
    if (found) return call;
  }
  throw Refusal("page.around",
                fmt::format("the history has no call at `{}`{}", place,
                            history.size() == 0 ? ""
                                                : "; give the number or id of a place such as `" +
                                                      history.place(0) + "`"));
}

class PageWriter {
 public:
  PageWriter(const BoundModel& model, const Result& result, const PageOptions& options)
      : model_(model),
        history_(model.history()),
        whole_(result),
        options_(options),
        watch_(options.limits),
        partitions_(model.partitions()),
        lanes_(page::assign_lanes(history_)),
        trials_(options.limits, 0, watch_),
        steps_(least_page_steps + 4 * result.steps + 8 * history_.size()) {
    partition_of_.assign(history_.size(), no_partition);
    for (std::uint32_t p = 0; p < partitions_.size(); ++p) {
      for (const CallId call : partitions_[p]) partition_of_[call] = p;
    }
    deciding_ =
        result.subject_calls.empty() ? no_partition : partition_of_[result.subject_calls[0]];
    if (options.around) around_ = find_call(history_, *options.around);
    const std::uint32_t asked = options.subject      ? find_subject(*options.subject)
                                : around_ != no_call ? partition_of_[around_]
                                                     : no_partition;
    chosen_ = asked != no_partition ? asked : deciding_;
    if (chosen_ == no_partition && partitions_.size() > 0) chosen_ = 0;
    if (asked != no_partition && chosen_ != deciding_) check_chosen_subject();
  }

  std::string document(page::Extent most_calls) {
    return fmt::format(
        "{0}<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
        "'unsafe-inline'\">\n<title>{1} {2}</title>\n<style>{3}</style></head>\n"
        "<body class=\"{1}\">\n{4}{5}{6}{7}{8}</body></html>\n",
        page_opening, to_string(whole_.verdict), escaped(options_.title), page::stylesheet,
        page::header_markup(model_, whole_, lanes_, options_),
        page::findings_markup(model_, shown()), shrunk_section(), history_section(most_calls),
        legend);
  }

 private:
  /// The result that speaks of the chosen subject.
  [[nodiscard]] const Result& shown() const { return own_ ? *own_ : whole_; }
  [[nodiscard]] const Shrunk* shrunk() const {
    const auto& explanation = shown().explanation;
    return explanation && explanation->shrunk ? &*explanation->shrunk : nullptr;
  }
  [[nodiscard]] CallId failing() const {
    if (shown().read) return shown().read->call;
    return shown().explanation ? shown().explanation->failing.call : no_call;
  }
  [[nodiscard]] std::string subject_name(std::uint32_t partition) const {
    return model_.subject(partitions_.keys[partition]);
  }

  [[nodiscard]] std::uint32_t find_subject(const std::string& name) const {
    for (std::uint32_t p = 0; p < partitions_.size(); ++p) {
      if (subject_name(p) == name) return p;
    }
    throw Refusal(
        "page.subject",
        fmt::format("the history has no subject `{}`; {}", name,
                    partitions_.size() == 0 || subject_name(partitions_.size() - 1).empty()
                        ? "its calls have no keys, so leave the subject out"
                        : "name one such as `" + subject_name(partitions_.size() - 1) + "`"));
  }

  /// An order is an ornament here, so whatever prevents finding one leaves the calls unnumbered.
  Decision search(const BoundModel& model, std::span<const Entry> entries) {
    Decision decision{.limit = Limit::budget};
    trials_.within({steps_, steps_}, [&] { decision = trials_.run(model, entries, true); });
    steps_ -= std::min(steps_, decision.steps);
    return decision;
  }

  void check_chosen_subject() {
    const auto calls = partitions_[chosen_];
    Partitions alone{{partitions_.keys[chosen_]}, {0, static_cast<std::uint32_t>(calls.size())}};
    alone.calls.assign(calls.begin(), calls.end());
    Options limits = options_.limits;
    limits.witness = true;
    limits.budget = std::min(steps_, limits.budget.value_or(steps_));
    own_ = decide_all(model_, alone, limits, watch_);
    if (own_->verdict == Verdict::violation) explain(model_, options_.limits, watch_, *own_);
  }

  [[nodiscard]] CallId conflicting() const {
    const auto& explanation = shown().explanation;
    return explanation && explanation->conflict ? explanation->conflict->other.call : no_call;
  }

  /// Completes a figure whose calls are chosen.
  void describe(Figure& figure) const {
    figure.failing = failing();
    figure.conflicting = conflicting();
    if (shown().explanation) figure.differences = shown().explanation->differences;
    std::string first_subject;
    for (page::DrawnCall& drawn : figure.calls) {
      drawn.words = printable(page::call_words(model_, drawn));
      const std::uint32_t partition = partition_of_[drawn.call];
      // A model may number its partitions in a way of its own, so a call in none goes by its key.
      const ValueId key = history_.key[drawn.call];
      drawn.subject = partition != no_partition ? subject_name(partition)
                      : history_.ess            ? model_.subject(key)
                                                : model_.BoundModel::subject(key);
      if (first_subject.empty()) first_subject = drawn.subject;
      if (!drawn.subject.empty() && drawn.subject != first_subject) figure.several_subjects = true;
    }
  }

  void mark_subject(std::uint32_t partition, Figure& figure) {
    const auto calls = partitions_[partition];
    const bool known = partition == (own_ ? chosen_ : deciding_);
    std::vector<Entry> entries = entries_of(history_, calls);
    if (known && failing() != no_call && !shown().read) {
      entries = explaining::with_open(explaining::prefix_ending_in(history_, entries, failing()),
                                      failing());
    }
    // The order of a pass has every subject's calls.
    const bool ordered = known || (partitions_.size() == 1 && !whole_.order.empty());
    page::mark_order(model_, entries, ordered ? shown().order : search(model_, entries).order,
                     trials_, figure);
  }

  std::string history_section(page::Extent most_calls) {
    const bool all_subjects =
        (!options_.subject && history_.size() <= most_calls.whole) || partitions_.size() == 0;
    std::vector<CallId> calls;
    for (CallId call = 0; call < history_.size(); ++call) {
      if (all_subjects || partition_of_[call] == chosen_ ||
          (partition_of_[call] == no_partition &&
           history_.key[call] == partitions_.keys[chosen_])) {
        calls.push_back(call);
      }
    }
    std::vector<CallId> pinned{failing(), conflicting(), around_};
    std::erase(pinned, no_call);
    if (shrunk() != nullptr && shrunk()->calls.size() <= most_pinned_calls) {
      for (const CitedCall& cited : shrunk()->calls) pinned.push_back(cited.call);
    }
    const CallId focus = around_ != no_call     ? around_
                         : failing() != no_call ? failing()
                                                : shown().reach.deadline;
    Figure figure = page::window_of(history_, calls, focus, pinned, most_calls);
    figure.focus = focus;
    figure.is_shrunk = is_own_shrunk_history();
    describe(figure);
    for (std::uint32_t p = 0; p < partitions_.size(); ++p) {
      if (all_subjects || p == chosen_) explaining::attempt([&] { mark_subject(p, figure); });
    }

    const std::string name = all_subjects ? "" : subject_name(chosen_);
    std::string summary = own_ ? fmt::format("This subject: {}. ", to_string(own_->verdict)) : "";
    summary += extent(figure);
    if (!figure.omitted.empty())
      summary += " <code>--around</code> moves it, and <code>--window</code> widens it.";
    if (calls.size() < history_.size() && partitions_.size() > 1) {
      summary += fmt::format(" Not drawn: {} on {}; <code>--subject</code> picks one.",
                             amount(history_.size() - calls.size(), "call"),
                             amount(partitions_.size() - 1, "other subject"));
    }
    return page::section_markup(model_, lanes_, figure,
                                name.empty() ? "History" : "Subject " + escaped(name), summary);
  }

  [[nodiscard]] static std::string extent(const Figure& figure) {
    if (figure.omitted.empty()) return amount(figure.calls.size(), "call") + ".";
    return fmt::format("A window of {}, out of {}.", amount(figure.calls.size(), "call"),
                       amount(figure.calls.size() + figure.omitted.size(), "call"));
  }

  [[nodiscard]] bool is_own_shrunk_history() const {
    return shrunk() != nullptr && shrunk()->calls.size() == history_.size() &&
           std::ranges::all_of(shrunk()->calls, [&](const CitedCall& one) {
             return one.role == entry_of(history_, one.call).role;
           });
  }

  /// The few calls that explain a violation; with none shrunk, the two that conflict.
  std::string shrunk_section() {
    if (is_own_shrunk_history() || (shrunk() == nullptr && conflicting() == no_call)) return {};
    std::vector<Entry> entries =
        shrunk() != nullptr ? entries_of(*shrunk())
                            : entries_of(history_, std::vector{std::min(failing(), conflicting()),
                                                               std::max(failing(), conflicting())});
    Figure figure = page::window_of(history_, explaining::calls_of(entries), failing(),
                                    {{failing()}}, {usual_extent.window, usual_extent.window});
    figure.is_shrunk = true;
    for (page::DrawnCall& drawn : figure.calls) {
      drawn.open = std::ranges::count(entries, Entry{drawn.call, Role::open}) > 0;
    }
    describe(figure);
    if (shrunk() == nullptr) {
      return page::section_markup(model_, lanes_, figure, "Conflict",
                                  "The history was not shrunk.");
    }
    if (shown().read) {
      std::erase_if(entries,
                    [&](Entry entry) { return partition_of_[entry.call] == no_partition; });
      explaining::attempt([&] {
        page::mark_order(model_, entries, search(model_, entries).order, trials_, figure);
      });
    }
    for (page::DrawnCall& drawn : figure.calls) {
      const std::vector<CallId>& order = shrunk()->order;
      const std::size_t p = std::find(order.begin(), order.end(), drawn.call) - order.begin();
      if (p < order.size()) drawn.position = p + 1;
      if (p < shrunk()->states.size()) drawn.state = shrunk()->states[p];
    }

    std::string summary = extent(figure) + " They fail by themselves";
    if (shrunk()->from_any_state) summary += ", whatever came before";
    if (shrunk()->initial) {
      std::string calls;
      for (const page::DrawnCall& drawn : figure.calls) calls += drawn.words + " ";
      summary += ", from the state <code>" +
                 escaped(explaining::parts_named_in(shrunk()->initial_words, calls)) +
                 "</code>, which stands for earlier calls";
    }
    summary += shrunk()->conclusive
                   ? "."
                   : ". To rule out every order of the whole history may take more.";
    if (!shrunk()->minimal) summary += " Shrinking met a limit, so fewer calls may do.";
    return page::section_markup(model_, lanes_, figure, "Shrunk history", summary);
  }

  const BoundModel& model_;
  const History& history_;
  const Result& whole_;
  const PageOptions& options_;
  Watch watch_;
  Partitions partitions_;
  page::Lanes lanes_;
  explaining::Trials trials_;
  std::uint64_t steps_;  ///< what its searches may still take
  std::vector<std::uint32_t> partition_of_;
  CallId around_ = no_call;
  std::uint32_t deciding_ = no_partition;
  std::uint32_t chosen_ = no_partition;
  std::optional<Result> own_;  ///< of a chosen subject that did not decide the history
};

}  // namespace

std::string lanes_page(const BoundModel& model, const Result& result, const PageOptions& options) {
  PageWriter writer(model, result, options);
  page::Extent extent = usual_extent;
  if (options.window) extent.whole = extent.window = std::min(*options.window, widest_window);
  for (;; extent = {extent.whole / 2, extent.window / 2}) {
    std::string text = writer.document(extent);
    if (text.size() <= most_page_bytes || extent.whole == 0) return text;
  }
}

bool is_lanes_page(std::string_view text) { return text.starts_with(page_opening); }

}  // namespace plumbline
