// Spaces the instants of a drawing so that every label fits on its bar.

#include "page_layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "explain/words.hpp"
#include "value/spelling.hpp"

namespace plumbline::page {
namespace {

constexpr int column_gap = 4;
constexpr int point_spacing = 9;
constexpr std::size_t label_bytes = 44;
/// The labels of a shrunk history are as long as lets it fit this many pixels. Its table has them
/// whole.
constexpr std::size_t shrunk_label_bytes[] = {72, 56, 44, 36, 28, 20, 0};
constexpr int screen_width = 1060;

/// A call that was only cut short by shrinking is drawn with no end.
Instant end_of(const History& history, const DrawnCall& drawn) {
  const bool cut_short = drawn.open && history.status[drawn.call] == Status::ok;
  return cut_short || (drawn.open && history.ess) ? never : history.returned[drawn.call];
}

/// A call's place, as the text report gives it. Of an ESS id only the end fits.
std::string short_place(const History& history, CallId call) {
  const std::string place = history.place(call);
  return history.ess ? ".." + place.substr(place.size() - 4) : place;
}

std::string bar_label(const History& history, const Figure& figure, const DrawnCall& drawn,
                      const std::string& words) {
  std::string label;
  if (drawn.call == figure.failing) label = "FAILS: ";
  if (drawn.call == figure.conflicting) label = "CONFLICT: ";
  if (words.empty()) return label + short_place(history, drawn.call);
  if (figure.several_subjects && !drawn.subject.empty()) {
    label += "[" + explaining::abridged(printable(drawn.subject), 14) + "] ";
  }
  return fmt::format("{}{} ({})", label, words, short_place(history, drawn.call));
}

/// A point lies at the later of its call's invocation and the point before it.
void place_points(Layout& layout) {
  std::vector<Bar>& bars = layout.bars;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    if (bars[i].drawn->position > 0) layout.placed.push_back(i);
  }
  std::stable_sort(layout.placed.begin(), layout.placed.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(bars[a].drawn->subject, bars[a].drawn->position) <
           std::tie(bars[b].drawn->subject, bars[b].drawn->position);
  });
  const Bar* previous = nullptr;
  for (const std::size_t i : layout.placed) {
    Bar& bar = bars[i];
    const bool follows = previous != nullptr && previous->drawn->subject == bar.drawn->subject;
    bar.point_column = follows ? std::max(previous->point_column, bar.first) : bar.first;
    bar.point_offset = column_width / 2 + point_spacing * layout.columns[bar.point_column].points++;
    previous = &bar;
  }
}

void space_columns(Layout& layout) {
  std::multimap<std::size_t, const Bar*> ending;
  for (const Bar& bar : layout.bars) ending.emplace(bar.last, &bar);
  const auto room_for_labels = [&](std::size_t column, int x) {
    for (auto [at, end] = ending.equal_range(column); at != end; ++at) {
      x = std::max(x, layout.left(*at->second) + text_width(at->second->label) + 2 * bar_padding);
    }
    return x;
  };
  int x = edge_margin;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    TimeColumn& column = layout.columns[i];
    column.left = x + (column.omitted_before > 0 ? omission_width : 0);
    const int width = column_width + point_spacing * std::max(0, column.points - 1);
    column.right = room_for_labels(i, column.left + width);
    // The room goes before the column, unless a bar that lies wholly in it needs that room.
    const auto [at, end] = ending.equal_range(i);
    if (std::none_of(at, end, [&](const auto& one) { return one.second->first == i; })) {
      column.left = column.right - width;
    }
    x = column.right + column_gap;
  }
  layout.width = room_for_labels(layout.columns.size(), x + edge_margin);
}

}  // namespace

Layout::Layout(const BoundModel& model, const Figure& figure) {
  const History& history = model.history();
  std::vector<Instant> instants;
  for (const DrawnCall& drawn : figure.calls) {
    instants.push_back(history.invoked[drawn.call]);
    if (end_of(history, drawn) != never) instants.push_back(end_of(history, drawn));
  }
  std::sort(instants.begin(), instants.end());
  instants.erase(std::unique(instants.begin(), instants.end()), instants.end());
  for (const Instant instant : instants) columns.push_back({instant});
  for (const Instant instant : figure.omitted) {
    const std::size_t column = column_at(instant);
    if (column < columns.size()) ++columns[column].omitted_before;
  }
  for (const DrawnCall& drawn : figure.calls) {
    const Instant end = end_of(history, drawn);
    const std::size_t first = column_at(history.invoked[drawn.call]);
    bars.push_back({.drawn = &drawn,
                    .first = first,
                    .last = end == never ? columns.size() : std::max(first, column_at(end)),
                    .has_tail = drawn.open && end != never});
  }
  place_points(*this);
  for (const std::size_t most : figure.is_shrunk ? std::span<const std::size_t>(shrunk_label_bytes)
                                                 : std::span(&label_bytes, 1)) {
    const auto words =
        most > 0 ? abridged_words(figure, most) : std::vector<std::string>(bars.size());
    for (std::size_t i = 0; i < bars.size(); ++i) {
      bars[i].label = bar_label(history, figure, *bars[i].drawn, words[i]);
    }
    space_columns(*this);
    if (width <= screen_width) break;
  }
}

std::size_t Layout::column_at(Instant instant) const {
  return std::partition_point(columns.begin(), columns.end(),
                              [&](const TimeColumn& one) { return one.instant < instant; }) -
         columns.begin();
}

int text_width(std::string_view text) {
  int cells = 0;
  for (const char byte : text) {
    if (starts_character(byte)) cells += static_cast<unsigned char>(byte) >= 0xE0 ? 2 : 1;
  }
  return (cells * 73 + 9) / 10;
}

}  // namespace plumbline::page
