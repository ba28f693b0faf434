// The two decompressors, and the first bytes by which each is chosen.

#include "io/decompressor.hpp"

#include <algorithm>
#include <new>
#include <string>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <plumbline/refusal.hpp>

namespace plumbline {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";
/// A frame, and the skippable frame with which pzstd begins.
constexpr std::string_view zstd_magics[] = {"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"};

[[noreturn]] void refuse_damaged(const std::string& format, const char* cause) {
  throw Refusal("file.unreadable", "the " + format + " data cannot be decompressed: " + cause);
}

class GzipDecompressor final : public Decompressor {
 public:
  GzipDecompressor() {
    constexpr int with_gzip_header = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecompressor() override { inflateEnd(&stream_); }

  std::size_t run(std::string_view& input, std::span<char> output) override {
    if (whole_ && input.empty()) return 0;
    if (whole_) inflateReset(&stream_);
    const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), 1U << 30));
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      refuse_damaged("gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    whole_ = status == Z_STREAM_END;
    input.remove_prefix(input.size() - stream_.avail_in);
    return room - stream_.avail_out;
  }

  /// The last four bytes hold it, with the least significant first.
  [[nodiscard]] std::size_t claimed_size(std::string_view /*start*/,
                                         std::string_view end) const override {
    std::size_t size = 0;
    for (auto byte = end.rbegin(); byte != end.rend(); ++byte)
      size = size << 8 | static_cast<unsigned char>(*byte);
    return size;
  }

 private:
  z_stream stream_{};
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor() {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t run(std::string_view& input, std::span<char> output) override {
    if (whole_ && input.empty()) return 0;
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) refuse_damaged("zstd", ZSTD_getErrorName(status));
    whole_ = status == 0;
    input.remove_prefix(from.pos);
    return to.pos;
  }

  [[nodiscard]] std::size_t claimed_size(std::string_view start,
                                         std::string_view /*end*/) const override {
    const auto size = ZSTD_getFrameContentSize(start.data(), start.size());
    return size < ZSTD_CONTENTSIZE_ERROR ? size : 0;
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(),
                                                                     ZSTD_freeDStream};
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::for_stream(std::string_view start) {
  if (start.starts_with(gzip_magic)) return std::make_unique<GzipDecompressor>();
  for (const std::string_view magic : zstd_magics) {
    if (start.starts_with(magic)) return std::make_unique<ZstdDecompressor>();
  }
  return nullptr;
}

bool Decompressor::is_undecided(std::string_view start) {
  const auto may_follow = [&](std::string_view magic) {
    return start.size() < magic.size() && magic.starts_with(start);
  };
  return may_follow(gzip_magic) || std::ranges::any_of(zstd_magics, may_follow);
}

}  // namespace plumbline
