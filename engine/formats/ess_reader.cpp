// The object around the operations of an ess-history document, and the order of its refusals.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "ess_calls.hpp"
#include "ess_scalars.hpp"
#include "io/json_outline.hpp"
#include "readers.hpp"
#include "value/spelling.hpp"

namespace plumbline {
namespace {

constexpr std::array<std::string_view, 6> ess_header_keys = {"format", "history_id", "spec_digest",
                                                             "seed",   "clients",    "operations"};

[[noreturn]] void refuse_ess_header(const std::string& fault) {
  throw Refusal("history.malformed", fault);
}

/// The offset of the first operation, if the document has one where it should.
std::optional<std::size_t> find_operations(Source& source) {
  while (true) {
    const std::string_view text = source.ahead();
    std::optional<std::size_t> first;
    const bool decided = visit_json_members(text, [&](std::string_view name, std::size_t value) {
      if (name != "operations" || text[value] != '[') return true;
      first = skip_json_space(text, value + 1);
      return false;
    });
    if (decided && first != text.size()) return first && text[*first] != ']' ? first : std::nullopt;
    if (!source.look_further()) return std::nullopt;
  }
}

Value parse_ess_header(const std::string& text) {
  try {
    return parse_json(text);
  } catch (const Refusal& refusal) {
    refuse_ess_header(refusal.what());
  }
}

/// Gives the operations to `calls`, and returns the document without them.
Value read_around_operations(Source& source, EssCalls& calls) {
  const std::optional<std::size_t> first = find_operations(source);
  if (!first) {
    while (source.look_further()) {
    }
    if (!source.sees_end()) {
      refuse_ess_header(fmt::format("no array of `operations` starts within the first {} MiB",
                                    max_element_bytes >> 20));
    }
    return parse_ess_header(std::string(source.ahead()));
  }

  const std::string before(source.ahead().substr(0, *first));
  source.skip(*first);
  const SeriesEnd end = read_pieces(source, json_signature(source.ahead()),
                                    [&] { return make_ess_parser(calls.sink()); });
  if (!end.closed) refuse_text(end.position, "the file is cut off inside `operations`");
  const std::string after = "]" + std::string(end.rest.view());
  try {
    return parse_json(before + after);
  } catch (const Refusal&) {
    // Again with the lines that were left out, for the sake of the message.
    return parse_ess_header(before + std::string(end.position.line - source.start().line, '\n') +
                            after);
  }
}

int ess_format_of(const Value& document) {
  const Value* format = document.find("format");
  for (int number = 1; number <= 3; ++number) {
    if (format != nullptr && *format == fmt::format("ess-history/{}", number)) return number;
  }
  throw Refusal("history.unsupported-format",
                fmt::format("`format` is {}; it must be \"ess-history/1\", \"ess-history/2\" or "
                            "\"ess-history/3\"",
                            format != nullptr ? excerpt(to_json(*format)) : "missing"));
}

std::uint64_t ess_header_integer(const Value& document, std::string_view key) {
  if (const auto whole = unsigned_of(to_json(document[key]))) return *whole;
  refuse_ess_header(fmt::format("`{}` must be a plain integer from 0 to 2^53-1", key));
}

EssDocument ess_header_of(const Value& document) {
  EssDocument header;
  header.format = ess_format_of(document);
  for (const Member& member : document.members()) {
    if (std::count(ess_header_keys.begin(), ess_header_keys.end(), member.name) == 0) {
      refuse_ess_header("an ess-history document has no key " + excerpt(member.name));
    }
  }
  for (const std::string_view key : ess_header_keys) {
    if (document.find(key) == nullptr)
      refuse_ess_header(fmt::format("the key `{}` is missing", key));
  }
  if (read_uuid(document["history_id"].text(), header.history_id) == UuidSpelling::invalid) {
    refuse_ess_header("`history_id` must be a UUID of 8-4-4-4-12 digits");
  }
  header.spec_digest = document["spec_digest"].text();
  if (!document["spec_digest"].is(Value::Type::string) || header.spec_digest.size() < 16 ||
      header.spec_digest.size() > 64 ||
      header.spec_digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
    refuse_ess_header("`spec_digest` must be a string of 16 to 64 lower-case hexadecimal digits");
  }
  header.seed = ess_header_integer(document, "seed");
  header.clients = ess_header_integer(document, "clients");
  if (document["operations"] != Value::array()) refuse_ess_header("`operations` must be an array");
  return header;
}

void require_ess_header_rules(const EssDocument& header, const Value& document,
                              const ReadOptions& options) {
  if (options.spec_digest && *options.spec_digest != header.spec_digest) {
    throw Refusal("history.spec-digest-mismatch",
                  fmt::format("the history was recorded against the specification {}, but this one "
                              "is {}; check it against the specification that it was recorded "
                              "with{}{}",
                              header.spec_digest, *options.spec_digest,
                              options.digest_hint.empty() ? "" : ". ", options.digest_hint));
  }
  if (header.seed > max_ess_integer || header.clients > max_ess_integer) {
    throw Refusal(
        "history.integer-out-of-range",
        fmt::format("`{}` is above 2^53-1", header.seed > max_ess_integer ? "seed" : "clients"));
  }
  if (document["history_id"].text() != to_string(header.history_id)) {
    throw Refusal("history.non-canonical-uuid",
                  "`history_id` has upper case; write it in lower case");
  }
  if (header.clients == 0)
    throw Refusal("history.no-clients", "`clients` is 0; it must be at least 1");
}

}  // namespace

History read_ess_history(Source& source, const ReadOptions& options) {
  EssCalls calls(options, source.watch());
  const Value document = read_around_operations(source, calls);
  EssDocument header = ess_header_of(document);
  calls.require_shapes(header.format);
  require_ess_header_rules(header, document, options);
  return calls.finish(std::move(header));
}

}  // namespace plumbline
