#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace plumbline {

class Decompressor;

/// A text file, a pipe, or standard input for `-`, read from start to end. One that is
/// compressed with gzip or zstd is decompressed on the way. Throws Refusal (`file.unreadable`),
/// whose text gives the cause but not the path.
class InputFile {
 public:
  /// Where a regular file ends. One that is followed ends only if it has not grown since it was
  /// opened, nobody is known to have it open for writing, and it is two seconds old.
  enum class End : std::uint8_t { last_byte, followed };

  explicit InputFile(const std::string& path, End end = End::last_byte);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Gives fewer than `bytes` only at the end of the file.
  std::size_t read(char* into, std::size_t bytes);
  /// The size of a regular file, or an estimate of it if that is compressed; 0 for anything else,
  /// and for a file that is followed.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Gives what has arrived, or nothing if that takes more than about 50 ms. See ended().
  std::size_t read_some(char* into, std::size_t bytes);
  [[nodiscard]] bool ended() const { return ended_; }
  /// Whether text comes at its writer's pace: this is a pipe, or a followed file that has been read
  /// to its last byte.
  [[nodiscard]] bool awaits_writer() const { return awaits_writer_; }

  /// Passes over the next bytes if they can be read later, as those of a regular file that is not
  /// compressed can. Returns their offset.
  std::optional<std::size_t> pass_over(std::size_t bytes);
  /// Reads bytes that were passed over. It is safe from many threads, beside any other member.
  void read_at(std::size_t offset, char* into, std::size_t bytes) const;

 private:
  std::size_t read_stored(char* into, std::size_t bytes);
  void recognise();
  [[nodiscard]] bool may_grow() const;

  int descriptor_;
  bool recognised_ = false;  ///< whether the first bytes have shown if it is compressed
  bool stored_ended_ = false;
  std::string stored_;  ///< bytes that were read, of which those from `used_` on are still to give
  std::size_t used_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
  std::size_t size_ = 0;
  std::optional<std::size_t> followed_size_;  ///< of a followed file, when it was opened
  bool awaits_writer_ = false;
  bool ended_ = false;
};

/// The first bytes of a file, less any UTF-8 byte-order mark. Throws Refusal (`file.unreadable`) if
/// they show UTF-16, UTF-32, a compressed file or other binary data.
std::string_view plain_text(std::string_view start);

/// The plain_text() of a whole file of at most `most_bytes`. A refusal names the path.
std::string read_file(const std::string& path, std::size_t most_bytes = std::size_t{256} << 20);

/// A file that appears whole or not at all: the text goes to a temporary file beside it, which
/// commit() renames and the destructor otherwise removes. A device or a pipe is written directly.
/// Every member throws Refusal (`file.unwritable`), naming the path and the cause.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  /// Puts all of the text on the disk. To replace several files together, finish each and then
  /// commit each.
  void finish();
  /// Finishes, if that is still to do, and replaces the file.
  void commit();

 private:
  void write_through(std::string_view text);
  [[noreturn]] void refuse(int error) const;

  std::string path_;
  std::string target_;     ///< `path_` with symbolic links followed
  std::string temporary_;  ///< empty if there is nothing to rename or remove
  std::string buffer_;
  int descriptor_ = -1;
};

/// Replaces a file through an OutputFile.
void write_file(const std::string& path, std::string_view text);

}  // namespace plumbline
