// The drawing. Each distinct instant is a column, and columns move apart until every bar is wide
// enough for its label. Calls that overlap within a lane get rows of their own, so no two labels
// can meet.

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "explain/words.hpp"
#include "report/page_figure.hpp"
#include "report/page_nemesis.hpp"

namespace plumbline::page {
namespace {

using explaining::abridged;
using explaining::client_name;

// In pixels. The stylesheet sets a monospace font of 12, and of 10 for ticks.
constexpr int row_height = 34;
constexpr int bar_height = 24;
constexpr int bar_padding = 7;
constexpr int column_width = 10;
constexpr int column_gap = 4;
constexpr int point_spacing = 9;
constexpr int omission_width = 14;
constexpr int edge_margin = 14;
constexpr int tick_digit_width = 7;
constexpr std::size_t label_bytes = 44;

/// A character beyond the first 2048 is given two cells.
int text_width(std::string_view text) {
  int cells = 0;
  for (const unsigned char byte : text) cells += byte >= 0xE0 ? 2 : (byte & 0xC0) != 0x80 ? 1 : 0;
  return (cells * 73 + 9) / 10;
}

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

struct TimeColumn {
  Instant instant;
  int points = 0;
  std::size_t omitted_before = 0;
  int left = 0;
  int right = 0;
};

struct Bar {
  const DrawnCall* drawn;
  std::string label;
  std::size_t first;  ///< columns; a bar with no end has the one after the last
  std::size_t last;
  std::size_t point_column = 0;
  int point_offset = 0;
  int top = 0;
};

class Drawing {
 public:
  Drawing(const BoundModel& model, const Lanes& lanes, const Figure& figure)
      : model_(model), history_(model.history()), lanes_(lanes), figure_(figure) {
    make_columns();
    make_bars();
    place_points();
    space_columns();
  }

  std::string markup() {
    std::size_t digits = 0;
    for (const TimeColumn& column : columns_) {
      digits = std::max(digits, std::to_string(column.instant).size());
    }
    const int axis = bottom_ = 14 + static_cast<int>(digits) * tick_digit_width;
    if (!history_.nemesis.empty()) add_row_name("nemesis", 1);
    const std::string lanes = all_lanes();
    const std::string backdrop = bands(axis) + ticks(axis);

    // With no script, a box starts scrolled to its end only if it runs from right to left.
    const auto failing = std::find_if(bars_.begin(), bars_.end(), [&](const Bar& bar) {
      return bar.drawn->call == figure_.failing;
    });
    const int target = failing == bars_.end() ? 0 : columns_[failing->first].left;
    return fmt::format(
        "<div class=\"figure\"><svg class=\"names\" width=\"{0}\" height=\"{1}\">{2}</svg>\n"
        "<div class=\"scroll{3}\" tabindex=\"0\"><div class=\"canvas\">"
        "<span class=\"target\" style=\"left:{4}px\"></span>\n"
        "<svg class=\"lanes\" width=\"{5}\" height=\"{1}\" role=\"img\" "
        "aria-label=\"The calls over time, one lane a "
        "client\">\n{6}{7}{8}</svg></div></div></div>\n",
        names_width_, bottom_, names_, 2 * target > width_ ? " from-end" : "", target, width_,
        backdrop, thread(), lanes);
  }

 private:
  [[nodiscard]] bool has_end(const DrawnCall& drawn) const {
    return !drawn.open && history_.returned[drawn.call] != never;
  }
  /// The first column at or after an instant.
  [[nodiscard]] std::size_t column_at(Instant instant) const {
    return std::partition_point(columns_.begin(), columns_.end(),
                                [&](const TimeColumn& one) { return one.instant < instant; }) -
           columns_.begin();
  }

  void make_columns() {
    std::vector<Instant> instants;
    for (const DrawnCall& drawn : figure_.calls) {
      instants.push_back(history_.invoked[drawn.call]);
      if (has_end(drawn)) instants.push_back(history_.returned[drawn.call]);
    }
    std::sort(instants.begin(), instants.end());
    instants.erase(std::unique(instants.begin(), instants.end()), instants.end());
    for (const Instant instant : instants) columns_.push_back({instant});
    for (const Instant instant : figure_.omitted) {
      const std::size_t column = column_at(instant);
      if (column < columns_.size()) ++columns_[column].omitted_before;
    }
  }

  void make_bars() {
    for (const DrawnCall& drawn : figure_.calls) {
      std::string label = drawn.call == figure_.failing       ? "FAILS: "
                          : drawn.call == figure_.conflicting ? "CONFLICT: "
                                                              : "";
      if (drawn.position > 0) label += fmt::format("#{} ", drawn.position);
      if (figure_.several_subjects) label += "[" + abridged(printable(drawn.subject), 14) + "] ";
      label += abridged(printable(call_words(model_, drawn)), label_bytes);
      const std::size_t first = column_at(history_.invoked[drawn.call]);
      const std::size_t last =
          has_end(drawn) ? column_at(history_.returned[drawn.call]) : columns_.size();
      bars_.push_back({&drawn, std::move(label), first, std::max(first, last)});
    }
    for (Bar& bar : bars_) {
      if (bar.drawn->position > 0) placed_.push_back(&bar);
    }
    std::stable_sort(placed_.begin(), placed_.end(), [](const Bar* a, const Bar* b) {
      return std::tie(a->drawn->subject, a->drawn->position) <
             std::tie(b->drawn->subject, b->drawn->position);
    });
  }

  /// A point lies at the later of its call's invocation and the point before it.
  void place_points() {
    const Bar* previous = nullptr;
    for (Bar* bar : placed_) {
      bar->point_column = bar->first;
      if (previous != nullptr && previous->drawn->subject == bar->drawn->subject) {
        bar->point_column = std::clamp(previous->point_column, bar->first, bar->last);
      }
      bar->point_offset = column_width / 2 + point_spacing * columns_[bar->point_column].points++;
      previous = bar;
    }
  }

  void space_columns() {
    std::multimap<std::size_t, const Bar*> ending;
    for (const Bar& bar : bars_) ending.emplace(bar.last, &bar);
    const auto room_for_labels = [&](std::size_t column, int x) {
      for (auto [at, end] = ending.equal_range(column); at != end; ++at) {
        const Bar& bar = *at->second;
        x = std::max(x, columns_[bar.first].left + text_width(bar.label) + 2 * bar_padding);
      }
      return x;
    };
    int x = edge_margin;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      TimeColumn& column = columns_[i];
      column.left = x + (column.omitted_before > 0 ? omission_width : 0);
      const int width = column_width + point_spacing * std::max(0, column.points - 1);
      column.right = room_for_labels(i, column.left + width);
      // The room goes before the column, unless a bar that starts in it needs that room.
      const auto [at, end] = ending.equal_range(i);
      if (std::none_of(at, end, [&](const auto& one) { return one.second->first == i; })) {
        column.left = column.right - width;
      }
      x = column.right + column_gap;
    }
    width_ = room_for_labels(columns_.size(), x + edge_margin);
  }

  [[nodiscard]] int point_x(const Bar& bar) const {
    return columns_[bar.point_column].left + bar.point_offset;
  }

  /// Names a stretch of rows at the bottom, and moves the bottom below it. Returns its top rule.
  std::string add_row_name(const std::string& name, int rows) {
    const std::string text = abridged(printable(name), 20);
    names_ += label_markup("name", bar_padding, bottom_ + 21, text);
    names_width_ = std::max(names_width_, text_width(text) + 2 * bar_padding);
    const std::string rule =
        fmt::format(R"(<line class="rule" x2="100%" y1="{0}" y2="{0}"/>)", bottom_);
    names_ += rule;
    bottom_ += rows * row_height;
    return rule;
  }

  std::string all_lanes() {
    const auto before = [&](ValueId a, ValueId b) { return lane_before(history_, a, b); };
    std::map<ValueId, std::vector<Bar*>, decltype(before)> lanes(before);
    if (figure_.with_idle_clients && lanes_.count <= most_idle_lanes) {
      for (const ValueId client : lanes_.first_clients) lanes[client];
    }
    for (Bar& bar : bars_) {
      lanes[lanes_.first_client.at(history_.client[bar.drawn->call])].push_back(&bar);
    }
    std::string markup;
    for (auto& [client, bars] : lanes) markup += lane(client, bars);
    if (figure_.with_idle_clients && lanes_.count > lanes.size()) {
      const std::uint64_t idle = lanes_.count - lanes.size();
      markup += fmt::format(
          "<g class=\"idle\" data-clients=\"{0}\">{1}<title>{0} more clients make none of these "
          "calls</title></g>\n",
          idle, add_row_name(fmt::format("{} idle", idle), 1));
    }
    return markup;
  }

  std::string lane(ValueId client, std::vector<Bar*>& bars) {
    std::stable_sort(bars.begin(), bars.end(), [](Bar* a, Bar* b) { return a->first < b->first; });
    std::vector<std::size_t> busy_until;
    std::string calls;
    for (Bar* bar : bars) {
      const auto row = std::find_if(busy_until.begin(), busy_until.end(),
                                    [&](std::size_t last) { return last < bar->first; });
      bar->top = bottom_ + static_cast<int>(row - busy_until.begin()) * row_height + 4;
      (row == busy_until.end() ? busy_until.emplace_back() : *row) = bar->last;
      calls += call_markup(*bar);
    }
    const std::string name = client_name(history_, client);
    const int rows = std::max(1, static_cast<int>(busy_until.size()));
    return fmt::format("<g class=\"lane\" data-client=\"{}\">{}\n{}</g>\n", escaped(name),
                       add_row_name("client " + name, rows), calls);
  }

  [[nodiscard]] std::string call_markup(const Bar& bar) const {
    const DrawnCall& drawn = *bar.drawn;
    std::string style = "op";
    if (drawn.call == figure_.failing) style += " failing";
    if (drawn.call == figure_.conflicting) style += " conflict";
    if (drawn.open) style += " open";
    if (history_.status[drawn.call] == Status::failed) style += " failed";
    std::string hover = fmt::format("{}\nclient {}, {}", escaped(call_words(model_, drawn), 300),
                                    escaped(client_name(history_, history_.client[drawn.call])),
                                    history_.place(drawn.call));
    if (!drawn.state.empty()) hover += "\nstate after it: " + escaped(drawn.state, 300);

    const std::string id = operation_id(history_, drawn.call);
    const int left = columns_[bar.first].left;
    const int right = bar.last < columns_.size() ? columns_[bar.last].right : width_ + bar_padding;
    std::string markup = fmt::format(
        R"(<g><title>{}</title><rect class="{}" data-operation="{}" x="{}" y="{}" width="{}" )"
        R"(height="{}" rx="4"/>{})",
        hover, style, id, left, bar.top, right - left, bar_height,
        label_markup("label", left + bar_padding, bar.top + 16, bar.label));
    if (drawn.position > 0) {
      markup += fmt::format(
          R"(<circle class="point" data-operation="{}" data-position="{}" cx="{}" cy="{}" r="3.5"/>)",
          id, drawn.position, point_x(bar), bar.top + bar_height);
    }
    return markup + "</g>\n";
  }

  /// The line through the points of one subject's order.
  [[nodiscard]] std::string thread() const {
    if (figure_.several_subjects) return {};
    std::string path;
    std::size_t previous = 0;
    for (const Bar* bar : placed_) {
      const bool joined = previous > 0 && bar->drawn->position == previous + 1;
      path += fmt::format("{}{} {}", joined ? 'L' : 'M', point_x(*bar), bar->top + bar_height);
      previous = bar->drawn->position;
    }
    return "<path class=\"thread\" d=\"" + path + "\"/>\n";
  }

  [[nodiscard]] std::string ticks(int axis) const {
    std::string markup;
    for (const TimeColumn& column : columns_) {
      const int x = column.left + column_width / 2;
      markup += fmt::format(
          R"svg(<line class="grid" x1="{0}" x2="{0}" y1="{1}" y2="{2}"/><text class="tick" )svg"
          R"svg(transform="translate({3} {4})rotate(-90)">{5}</text>)svg"
          "\n",
          x, axis - 3, bottom_, x + 3, axis - 6, column.instant);
      if (column.omitted_before == 0) continue;
      markup += fmt::format(
          R"(<line class="omission" x1="{0}" x2="{0}" y1="{1}" y2="{2}"><title>Calls that began )"
          "here and are not drawn: {3}</title></line>\n",
          column.left - omission_width / 2 - column_gap / 2, axis, bottom_, column.omitted_before);
    }
    return markup;
  }

  [[nodiscard]] std::string bands(int axis) const {
    const auto x_of = [&](Instant instant) {
      const std::size_t column = column_at(instant);
      return column == columns_.size() ? width_ : column == 0 ? 0 : columns_[column].left - 2;
    };
    std::string markup;
    const bool whole_history = figure_.calls.size() == history_.size();
    int free_from = 0;
    for (const Band& band : nemesis_bands(history_)) {
      // A band that lies wholly between two columns is a thin stripe, and only the first is drawn.
      const int left = std::max(free_from, std::min(x_of(band.begin), width_ - edge_margin));
      const int right = std::max(x_of(band.end), x_of(band.begin) + 3);
      const bool outside = x_of(band.end) == 0 || x_of(band.begin) == width_;
      if ((outside && !whole_history) || right <= left) continue;
      free_from = right;
      std::string words(history_.values.text(band.operation));
      if (band.value > null_id) words += " " + to_edn(history_.values.value(band.value));
      markup += fmt::format(
          R"(<rect class="nemesis" x="{}" y="{}" width="{}" height="{}"><title>nemesis: {}</title>)"
          "</rect>",
          left, axis, right - left, bottom_ - axis, escaped(words));
      for (const std::string_view whole :
           {std::string_view(words), history_.values.text(band.operation)}) {
        const std::string label = abridged(printable(whole), 2 * label_bytes);
        if (text_width(label) + 2 * bar_padding > right - left) continue;
        markup += label_markup("fault", left + bar_padding, axis + 21, label);
        break;
      }
    }
    return markup;
  }

  const BoundModel& model_;
  const History& history_;
  const Lanes& lanes_;
  const Figure& figure_;
  std::vector<TimeColumn> columns_;
  std::vector<Bar> bars_;
  std::vector<Bar*> placed_;  ///< by subject, and then in order
  std::string names_;
  int names_width_ = 0;
  int width_ = 0;
  int bottom_ = 0;
};

}  // namespace

std::string lanes_markup(const BoundModel& model, const Lanes& lanes, const Figure& figure) {
  return Drawing(model, lanes, figure).markup();
}

}  // namespace plumbline::page
