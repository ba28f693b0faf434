#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <plumbline/files.hpp>
#include <plumbline/refusal.hpp>

#include "io/decompressor.hpp"
#include "value/spelling.hpp"

namespace plumbline {
namespace {

constexpr std::size_t file_block_bytes = std::size_t{64} << 10;
constexpr int longest_wait_ms = 50;

[[noreturn]] void refuse_unreadable(const std::string& cause) {
  throw Refusal("file.unreadable", cause);
}

[[noreturn]] void refuse_unreadable(int error) {
  refuse_unreadable("cannot read the file: " + std::generic_category().message(error));
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer past any timeout.
InputFile::InputFile(const std::string& path, End end)
    : descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse_unreadable(errno);
  struct stat about{};
  awaits_writer_ = fstat(descriptor_, &about) != 0 || !S_ISREG(about.st_mode);
  if (end == End::followed) {
    // A larger pipe lets its writer go on while calls are being checked.
    fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);
    if (!awaits_writer_) followed_size_ = about.st_size;
    return;
  }
  if (!awaits_writer_) size_ = about.st_size;
  if (size_ == 0) return;
  std::array<char, 32> start{};
  std::array<char, 4> last{};
  const std::string_view first(
      start.data(), std::max<ssize_t>(0, pread(descriptor_, start.data(), start.size(), 0)));
  const auto decompressor = Decompressor::for_stream(first);
  if (!decompressor ||
      pread(descriptor_, last.data(), last.size(), about.st_size - std::ssize(last)) < 0)
    return;
  // A damaged file may claim anything, and one of several members claims too little.
  constexpr std::size_t most_ratio = 100;
  size_ = std::max(file_block_bytes,
                   std::clamp(decompressor->claimed_size(first, {last.data(), last.size()}), size_,
                              most_ratio * size_));
}

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::may_grow() const {
  struct stat about{};
  if (fstat(descriptor_, &about) != 0) refuse_unreadable(errno);
  if (about.st_size < lseek(descriptor_, 0, SEEK_CUR)) {
    refuse_unreadable("the file was truncated while it was being followed");
  }
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::seconds(about.st_mtim.tv_sec) -
                   std::chrono::nanoseconds(about.st_mtim.tv_nsec);
  if (about.st_size == 0 || std::cmp_not_equal(about.st_size, *followed_size_) ||
      std::chrono::abs(age) < std::chrono::seconds(2)) {
    return true;
  }
  // The system grants no read lease on a file that is open for writing. A writer that comes during
  // the lease causes a signal, so that is made one which is ignored by default.
  fcntl(descriptor_, F_SETSIG, SIGURG);
  const bool written = fcntl(descriptor_, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  fcntl(descriptor_, F_SETLEASE, F_UNLCK);
  return written;
}

std::size_t InputFile::read_stored(char* into, std::size_t bytes) {
  pollfd readable{.fd = descriptor_, .events = POLLIN};
  if (stored_ended_ || (size_ == 0 && poll(&readable, 1, longest_wait_ms) <= 0)) return 0;
  const ssize_t got = ::read(descriptor_, into, bytes);
  if (got < 0 && errno != EINTR && errno != EAGAIN) refuse_unreadable(errno);
  if (got == 0 && followed_size_ && may_grow()) {
    awaits_writer_ = true;
    poll(nullptr, 0, longest_wait_ms);
    return 0;
  }
  stored_ended_ = got == 0;
  return got < 0 ? 0 : got;
}

void InputFile::recognise() {
  std::array<char, 4096> start;
  stored_.append(start.data(), read_stored(start.data(), start.size()));
  recognised_ = stored_ended_ || !Decompressor::is_undecided(stored_);
  if (recognised_) decompressor_ = Decompressor::for_stream(stored_);
}

std::size_t InputFile::read_some(char* into, std::size_t bytes) {
  if (ended_ || bytes == 0) return 0;
  if (!recognised_) recognise();
  if (!recognised_) return 0;
  std::string_view rest = std::string_view(stored_).substr(used_);
  std::size_t got = 0;
  if (decompressor_) {
    got = decompressor_->run(rest, {into, bytes});
    used_ = stored_.size() - rest.size();
    if (got > 0 || !rest.empty()) return got;
    if (stored_ended_ && !decompressor_->is_whole())
      refuse_unreadable("the compressed file is cut off");
    ended_ = stored_ended_;
    stored_.resize(file_block_bytes);
    stored_.resize(read_stored(stored_.data(), stored_.size()));
    used_ = 0;
  } else if (!rest.empty()) {
    used_ += got = rest.copy(into, bytes);
  } else {
    got = read_stored(into, bytes);
    ended_ = stored_ended_;
  }
  return got;
}

std::optional<std::size_t> InputFile::pass_over(std::size_t bytes) {
  if (size_ == 0 || !recognised_ || decompressor_ || used_ < stored_.size()) return std::nullopt;
  const off_t here = lseek(descriptor_, 0, SEEK_CUR);
  if (here < 0 || static_cast<std::size_t>(here) + bytes > size_) return std::nullopt;
  if (lseek(descriptor_, static_cast<off_t>(bytes), SEEK_CUR) < 0) refuse_unreadable(errno);
  return here;
}

void InputFile::read_at(std::size_t offset, char* into, std::size_t bytes) const {
  for (std::size_t held = 0; held < bytes;) {
    const ssize_t got =
        pread(descriptor_, into + held, bytes - held, static_cast<off_t>(offset + held));
    if (got == 0) refuse_unreadable("the file was truncated while it was being read");
    if (got < 0 && errno != EINTR) refuse_unreadable(errno);
    held += std::max<ssize_t>(got, 0);
  }
}

std::size_t InputFile::read(char* into, std::size_t bytes) {
  std::size_t got = 0;
  while (got < bytes && !ended_) got += read_some(into + got, bytes - got);
  return got;
}

std::string_view plain_text(std::string_view start) {
  using namespace std::string_view_literals;
  static constexpr std::pair<std::string_view, std::string_view> archives[] = {
      {"\x1f\x8b", "gzip"},
      {"\x28\xb5\x2f\xfd", "zstd"},
      {"\xfd\x37zXZ", "xz"},
      {"BZh91AY&SY", "bzip2"},
      {"PK\x03\x04", "zip"}};
  for (const auto& [magic, name] : archives) {
    if (start.starts_with(magic)) {
      refuse_unreadable(fmt::format("the file is compressed with {}; decompress it first", name));
    }
  }
  const auto zero_at = [&](std::size_t at) { return at < start.size() && start[at] == '\0'; };
  if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) {
    refuse_unreadable("the file is UTF-32; save it as UTF-8");
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
      (zero_at(0) != zero_at(1) && zero_at(0) == zero_at(2) && zero_at(1) == zero_at(3))) {
    refuse_unreadable("the file is UTF-16; save it as UTF-8");
  }
  // Clojure prints a zero byte as it is, within a string or an error's column of text.
  const std::size_t zero = start.substr(0, 512).find('\0');
  const std::string_view before = start.substr(0, zero);
  const auto is_control = [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r';
  };
  if (zero != std::string_view::npos && (before.find_first_of("\"\t") == std::string_view::npos ||
                                         std::ranges::any_of(before, is_control))) {
    refuse_unreadable("the file holds binary data, not UTF-8 text");
  }
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  return start;
}

std::string read_file(const std::string& path, std::size_t most_bytes) {
  try {
    InputFile file(path);
    std::string text;
    while (!file.ended()) {
      const std::size_t held = text.size();
      if (std::max(held, file.size()) > most_bytes) {
        refuse_unreadable(fmt::format("the file is larger than the limit of {} bytes", most_bytes));
      }
      const std::size_t more = held < file.size() ? file.size() - held + 1 : file_block_bytes;
      text.resize(held + more);
      text.resize(held + file.read(text.data() + held, more));
    }
    return text.erase(0, text.size() - plain_text(text).size());
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.code(), path + ": " + refusal.what());
  }
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(path_) {
  struct stat existing{};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  // These name a descriptor, which would go on writing to a file that had been replaced.
  const bool descriptor = path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/");
  if (exists && (descriptor || !S_ISREG(existing.st_mode))) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) refuse(errno);
    return;
  }
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path_.c_str(), nullptr), std::free);
  if (real) target_ = real.get();
  const mode_t mode = exists ? existing.st_mode & 0777 : 0666;
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = fmt::format("{}.{}-{}.tmp", target_, getpid(), attempt);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) refuse(errno);
  }
  if (exists) fchmod(descriptor_, mode);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view text) {
  if (buffer_.size() + text.size() < file_block_bytes) {
    buffer_ += text;
    return;
  }
  write_through(buffer_);
  buffer_.clear();
  write_through(text);
}

void OutputFile::write_through(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) refuse(errno);
    if (written > 0) text.remove_prefix(written);
  }
}

void OutputFile::finish() {
  if (descriptor_ < 0) return;
  write_through(buffer_);
  buffer_.clear();
  if (!temporary_.empty() && fsync(descriptor_) != 0) refuse(errno);
  if (close(std::exchange(descriptor_, -1)) != 0) refuse(errno);
}

void OutputFile::commit() {
  finish();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse(errno);
  temporary_.clear();
}

void OutputFile::refuse(int error) const {
  throw Refusal("file.unwritable",
                fmt::format("cannot write {}: {}", path_, std::generic_category().message(error)));
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace plumbline
