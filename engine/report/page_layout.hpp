#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "page_figure.hpp"

// Where things lie along the time axis, in pixels. Each distinct instant is a column, and columns
// move apart until every bar is wide enough for its label.
namespace plumbline::page {

inline constexpr int bar_padding = 7;
inline constexpr int column_width = 10;
inline constexpr int omission_width = 14;
inline constexpr int edge_margin = 14;

struct TimeColumn {
  Instant instant;
  int points = 0;
  std::size_t omitted_before = 0;  ///< calls invoked since the column before that are not drawn
  int left = 0;
  int right = 0;
};

struct Bar {
  const DrawnCall* drawn;
  std::string label;
  std::size_t first;  ///< columns; a bar with no end has the one after the last
  std::size_t last;
  /// Its client gave up at `last` and left the lane to another, so from there it runs on as a line.
  bool has_tail = false;
  std::size_t point_column = 0;
  int point_offset = 0;
};

struct Layout {
  Layout(const BoundModel& model, const Figure& figure);

  /// The first column at or after an instant.
  [[nodiscard]] std::size_t column_at(Instant instant) const;
  [[nodiscard]] int left(const Bar& bar) const { return columns[bar.first].left; }
  [[nodiscard]] int right(const Bar& bar) const {
    return bar.last < columns.size() ? columns[bar.last].right : width + bar_padding;
  }
  [[nodiscard]] int point_x(const Bar& bar) const {
    return columns[bar.point_column].left + bar.point_offset;
  }

  std::vector<TimeColumn> columns;
  std::vector<Bar> bars;
  std::vector<std::size_t> placed;  ///< the bars that have points, by subject and then in order
  int width = 0;
};

/// In the stylesheet's monospace font. A character beyond the first 2048 is given two cells.
int text_width(std::string_view text);

}  // namespace plumbline::page
