#include "io/source.hpp"

#include <algorithm>

namespace plumbline {
namespace {

constexpr std::size_t head_bytes = std::size_t{64} << 10;

}  // namespace

Position Position::after(std::string_view text) const {
  return {line + std::count(text.begin(), text.end(), '\n'), byte + text.size()};
}

Source::Source(InputFile& file, Watch& watch, Pace pace, std::size_t piece_bytes)
    : file_(&file),
      watch_(watch),
      size_(file.size()),
      piece_bytes_(piece_bytes),
      live_(pace == Pace::as_it_arrives && size_ == 0) {
  read_head();
}

Source::Source(std::string_view text, Watch& watch, std::size_t piece_bytes)
    : memory_(text), watch_(watch), size_(text.size()), piece_bytes_(piece_bytes) {
  read_head();
}

void Source::read_head() {
  // Four bytes show the encoding, and only a live source can give fewer before its end.
  do {
    read_more(ahead_, size_ > 0 ? std::min(size_ + 1, head_bytes) : head_bytes);
  } while (ahead_.size() < 4 && !ended_ && !ahead().ends_with('\n'));
  skip(ahead().size() - plain_text(ahead()).size());
}

void Source::read_more(PaddedText& into, std::size_t bytes, bool may_give_none) {
  std::size_t held = into.size();
  const std::size_t wanted = held + bytes;
  into.resize(wanted);
  while (held < wanted && !ended_) {
    watch_.require_time();
    if (file_ != nullptr) {
      const std::size_t got = file_->read_some(into.data() + held, wanted - held);
      held += got;
      ended_ = file_->ended();
      const bool brief = bytes <= std::max(piece_bytes_, head_bytes);
      if (live_ && (held + bytes > wanted || may_give_none) && (brief || got == 0)) break;
    } else {
      const std::size_t got = memory_.copy(into.data() + held, wanted - held);
      memory_.remove_prefix(got);
      held += got;
      ended_ = got == 0;
    }
  }
  into.resize(held);
}

bool Source::look_further() {
  if (ended_ || ahead_.size() >= max_element_bytes) return false;
  const std::size_t size = std::min(4 * ahead_.size(), max_element_bytes);
  if (!charge_.set(ahead_.size() + size)) throw Interrupted(Limit::memory);
  read_more(ahead_, size - ahead_.size());
  return true;
}

void Source::skip(std::size_t bytes) {
  start_ = start_.after(ahead().substr(0, bytes));
  taken_ += bytes;
}

bool Source::take(PaddedText& piece, std::size_t size) {
  const std::string_view seen = ahead().substr(0, size - piece.size());
  piece.append(seen);
  taken_ += seen.size();
  if (piece.size() == size || ended_) return true;
  ahead_ = PaddedText();
  charge_.set(0);
  taken_ = 0;
  const std::size_t held = piece.size();
  read_more(piece, size - held, true);
  return !live_ || piece.size() > held;
}

Source::Gap Source::take_with_gap(PaddedText& piece, std::size_t size, std::size_t tail) {
  Gap gap{.start = piece.size() + ahead().size()};
  if (file_ != nullptr && !ended_ && gap.start + tail < size) {
    if (const auto offset = file_->pass_over(size - tail - gap.start)) {
      gap = {gap.start, size - tail - gap.start, *offset};
      take(piece, gap.start);
      piece.resize(size - tail);
    }
  }
  take(piece, size);
  return gap;
}

void Source::fill(PaddedText& piece, Gap& gap) const {
  if (gap.bytes > 0) file_->read_at(gap.offset, piece.data() + gap.start, gap.bytes);
  gap.bytes = 0;
}

void Source::put_back(std::string_view text) {
  if (text.size() <= taken_) {
    taken_ -= text.size();
    return;
  }
  const std::string rest(ahead());
  ahead_.assign(text);
  ahead_.append(rest);
  taken_ = 0;
}

}  // namespace plumbline
