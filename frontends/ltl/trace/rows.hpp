#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../text/expressions.hpp"
#include "chunks.hpp"

namespace plumbline::ltl {

/// Parses a chunk into Rows, keeping only the fields that a formula reads, and tries its tests.
/// Different parsers may work at once. What it gives is valid until the next parse().
class RowParser {
 public:
  explicit RowParser(const Expressions& expressions);
  ~RowParser();

  /// Stops before the first state that is not valid JSON.
  void parse(const Chunk& chunk);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  /// Where each row's state starts in the text.
  [[nodiscard]] const std::vector<std::uint32_t>& starts() const { return starts_; }

  struct Malformed {
    std::size_t start;
    std::string fault;
  };
  [[nodiscard]] const std::optional<Malformed>& malformed() const { return malformed_; }

 private:
  class Extractor;

  std::size_t parse_objects(std::string_view text);
  void parse_one_by_one(std::string_view text, std::size_t at);

  const Expressions& expressions_;
  std::unique_ptr<Extractor> extractor_;
  std::vector<Row> rows_;
  std::vector<std::uint32_t> starts_;
  std::optional<Malformed> malformed_;
};

/// The text of the state that starts at `start`.
std::string_view state_text(std::string_view text, std::size_t start);

}  // namespace plumbline::ltl
