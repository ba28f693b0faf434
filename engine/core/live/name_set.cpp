#include "live/name_set.hpp"

#include <charconv>

#include <plumbline/detail/hash_index.hpp>

namespace plumbline::live {
namespace {

std::uint64_t block_of(Name name) { return name.stem + name.number / 64; }
std::uint64_t bit_of(Name name) { return std::uint64_t{1} << name.number % 64; }

}  // namespace

std::uint64_t Name::scope() const { return hash_bytes(&number, sizeof number, stem); }

Name name_of(std::uint64_t scope, std::string_view text) {
  constexpr std::size_t most_digits = 18;
  std::size_t stem = text.find_last_not_of("0123456789") + 1;
  while (stem + 1 < text.size() && (text[stem] == '0' || text.size() - stem > most_digits)) ++stem;
  if (stem == text.size()) return {hash_bytes(text.data(), stem, ~scope)};
  Name name{stem == 0 ? scope : hash_bytes(text.data(), stem, scope)};
  std::from_chars(text.data() + stem, text.data() + text.size(), name.number);
  return name;
}

Name name_of(std::uint64_t scope, const ValuePool& pool, ValueId id) {
  if (id >= small_integers) return {scope, id - small_integers};
  if (id == absent) return {~scope};
  const Value::Type type = pool.type(id);
  if (type == Value::Type::string || type == Value::Type::keyword) {
    return name_of(scope, pool.text(id));
  }
  return name_of(scope, to_edn(pool.value(id)));
}

void NameSet::insert(Name name) {
  if (full_) return;
  blocks_[block_of(name)] |= bit_of(name);
  full_ = blocks_.size() > most_blocks_;
  if (full_) blocks_ = decltype(blocks_)();
}

bool NameSet::may_hold(Name name) const {
  const auto block = blocks_.find(block_of(name));
  return full_ || (block != blocks_.end() && (block->second & bit_of(name)) != 0);
}

}  // namespace plumbline::live
