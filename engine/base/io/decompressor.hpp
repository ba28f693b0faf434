#pragma once

// Streams of gzip and zstd, read through zlib and libzstd.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace plumbline {

/// Decompresses one or more members or frames in a row.
class Decompressor {
 public:
  /// The one for a stream that begins with `start`; null if that is neither gzip nor zstd.
  static std::unique_ptr<Decompressor> for_stream(std::string_view start);
  /// Whether more bytes are needed to tell.
  static bool is_undecided(std::string_view start);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Takes bytes off the front of `input`, and returns how many it wrote to `output`. Throws
  /// Refusal
  /// (`file.unreadable`) if the stream is damaged.
  virtual std::size_t run(std::string_view& input, std::span<char> output) = 0;
  /// The decompressed size that a stream with these first and last bytes claims, or 0.
  [[nodiscard]] virtual std::size_t claimed_size(std::string_view start,
                                                 std::string_view end) const = 0;
  /// Whether the stream may end after the bytes taken so far.
  [[nodiscard]] bool is_whole() const { return whole_; }

 protected:
  bool whole_ = false;
};

}  // namespace plumbline
