#include "chunks.hpp"

#include <algorithm>

namespace plumbline::ltl {
namespace {

constexpr std::size_t longest_state = std::size_t{64} << 20;
constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

bool is_blank(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

/// Within one JSON value, two values never meet without a comma or a colon. So a line break between
/// these two bytes lies between two states.
bool separates_states(char before, char after) {
  return std::string_view(",:[{").find(before) == nowhere &&
         std::string_view(",:]}").find(after) == nowhere;
}

/// The place of the closing quote, or of a line break that comes first.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\n') return at;
    if (text[at] == '\\') ++at;
  }
  return nowhere;
}

/// The end of the last whole state of JSON Lines, found without reading all that comes before.
std::size_t cut_lines(std::string_view text) {
  std::size_t cut = 0;
  for (std::size_t at = text.rfind('\n'); at != nowhere && cut == 0;) {
    const std::size_t before = text.find_last_not_of(blanks, at);
    if (before == nowhere) break;
    const std::size_t after = skip_blanks(text, at);
    if (after < text.size() && separates_states(text[before], text[after])) cut = after;
    at = text.rfind('\n', before);
  }
  for (;;) {
    cut = skip_blanks(text, cut);
    const std::size_t end = end_of_value(text, cut);
    if (end == nowhere) return cut;
    cut = end;
  }
}

}  // namespace

std::size_t skip_blanks(std::string_view text, std::size_t at) {
  while (at < text.size() && is_blank(text[at])) ++at;
  return at;
}

std::size_t end_of_value(std::string_view text, std::size_t at) {
  if (at >= text.size()) return nowhere;
  if (text[at] != '{' && text[at] != '[' && text[at] != '"') {
    return text.find_first_of(" \t\r\n,]", at + 1);
  }
  for (std::size_t depth = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"') {
      at = end_of_string(text, at);
      if (at == nowhere || text[at] == '\n') return at;
      if (depth == 0) return at + 1;
    } else if (byte == '{' || byte == '[') {
      ++depth;
    } else if (byte == '}' || byte == ']') {
      if (--depth == 0) return at + 1;
    } else if (byte == '\n') {
      const std::size_t before = text.find_last_not_of(blanks, at);
      const std::size_t after = skip_blanks(text, at);
      if (after < text.size() && separates_states(text[before], text[after])) return before + 1;
      at = after - 1;
    }
  }
  return nowhere;
}

ChunkReader::ChunkReader(const std::string& path, std::size_t chunk_bytes)
    : file_(path), chunk_bytes_(chunk_bytes) {}

// A state that outgrows a chunk is scanned again only when its text has doubled or its pipe rests.
void ChunkReader::read_more(Chunk& chunk) {
  const std::size_t had = chunk.size;
  const std::size_t room = had + std::max(chunk_bytes_, had);
  chunk.bytes.resize(room + Chunk::padding);
  for (bool more = true; more && !file_.ended();) {
    const std::size_t got = file_.read_some(chunk.bytes.data() + chunk.size, room - chunk.size);
    chunk.size += got;
    more = chunk.size == had || (had > chunk_bytes_ && got > 0 && chunk.size < room);
  }
  std::fill_n(chunk.bytes.data() + chunk.size, Chunk::padding, ' ');
}

void ChunkReader::settle_form(Chunk& chunk) {
  if (!seen_encoding_) {
    if (chunk.size < 4 && !chunk.text().ends_with('\n') && !file_.ended()) return;
    std::fill_n(chunk.bytes.data(), chunk.size - plain_text(chunk.text()).size(), ' ');
    seen_encoding_ = true;
  }
  const std::size_t first = skip_blanks(chunk.text(), 0);
  if (first == chunk.size) return;
  expecting_ = chunk.bytes[first] == '[' ? Expecting::first_item : Expecting::lines;
  if (expecting_ == Expecting::first_item) chunk.bytes[first] = ' ';
}

std::size_t ChunkReader::cut_array(Chunk& chunk) {
  const std::string_view text = chunk.text();
  std::size_t at = 0;
  while ((at = skip_blanks(text, at)) < text.size()) {
    if (expecting_ == Expecting::nothing) {
      chunk.fault =
          "text follows the array of states; if each line is a state that is an array, put them "
          "all in one array";
    } else if (text[at] == ']' && expecting_ != Expecting::item) {
      chunk.bytes[at] = ' ';
      expecting_ = Expecting::nothing;
    } else if (expecting_ == Expecting::comma) {
      if (text[at] == ',') chunk.bytes[at] = ' ';
      if (text[at] != ' ') chunk.fault = "a comma is missing between two states of the array";
      expecting_ = Expecting::item;
    } else if (text[at] == ']' || text[at] == ',') {
      chunk.fault = "a comma has no state after it; remove it";
    } else if (const std::size_t end = end_of_value(text, at); end != nowhere) {
      at = end;
      expecting_ = Expecting::comma;
    } else {
      break;
    }
    if (chunk.fault) return at;
  }
  if (file_.ended() && expecting_ != Expecting::nothing) {
    chunk.fault = "the array of states is not closed; was the file cut short?";
  }
  return at;
}

bool ChunkReader::read(Chunk& chunk) {
  if (finished_) return false;
  chunk.fault.reset();
  chunk.size = carried_.size();
  if (chunk.bytes.size() < chunk.size) chunk.bytes.resize(chunk.size);
  std::copy(carried_.begin(), carried_.end(), chunk.bytes.data());

  std::size_t cut = 0;
  while (cut == 0 && !finished_) {
    read_more(chunk);
    if (expecting_ == Expecting::start) settle_form(chunk);
    if (expecting_ > Expecting::lines) {
      cut = cut_array(chunk);
    } else if (seen_encoding_) {
      cut = file_.ended() ? chunk.size : cut_lines(chunk.text());
    }
    if (chunk.size - cut > longest_state && !chunk.fault) {
      chunk.fault = "a state is longer than 64 MiB; leave out what the formula does not read";
    }
    finished_ = file_.ended() || chunk.fault;
  }
  carried_ = chunk.text().substr(cut);
  chunk.size = cut;
  return true;
}

}  // namespace plumbline::ltl
