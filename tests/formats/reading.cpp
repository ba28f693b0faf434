#include "reading.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "readers.hpp"

namespace plumbline::testing {

History read_in_pieces(std::string_view text, const ReadOptions& options, std::size_t piece_bytes) {
  Watch watch{Options()};
  Source source(text, watch, piece_bytes);
  return read_source(source, options);
}

std::string listing(const History& history) {
  std::string text;
  for (CallId id = 0; id < history.size(); ++id) {
    const Call call = history.call(id);
    text += fmt::format("{} {}{} {} -> {} {}..{}\n", to_edn(call.client), call.operation,
                        call.key ? "[" + to_edn(*call.key) + "]" : "", to_edn(call.input),
                        call.status == Status::ok       ? to_edn(call.output)
                        : call.status == Status::failed ? "fail"
                                                        : "?",
                        call.invoked, call.returned == never ? "" : std::to_string(call.returned));
  }
  return text;
}

std::string outcome(std::string_view text, const ReadOptions& options) {
  const auto with_pieces_of = [&](std::size_t bytes) {
    try {
      return listing(read_in_pieces(text, options, bytes));
    } catch (const Refusal& refusal) {
      return refusal.code() + ": " + refusal.what();
    }
  };
  std::string whole = with_pieces_of(Source::usual_piece_bytes);
  for (const std::size_t bytes : {1, 7, 61, 300}) {
    CAPTURE(bytes);
    CHECK(with_pieces_of(bytes) == whole);
  }
  return whole;
}

bool mentions(std::string_view text, std::string_view parts) {
  const std::size_t bar = parts.find('|');
  return text.find(parts.substr(0, bar)) != std::string_view::npos &&
         (bar == std::string_view::npos || mentions(text, parts.substr(bar + 1)));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace plumbline::testing
