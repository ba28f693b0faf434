// The drawing. Calls that overlap within a lane get rows of their own, so no two labels can meet.

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "explain/words.hpp"
#include "page_layout.hpp"
#include "page_nemesis.hpp"

namespace plumbline::page {
namespace {

using explaining::abridged;
using explaining::client_name;

constexpr int row_height = 34;
constexpr int bar_height = 24;
constexpr int tail_height = 3;
constexpr int tail_spacing = 7;
constexpr int label_repeat_gap = 260;
constexpr int tick_digit_width = 7;
constexpr Instant longest_tick = 100'000;
/// How much of what follows the focus is in view at first.
constexpr int view_beyond_focus = 60;

/// `text` is printable. Only the width of ASCII is known, so other text is fitted to its room.
std::string label_markup(std::string_view style, int x, int y, const std::string& text) {
  const bool ascii =
      std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
  const std::string fit =
      ascii ? ""
            : fmt::format(R"( textLength="{}" lengthAdjust="spacingAndGlyphs")", text_width(text));
  return fmt::format(R"(<text class="{}" x="{}" y="{}"{}>{}</text>)", style, x, y, fit,
                     escaped(text));
}

std::string box_markup(int left, int right, int top, int height) {
  return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", left, top, right - left, height);
}

class Drawing {
 public:
  Drawing(const BoundModel& model, const Lanes& lanes, const Figure& figure)
      : history_(model.history()),
        lanes_(lanes),
        figure_(figure),
        layout_(model, figure),
        point_y_(layout_.bars.size()) {
    for (const Bar& bar : layout_.bars) {
      if (bar.drawn->call == figure.focus) focus_ = &bar;
    }
  }

  std::string markup() {
    std::size_t digits = 0;
    for (const TimeColumn& column : layout_.columns) {
      digits = std::max(digits, tick_label(column.instant).size());
    }
    axis_ = bottom_ = 14 + static_cast<int>(digits) * tick_digit_width;
    const std::vector<Stripe> stripes = visible_bands();
    if (!stripes.empty()) add_named_rows("nemesis", row_height);
    const std::string lanes = all_lanes();

    // A browser that does not know the scroll target starts a right-to-left box at its end.
    int target = 0;
    if (focus_ != nullptr) {
      const int label_end = layout_.left(*focus_) + text_width(focus_->label);
      target = std::min(layout_.width - 1, label_end + view_beyond_focus);
    }
    return fmt::format(
        "<div class=\"figure\"><svg class=\"names\" width=\"{0}\" height=\"{1}\">{2}</svg>\n"
        "<div class=\"scroll{3}\" tabindex=\"0\"><div class=\"canvas\">"
        "<span class=\"target\" style=\"left:{4}px\"></span>\n"
        "<svg class=\"lanes\" width=\"{5}\" height=\"{1}\" role=\"img\" "
        "aria-label=\"The calls over time, one lane a client\">\n{6}{7}{8}{9}</svg>"
        "</div></div></div>\n",
        names_width_, bottom_, names_, 2 * target > layout_.width ? " from-end" : "", target,
        layout_.width, ticks(), bands(stripes), thread(), lanes);
  }

 private:
  struct Stripe {
    Band band;
    int left;
    int right;
  };

  /// Names some rows at the bottom, and moves the bottom below them. Returns their top rule.
  std::string add_named_rows(const std::string& name, int height) {
    const std::string text = abridged(printable(name), 20);
    const std::string rule =
        fmt::format(R"(<line class="rule" x2="100%" y1="{0}" y2="{0}"/>)", bottom_);
    names_ += rule + label_markup("name", bar_padding, bottom_ + 21, text);
    names_width_ = std::max(names_width_, text_width(text) + 2 * bar_padding);
    bottom_ += height;
    return rule;
  }

  std::string all_lanes() {
    const auto before = [&](ValueId a, ValueId b) { return lane_before(history_, a, b); };
    std::map<ValueId, std::vector<const Bar*>, decltype(before)> lanes(before);
    if (!figure_.is_shrunk && lanes_.count <= most_idle_lanes) {
      for (const ValueId client : lanes_.first_clients) lanes[client];
    }
    for (const Bar& bar : layout_.bars) {
      lanes[lanes_.first_client.at(history_.client[bar.drawn->call])].push_back(&bar);
    }
    std::string markup;
    for (auto& [client, bars] : lanes) markup += lane(client, bars);
    if (!figure_.is_shrunk && lanes_.count > lanes.size()) {
      const std::uint64_t idle = lanes_.count - lanes.size();
      markup += fmt::format("<g class=\"idle\" data-clients=\"{}\">{}</g>\n", idle,
                            add_named_rows(fmt::format("{} idle", idle), row_height));
    }
    return markup;
  }

  /// The first and last of the clients that the bars belong to.
  [[nodiscard]] std::string lane_name(ValueId lane, const std::vector<const Bar*>& bars) const {
    if (bars.empty()) return "client " + client_name(history_, lane);
    const ValueId first = history_.client[bars.front()->drawn->call];
    const ValueId last = history_.client[bars.back()->drawn->call];
    if (first == last) return "client " + client_words(history_, bars.front()->drawn->call);
    const bool others = std::any_of(bars.begin(), bars.end(), [&](const Bar* bar) {
      return history_.client[bar->drawn->call] != first &&
             history_.client[bar->drawn->call] != last;
    });
    return "clients " + client_name(history_, first) + (others ? ",..," : ", ") +
           client_name(history_, last);
  }

  std::string lane(ValueId client, std::vector<const Bar*>& bars) {
    std::stable_sort(bars.begin(), bars.end(),
                     [](const Bar* a, const Bar* b) { return a->first < b->first; });
    std::vector<std::size_t> busy_until;
    std::vector<int> tops;
    for (const Bar* bar : bars) {
      const auto row = std::find_if(busy_until.begin(), busy_until.end(),
                                    [&](std::size_t last) { return last < bar->first; });
      tops.push_back(bottom_ + static_cast<int>(row - busy_until.begin()) * row_height + 4);
      (row == busy_until.end() ? busy_until.emplace_back() : *row) = bar->last;
    }
    int end = bottom_ + std::max(1, static_cast<int>(busy_until.size())) * row_height;
    std::string calls;
    for (std::size_t i = 0; i < bars.size(); ++i) {
      calls += call_markup(*bars[i], tops[i], end);
      if (bars[i]->has_tail) end += tail_spacing;
    }
    return fmt::format("<g class=\"lane\" data-client=\"{}\">{}\n{}</g>\n",
                       escaped(client_name(history_, client)),
                       add_named_rows(lane_name(client, bars), end - bottom_), calls);
  }

  [[nodiscard]] std::string marks_of(const DrawnCall& drawn) const {
    std::string marks;
    if (drawn.call == figure_.failing) marks += " failing";
    if (drawn.call == figure_.conflicting) marks += " conflict";
    if (drawn.open) marks += " open";
    if (history_.status[drawn.call] == Status::failed) marks += " failed";
    return marks;
  }

  /// A long bar or band is named again where the reader looks: at the focus, or else at its
  /// end. Gives 0 if it is too short for that.
  [[nodiscard]] int where_again(const std::string& label, int left, int right) const {
    const int room = text_width(label) + bar_padding;
    const int again = std::min(std::min(right, layout_.width) - room,
                               focus_ != nullptr ? layout_.left(*focus_) : right);
    return again > left + room + label_repeat_gap ? again : 0;
  }

  std::string call_markup(const Bar& bar, int top, int tail_top) {
    const DrawnCall& drawn = *bar.drawn;
    const std::string id = operation_id(history_, drawn.call);
    const int left = layout_.left(bar);
    const int right = layout_.right(bar);
    std::string markup = fmt::format(
        "<g{}><title>{}\nclient {}, {}{}{}</title>",
        drawn.call == figure_.failing && figure_.focus != no_call ? R"( id="failing")" : "",
        escaped(drawn.words, 300), escaped(client_words(history_, drawn.call)),
        escaped(history_.place(drawn.call)),
        drawn.state.empty() ? "" : "\nstate after it: ", escaped(drawn.state, 300));
    const std::string box = box_markup(left, right, top, bar_height);
    markup += fmt::format(
        R"(<rect class="op{}" data-operation="{}" {} rx="4"/>)", marks_of(drawn), id,
        bar.has_tail ? box_markup(left, layout_.width + bar_padding, tail_top, tail_height) : box);
    if (bar.has_tail) {
      markup += fmt::format(R"(<path class="link" d="M{} {}V{}"/><rect class="head{}" {} rx="4"/>)",
                            left + bar_padding, top + bar_height, tail_top, marks_of(drawn), box);
    }
    markup += label_markup("label", left + bar_padding, top + 16, bar.label);
    const int again = where_again(bar.label, left, right);
    if (again > 0) markup += label_markup("again", again, top + 16, bar.label);
    if (drawn.position > 0) {
      const int y = point_y_[&bar - layout_.bars.data()] =
          bar.has_tail ? tail_top + 1 : top + bar_height;
      markup += fmt::format(
          R"(<circle class="point" data-operation="{}" data-position="{}" cx="{}" cy="{}" r="3.5"/>)",
          id, drawn.position, layout_.point_x(bar), y);
    }
    return markup + "</g>\n";
  }

  /// The line through the points of one subject's order.
  [[nodiscard]] std::string thread() const {
    if (figure_.several_subjects) return {};
    std::string path;
    std::size_t previous = 0;
    for (const std::size_t i : layout_.placed) {
      const Bar& bar = layout_.bars[i];
      const bool joined = previous > 0 && bar.drawn->position == previous + 1;
      path += fmt::format("{}{} {}", joined ? 'L' : 'M', layout_.point_x(bar), point_y_[i]);
      previous = bar.drawn->position;
    }
    return "<path class=\"thread\" d=\"" + path + "\"/>\n";
  }

  /// A long instant is given by its distance from the first, to three digits.
  [[nodiscard]] std::string tick_label(Instant instant) const {
    const Instant first = layout_.columns.front().instant;
    if (first > -longest_tick && layout_.columns.back().instant < longest_tick) {
      return std::to_string(instant);
    }
    auto distance = static_cast<double>(static_cast<std::uint64_t>(instant) -
                                        static_cast<std::uint64_t>(first));
    std::string_view prefixes = " kMGTPE";
    for (; distance >= 999.5; distance /= 1000) prefixes.remove_prefix(1);
    return fmt::format("+{:.3g}{}", distance, prefixes.substr(0, prefixes[0] == ' ' ? 0 : 1));
  }

  [[nodiscard]] std::string ticks() const {
    std::string markup;
    for (const TimeColumn& column : layout_.columns) {
      const int x = column.left + column_width / 2;
      markup += fmt::format(
          "<line class=\"grid\" x1=\"{0}\" x2=\"{0}\" y1=\"{1}\" y2=\"{2}\"/>"
          "<text class=\"tick\" transform=\"translate({3} {4})rotate(-90)\">{5}</text>\n",
          x, axis_ - 3, bottom_, x + 3, axis_ - 6, tick_label(column.instant));
      if (column.omitted_before == 0) continue;
      markup += fmt::format(
          "<line class=\"omission\" x1=\"{0}\" x2=\"{0}\" y1=\"{1}\" y2=\"{2}\">"
          "<title>Calls that began here and are not drawn: {3}</title></line>\n",
          column.left - omission_width / 2 - 2, axis_, bottom_, column.omitted_before);
    }
    return markup;
  }

  /// Of the bands that lie wholly between two columns, the first is drawn, as a thin stripe.
  [[nodiscard]] std::vector<Stripe> visible_bands() const {
    const auto x_of = [&](Instant instant) {
      const std::size_t column = layout_.column_at(instant);
      if (column == layout_.columns.size()) return layout_.width;
      return column == 0 ? 0 : layout_.columns[column - 1].right + 2;
    };
    const bool whole_history = figure_.calls.size() == history_.size();
    std::vector<Stripe> stripes;
    for (const Band& band : nemesis_bands(history_)) {
      const int begin = x_of(band.begin);
      const int end = x_of(band.end);
      if (!whole_history && (end == 0 || begin == layout_.width)) continue;
      const int left = std::max(stripes.empty() ? 0 : stripes.back().right,
                                std::min(begin, layout_.width - edge_margin));
      const int right = std::min(layout_.width, std::max(end, begin + 3));
      if (left < right) stripes.push_back({band, left, right});
    }
    return stripes;
  }

  [[nodiscard]] std::string bands(const std::vector<Stripe>& stripes) const {
    std::string markup;
    for (const auto& [band, left, right] : stripes) {
      const std::string name(history_.values.text(band.operation));
      const std::string words = fault_words(history_, band);
      markup += fmt::format("<rect class=\"nemesis\" {}><title>nemesis: {}</title></rect>",
                            box_markup(left, right, axis_, bottom_ - axis_), escaped(words));
      for (const std::string& choice : {words, name}) {
        const std::string label = abridged(printable(choice));
        if (text_width(label) + 2 * bar_padding > right - left) continue;
        markup += label_markup("fault", left + bar_padding, axis_ + 21, label);
        const int again = where_again(label, left, right);
        if (again > 0) markup += label_markup("fault", again, axis_ + 21, label);
        break;
      }
    }
    return markup;
  }

  const History& history_;
  const Lanes& lanes_;
  const Figure& figure_;
  Layout layout_;
  const Bar* focus_ = nullptr;
  std::vector<int> point_y_;  ///< by bar
  std::string names_;
  int names_width_ = 0;
  int axis_ = 0;
  int bottom_ = 0;
};

}  // namespace

std::string lanes_markup(const BoundModel& model, const Lanes& lanes, const Figure& figure) {
  return Drawing(model, lanes, figure).markup();
}

}  // namespace plumbline::page
