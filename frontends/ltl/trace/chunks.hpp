#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <plumbline/detail/column.hpp>
#include <plumbline/files.hpp>

namespace plumbline::ltl {

/// Some whole states of a trace, with nothing but white space between them.
struct Chunk {
  /// Bytes that may be read past the end of the text.
  static constexpr std::size_t padding = 64;

  Column<char> bytes;
  std::size_t size = 0;
  /// What is wrong with the trace just after the text.
  std::optional<std::string> fault;

  [[nodiscard]] std::string_view text() const { return {bytes.data(), size}; }
};

/// The first place from `at` on that is not white space; the size of the text if there is none.
std::size_t skip_blanks(std::string_view text, std::size_t at);

/// Where the JSON value that starts at `at` ends, or npos if the text ends first. This only counts
/// brackets; a malformed value ends at the first line break that no valid one could hold.
std::size_t end_of_value(std::string_view text, std::size_t at);

/// Cuts a trace into chunks. In a JSON array it blanks the brackets and commas around the states.
class ChunkReader {
 public:
  /// Throws Refusal if the file cannot be opened.
  ChunkReader(const std::string& path, std::size_t chunk_bytes);

  /// 0 for a pipe.
  [[nodiscard]] std::size_t file_size() const { return file_.size(); }

  /// Returns as soon as a pipe has given one whole state. False once all has been read. Throws
  /// Refusal for what is not text.
  bool read(Chunk& chunk);

 private:
  enum class Expecting : std::uint8_t { start, lines, first_item, item, comma, nothing };

  void read_more(Chunk& chunk);
  void settle_form(Chunk& chunk);
  std::size_t cut_array(Chunk& chunk);

  InputFile file_;
  std::size_t chunk_bytes_;
  std::string carried_;
  Expecting expecting_ = Expecting::start;
  bool seen_encoding_ = false;
  bool finished_ = false;
};

}  // namespace plumbline::ltl
