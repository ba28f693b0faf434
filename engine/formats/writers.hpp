#pragma once

// What the writers of ess-history documents and of Jepsen events share.

#include <functional>
#include <span>

#include <plumbline/formats.hpp>

namespace plumbline {

/// The calls to write, in the order of their ids. A failed call is mandatory here.
struct Chosen {
  const History& history;
  std::vector<Entry> entries;
  bool whole;

  [[nodiscard]] Status status(const Entry& entry) const {
    return entry.role == Role::open ? Status::unanswered : history.status[entry.call];
  }
};

Chosen choose_calls(const History& history, Selection calls);

/// Gathers text and hands it on in blocks.
class TextBlocks {
 public:
  explicit TextBlocks(const std::function<void(std::string_view)>& sink) : sink_(sink) {}

  std::string text;
  void flush_if_full() {
    if (text.size() >= (std::size_t{64} << 10)) flush();
  }
  void flush() {
    sink_(text);
    text.clear();
  }
  /// Hands on a block that was gathered elsewhere, after what is here.
  void pass_on(std::string_view block) {
    if (!text.empty()) flush();
    sink_(block);
  }

 private:
  const std::function<void(std::string_view)>& sink_;
};

/// Appends a value of the pool as JSON or EDN; `absent` as null.
void append_pooled(std::string& out, const ValuePool& values, ValueId id, Format format);

/// `indented` is by two spaces a level.
enum class Layout : std::uint8_t { compact, indented };
void write_ess_document(const Chosen& chosen, TextBlocks& out, Layout layout = Layout::compact);
/// One event a line.
void write_jepsen_events(const Chosen& chosen, Format format, TextBlocks& out);

}  // namespace plumbline
