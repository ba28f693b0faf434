#include "cells/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace plumbline::cells {

std::string range_words(const Store& store, CellId cell, Range range) {
  const bool is_list = store.is_list(cell);
  const auto words = [&](Datum value) {
    return is_list ? std::to_string(value) : to_edn(store.show(cell, value));
  };
  const bool has_floor = range.lo > (is_list ? 0 : least_datum);
  const bool has_cap = range.hi < greatest_datum;
  std::string text = "any value";
  if (range.known()) {
    text = words(range.lo);
  } else if (has_floor && has_cap) {
    text = fmt::format("from {} to {}", words(range.lo), words(range.hi));
  } else if (has_floor || has_cap) {
    text = has_floor ? "at least " + words(range.lo) : "at most " + words(range.hi);
  } else if (is_list) {
    text = "any number of";
  }
  if (!is_list) return text;
  return text + (text.ends_with(" 1") || text == "1" ? " element" : " elements");
}

std::string key_text(const Value& key) {
  return key.is(Value::Type::keyword) ? key.text() : typed::words_of(key);
}

std::string guard_words(const Store& store, const Guard& guard) {
  return fmt::format("{} {}to {} {}", store.name(guard.cell), guard.excludes ? "not " : "",
                     store.is_list(guard.cell) ? "have" : "be",
                     range_words(store, guard.cell, guard.range));
}

std::string list_words(const Store& store, CellId list, Datum position,
                       std::span<const Datum> elements) {
  std::vector<std::string> parts;
  if (position > 0 || elements.size() > most_elements_shown) parts.emplace_back("...");
  for (const Datum element : elements.last(std::min(elements.size(), most_elements_shown))) {
    parts.push_back(to_edn(store.show(list, element)));
  }
  return fmt::format("[{}]", fmt::join(parts, " "));
}

std::string elements_words(const Store& store, const Elements& elements) {
  return fmt::format("{} to have {} from position {}", store.name(elements.list),
                     list_words(store, elements.list, 0, elements.data), elements.position);
}

}  // namespace plumbline::cells
