// Chooses what the lanes page shows of a result: the subject, the window and the orders.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/page.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

#include "explain/explain.hpp"
#include "explain/weakening.hpp"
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
/// A history of up to this many calls is drawn whole, if the page then stays small enough.
constexpr std::size_t most_drawn_calls = 400;
/// A counterexample of up to this many calls is also drawn within the history, however far back it
/// goes.
constexpr std::size_t most_pinned_calls = 12;
constexpr std::uint64_t least_page_steps = 1'000'000;
constexpr std::uint32_t no_partition = ~std::uint32_t{0};

constexpr std::string_view legend =
    "<p class=\"legend\">Time runs to the right, by rank and not to scale. A dot marks where a "
    "call "
    "takes effect in the order found, and #n is its place there; hover over a call for the state "
    "after it. A dashed bar never got an answer, a dotted line stands for calls left out, and a "
    "shaded band is a fault named in the nemesis row.</p>\n";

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
    chosen_ = options.subject ? find_subject(*options.subject) : deciding_;
    if (chosen_ == no_partition && partitions_.size() > 0) chosen_ = 0;
    if (options.subject && chosen_ != deciding_) check_chosen_subject();
  }

  std::string document(std::size_t most_calls) {
    return fmt::format(
        "{0}<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
        "'unsafe-inline'\">\n<title>{1} {2}</title>\n<style>{3}</style></head>\n"
        "<body class=\"{1}\">\n{4}{5}{6}{7}{8}</body></html>\n",
        page_opening, to_string(whole_.verdict), escaped(options_.title), page::stylesheet,
        page::header_markup(model_, whole_, lanes_, options_),
        page::findings_markup(model_, shown()), history_section(most_calls),
        shrunk_section(most_calls), legend);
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

  Figure figure_of(std::span<const CallId> calls, std::span<const CallId> pinned,
                   std::size_t most_calls) const {
    const CallId focus = failing() != no_call ? failing() : shown().reach.deadline;
    Figure figure = page::window_of(history_, calls, focus, pinned, most_calls);
    figure.failing = failing();
    if (shown().explanation && shown().explanation->conflict) {
      figure.conflicting = shown().explanation->conflict->other.call;
    }
    std::string first_subject;
    for (page::DrawnCall& drawn : figure.calls) {
      const std::uint32_t partition = partition_of_[drawn.call];
      drawn.subject = partition != no_partition ? subject_name(partition)
                                                : model_.subject(history_.key[drawn.call]);
      if (first_subject.empty()) first_subject = drawn.subject;
      if (!drawn.subject.empty() && drawn.subject != first_subject) figure.several_subjects = true;
    }
    return figure;
  }

  void mark_subject(std::uint32_t partition, Figure& figure) {
    const auto calls = partitions_[partition];
    const bool known = partition == (own_ ? chosen_ : deciding_);
    if (known && failing() != no_call && !shown().read) {
      const auto prefix = explaining::prefix_ending_in(history_, calls, failing());
      page::mark_order(model_, prefix, shown().order, failing(), trials_, figure);
      return;
    }
    const std::vector<Entry> entries = entries_of(history_, calls);
    page::mark_order(model_, entries, known ? shown().order : search(model_, entries).order,
                     no_call, trials_, figure);
  }

  std::string history_section(std::size_t most_calls) {
    const bool all_subjects =
        (!options_.subject && history_.size() <= most_calls) || partitions_.size() == 0;
    std::vector<CallId> calls;
    for (CallId call = 0; call < history_.size(); ++call) {
      if (all_subjects || partition_of_[call] == chosen_ ||
          (partition_of_[call] == no_partition &&
           history_.key[call] == partitions_.keys[chosen_])) {
        calls.push_back(call);
      }
    }
    std::vector<CallId> pinned;
    if (failing() != no_call) pinned.push_back(failing());
    if (shown().explanation && shown().explanation->conflict) {
      pinned.push_back(shown().explanation->conflict->other.call);
    }
    if (shrunk() != nullptr && shrunk()->calls.size() <= most_pinned_calls) {
      for (const CitedCall& cited : shrunk()->calls) pinned.push_back(cited.call);
    }
    Figure figure = figure_of(calls, pinned, most_calls);
    for (std::uint32_t p = 0; p < partitions_.size(); ++p) {
      if (all_subjects || p == chosen_) explaining::attempt([&] { mark_subject(p, figure); });
    }

    const std::string name = all_subjects ? "" : subject_name(chosen_);
    std::string summary = own_ ? fmt::format("This subject: {}. ", to_string(own_->verdict)) : "";
    summary += extent(figure);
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

  std::string shrunk_section(std::size_t most_calls) {
    if (shrunk() == nullptr) return {};
    std::vector<Entry> entries = entries_of(*shrunk());
    const auto as_recorded = [&](Entry entry) { return entry == entry_of(history_, entry.call); };
    if (entries.size() == history_.size() && std::ranges::all_of(entries, as_recorded)) return {};
    Figure figure = figure_of(explaining::calls_of(entries), {{failing()}}, most_calls);
    figure.is_shrunk = true;
    for (page::DrawnCall& drawn : figure.calls) {
      drawn.open = std::count(entries.begin(), entries.end(), Entry{drawn.call, Role::open}) > 0;
    }

    if (shown().read) {
      std::erase_if(entries,
                    [&](Entry entry) { return partition_of_[entry.call] == no_partition; });
      explaining::attempt([&] {
        page::mark_order(model_, entries, search(model_, entries).order, no_call, trials_, figure);
      });
    }
    for (page::DrawnCall& drawn : figure.calls) {
      const std::vector<CallId>& order = shrunk()->order;
      const std::size_t p = std::find(order.begin(), order.end(), drawn.call) - order.begin();
      if (p < order.size()) drawn.position = p + 1;
      if (p < shrunk()->states.size()) drawn.state = shrunk()->states[p];
    }

    std::string summary = extent(figure) + " They fail by themselves, for the same reason.";
    if (shrunk()->initial) {
      summary += " They start from the state <code>" + escaped(shrunk()->initial_words) +
                 "</code>, which stands for earlier calls.";
    }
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
  std::uint32_t deciding_ = no_partition;
  std::uint32_t chosen_ = no_partition;
  std::optional<Result> own_;  ///< of a chosen subject that did not decide the history
};

}  // namespace

std::string lanes_page(const BoundModel& model, const Result& result, const PageOptions& options) {
  PageWriter writer(model, result, options);
  for (std::size_t most_calls = most_drawn_calls;; most_calls /= 2) {
    std::string text = writer.document(most_calls);
    if (text.size() <= most_page_bytes || most_calls == 0) return text;
  }
}

bool is_lanes_page(std::string_view text) { return text.starts_with(page_opening); }

}  // namespace plumbline
