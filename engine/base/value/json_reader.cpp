#include "value/json_reader.hpp"

#include <algorithm>
#include <new>

#include <simdjson.h>

namespace plumbline {
namespace {

static_assert(PaddedText::padding >= simdjson::SIMDJSON_PADDING);

/// simdjson's first stage names no place for what it refuses.
struct LexicalFault {
  std::size_t sound_bytes;       ///< before the fault, and before the string that holds it
  std::optional<BadText> fault;  ///< nothing if more text could mend it
};

LexicalFault find_lexical_fault(std::string_view text) {
  constexpr std::size_t outside = std::string_view::npos;
  std::size_t string_start = outside;
  bool escaped = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= 0x80) {
      const std::string_view rest = text.substr(at);
      const std::size_t length = utf8_character_length(rest);
      if (length == 0) {
        const bool cut = rest.size() < 4 && (rest.back() & 0x80) != 0;
        if (cut) return {std::min(at, string_start)};
        return {std::min(at, string_start),
                BadText(&text[at], "the text is not UTF-8; save it as UTF-8")};
      }
      at += length - 1;
    } else if (byte < 0x20 && string_start != outside) {
      return {string_start, BadText(&text[at],
                                    "a string is not closed on its line, or holds a "
                                    "control character that is not escaped")};
    } else if (byte == '"' && !escaped) {
      string_start = string_start == outside ? at : outside;
    }
    escaped = byte == '\\' && !escaped;
  }
  return {std::min(text.size(), string_start)};
}

}  // namespace

struct JsonReader::Kernels {
  std::unique_ptr<simdjson::internal::dom_parser_implementation> indexer;
  simdjson::dom::parser strings;
  PaddedText string;
};

JsonReader::JsonReader() : kernels_(std::make_unique<Kernels>()) {}
JsonReader::~JsonReader() = default;

void JsonReader::reset(const PaddedText& padded) {
  const std::string_view text = padded.view();
  text_ = text.data();
  if (text.size() >= simdjson::SIMDJSON_MAXSIZE_BYTES / 2) {
    throw BadText(text_, "the JSON text is longer than the limit of 2 GiB");
  }
  auto& indexer = kernels_->indexer;
  if (!indexer || indexer->capacity() < text.size()) {
    if (simdjson::get_active_implementation()->create_dom_parser_implementation(
            text.size() + text.size() / 8 + 1, 1, indexer)) {
      throw std::bad_alloc();
    }
  }
  escapes_ = text.find('\\') != std::string_view::npos;
  lexical_fault_.reset();
  indexed_all_ = index(text);
  if (!indexed_all_) {
    LexicalFault found = find_lexical_fault(text);
    lexical_fault_ = std::move(found.fault);
    if (!index(text.substr(0, found.sound_bytes))) throw BadText(text_, "this is not JSON");
  }
  // What follows the last token is the padding, where every expectation fails.
  std::fill_n(&indexer->structural_indexes[end_ - next_], 2, text.size());
}

bool JsonReader::index(std::string_view text) {
  auto& indexer = *kernels_->indexer;
  const simdjson::error_code error =
      indexer.stage1(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(),
                     simdjson::stage1_mode::regular);
  next_ = indexer.structural_indexes.get();
  end_ = next_ + (error ? 0 : indexer.n_structural_indexes);
  return error == simdjson::SUCCESS || error == simdjson::EMPTY;
}

std::string_view JsonReader::unescaped(std::string_view content) {
  if (content.find('\\') == std::string_view::npos) return content;
  if (next_ == end_ && !indexed_all_) run_out();
  std::string_view text;
  const auto error =
      kernels_->strings.parse(content.data() - 1, content.size() + 2, false).get(text);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error) throw BadText(content.data(), "a string holds an escape that JSON does not have");
  kernels_->string.assign(text);
  return kernels_->string.view();
}

std::string_view JsonReader::token() {
  if (next_ == end_) run_out();
  const char* start = text_ + *next_++;
  std::string_view spelling(start, at());
  while (is_json_space(spelling.back())) spelling.remove_suffix(1);
  return spelling;
}

std::string_view JsonReader::literal() {
  const char first = peek();
  if (first == ',' || first == ':' || first == ']' || first == '}') refuse_missing("a value");
  const std::string_view spelling = token();
  if (is_spelled(spelling, "null") || is_spelled(spelling, "true") ||
      is_spelled(spelling, "false") || is_json_number(spelling)) {
    return spelling;
  }
  if (next_ == end_ && (!indexed_all_ || spelling.data() + spelling.size() == at())) run_out();
  throw BadText(spelling.data(), excerpt(spelling) + " is not a JSON value");
}

void JsonReader::skip_other(int depth) {
  if (peek() == '"') {
    string();
  } else if (peek() == '[') {
    require_nesting(depth, at());
    items([&] { skip(depth + 1); });
  } else if (peek() == '{') {
    require_nesting(depth, at());
    members([&](std::string_view /*name*/) { skip(depth + 1); });
  } else {
    literal();
  }
}

void JsonReader::refuse_missing(const char* wanted) {
  const std::string_view found = token();
  if (next_ == end_ && !indexed_all_) run_out();
  throw BadText(found.data(),
                std::string("not JSON: ") + wanted + " is missing before " + excerpt(found));
}

void JsonReader::run_out() const {
  if (lexical_fault_) throw BadText(*lexical_fault_);
  throw Unfinished();
}

}  // namespace plumbline
