// Chooses the format in which a history is written, and sends its text to a file or a string.

#include <algorithm>
#include <stdexcept>

#include <plumbline/files.hpp>

#include "history/marks.hpp"
#include "value/spelling.hpp"
#include "writers.hpp"

namespace plumbline {

Chosen choose_calls(const History& history, Selection calls) {
  Chosen chosen{history, {}, !calls};
  if (calls) {
    chosen.entries.assign(calls->begin(), calls->end());
    std::sort(chosen.entries.begin(), chosen.entries.end(),
              [](const Entry& a, const Entry& b) { return a.call < b.call; });
  } else {
    chosen.entries.resize(history.size());
    for (CallId call = 0; call < history.size(); ++call) {
      chosen.entries[call] = {call, Role::mandatory};
    }
  }
  return chosen;
}

namespace {

bool survives_json(const ValuePool& values, ValueId id) {
  if (id >= small_integers) return true;
  using Type = Value::Type;
  const Type type = values.type(id);
  if (type == Type::string) return valid_utf8_length(values.text(id)) == values.text(id).size();
  if (type <= Type::number) return true;
  const std::span<const ValueId> items = values.items(id);
  return (type == Type::array || type == Type::object) &&
         std::all_of(items.begin(), items.end(),
                     [&](ValueId item) { return survives_json(values, item); });
}

}  // namespace

void append_pooled(std::string& out, const ValuePool& values, ValueId id, Format format) {
  if (format == Format::edn) {
    out += to_edn(values.value(id));
  } else if (values.type(id) == Value::Type::string) {
    append_json_string(out, values.text(id));
  } else {
    append_json(out, values.value(id));
  }
}

Format faithful_format(const History& history, Selection calls) {
  if (history.ess) return Format::ess;
  const Marks marks(history.values);
  const std::size_t count = calls ? calls->size() : history.size();
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t call = calls ? (*calls)[i].call : i;
    for (const auto* column : {&history.operation, &history.key, &history.input, &history.output}) {
      const ValueId id = (*column)[call];
      if (!survives_json(history.values, id) && marks.of(id) == Mark::none) return Format::edn;
    }
  }
  return Format::json_lines;
}

void write_history(const History& history, Selection calls, Format format,
                   const std::function<void(std::string_view)>& sink) {
  if (format == Format::ess && !history.ess) {
    throw std::invalid_argument("only a history that was read as ess-history can be written so");
  }
  const Chosen chosen = choose_calls(history, calls);
  TextBlocks out(sink);
  if (format == Format::ess) {
    write_ess_document(chosen, out);
  } else {
    write_jepsen_events(chosen, format, out);
  }
  out.flush();
}

std::string history_text(const History& history, Selection calls) {
  std::string text;
  write_history(history, calls, faithful_format(history, calls),
                [&](std::string_view part) { text += part; });
  return text;
}

void save_history(const std::string& path, const History& history, Selection calls) {
  OutputFile file(path);
  write_history(history, calls, faithful_format(history, calls),
                [&](std::string_view part) { file.write(part); });
  file.commit();
}

Value history_value(const History& history, Selection calls) {
  std::string text;
  write_history(history, calls, history.ess ? Format::ess : Format::json_lines,
                [&](std::string_view part) { text += part; });
  if (history.ess) return parse_json(text);
  Value events = Value::array();
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = text.find('\n', at);
    events.push(parse_json(std::string_view(text).substr(at, end - at)));
    at = end + 1;
  }
  return events;
}

}  // namespace plumbline
