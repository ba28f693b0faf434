// Recognises the format of a history by its content, and hands it to its reader.

#include <new>

#include <plumbline/checker.hpp>
#include <plumbline/refusal.hpp>

#include "io/json_outline.hpp"
#include "readers.hpp"

namespace plumbline {
namespace {

enum class FirstObject : std::uint8_t { none, ess_document, jepsen_event, other };

/// What the keys of the JSON object that starts the file show it to be.
FirstObject first_object(Source& source) {
  bool any_key = false;
  bool ess_key = false;
  bool has_process = false;
  bool has_function = false;
  const auto visit = [&](std::string_view name, std::size_t value) {
    any_key = true;
    has_process = has_process || name == "process";
    has_function = has_function || name == "f";
    ess_key = ess_key || name == "operations" || name == "history_id" || name == "spec_digest" ||
              (name == "format" && source.ahead().substr(value).starts_with("\"ess-"));
    return name != "operations" || has_process || has_function;
  };
  while (!visit_json_members(source.ahead(), visit) && source.look_further()) {
  }
  if (has_process && has_function) return FirstObject::jepsen_event;
  if (ess_key) return FirstObject::ess_document;
  return any_key ? FirstObject::other : FirstObject::none;
}

/// ESS refuses a lone object for its lack of a format, and anything else as malformed.
[[noreturn]] void refuse_as_not_ess(std::string_view text) {
  bool object = false;
  try {
    object = parse_json(text).is(Value::Type::object);
  } catch (const Refusal&) {
    object = false;
  }
  throw Refusal(object ? "history.unsupported-format" : "history.malformed",
                "the file is not an ess-history document, which is one JSON object with a "
                "`format`; check a Jepsen history with --model");
}

}  // namespace

bool starts_ess_document(Source& source) {
  return first_object(source) == FirstObject::ess_document;
}

History read_source(Source& source, const ReadOptions& options) {
  try {
    if (options.adapter) return read_log_history(source, options);
    const FirstObject first = first_object(source);
    if (first == FirstObject::ess_document ||
        (first == FirstObject::other && options.spec_digest)) {
      return read_ess_history(source, options);
    }
    if (options.spec_digest) refuse_as_not_ess(source.ahead());
    return read_jepsen_history(source, options);
  } catch (const std::bad_alloc&) {
    throw Interrupted(Limit::memory);
  }
}

History read_history(const std::string& path, const ReadOptions& options, Watch& watch) {
  InputFile file(path);
  Source source(file, watch);
  return read_source(source, options);
}

History read_history(const std::string& path, const ReadOptions& options) {
  Watch watch{Options()};
  History history;
  with_threads(0, [&] { history = read_history(path, options, watch); });
  return history;
}

void for_each_source(std::span<const std::string> paths, Watch& watch,
                     const std::function<void(const std::string& path, Source&)>& read) {
  for (const std::string& path : paths) {
    try {
      InputFile file(path);
      Source source(file, watch);
      read(path, source);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.code(), path + ": " + refusal.what());
    }
  }
}

History read_joined(std::span<const std::string> paths, const ReadOptions& options, Watch& watch) {
  try {
    if (options.adapter) return read_joined_logs(paths, options, watch);
    if (options.spec_digest) {
      throw Refusal("history.unsupported-format",
                    "ess-history documents cannot be joined; join the logs that they came from, "
                    "with --adapter");
    }
    return read_joined_jepsen(paths, options, watch);
  } catch (const std::bad_alloc&) {
    throw Interrupted(Limit::memory);
  }
}

History read_joined(std::span<const std::string> paths, const ReadOptions& options) {
  Watch watch{Options()};
  return read_joined(paths, options, watch);
}

History parse_history(std::string_view text, const ReadOptions& options, Watch& watch) {
  Source source(text, watch);
  return read_source(source, options);
}

History parse_history(std::string_view text, const ReadOptions& options) {
  Watch watch{Options()};
  History history;
  with_threads(0, [&] { history = parse_history(text, options, watch); });
  return history;
}

}  // namespace plumbline
