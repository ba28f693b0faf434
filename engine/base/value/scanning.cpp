#include "value/scanning.hpp"

#include <algorithm>

#include "value/spelling.hpp"

namespace plumbline {

void PaddedText::resize(std::size_t size) {
  if (size + padding > bytes_.capacity()) {
    // A vector with an allocator of its own would move the bytes one by one.
    Column<char> larger;
    larger.reserve(std::max(size + padding, 2 * bytes_.capacity()));
    larger.resize(bytes_.size());
    std::copy(bytes_.begin(), bytes_.end(), larger.begin());
    bytes_.swap(larger);
  }
  bytes_.resize(size + padding);
  std::fill_n(data() + size, padding, '\0');
}

void PaddedText::append(std::string_view text) {
  const std::size_t held = size();
  resize(held + text.size());
  text.copy(data() + held, text.size());
}

void PaddedText::assign(std::string_view text) {
  resize(0);
  append(text);
}

void require_nesting(int depth, const char* at) {
  if (depth < max_nesting) return;
  throw BadText(at, "values are nested more than " + std::to_string(max_nesting) + " deep");
}

void refuse_repeated_key(const char* at, std::string_view name) {
  throw BadText(at, "the key " + excerpt(name) + " is repeated");
}

}  // namespace plumbline
