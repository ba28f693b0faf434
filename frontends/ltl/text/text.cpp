// Text formulas over states that are Values.

#include <algorithm>

#include <plumbline/ltl/text.hpp>

#include "parser.hpp"
#include "value/spelling.hpp"

namespace plumbline::ltl {

std::string SyntaxError::picture() const {
  constexpr std::size_t most_shown = 60;
  const auto shown = [](std::string text) {
    std::replace(text.begin(), text.end(), '\t', ' ');
    return printable(text);
  };
  const std::string left = before_.size() > most_shown
                               ? "..." + shown(before_.substr(before_.size() - most_shown))
                               : shown(before_);
  return "  " + left + shown(after_.substr(0, most_shown)) + "\n  " +
         std::string(count_characters(left), ' ') + "^";
}

Formula<Value> parse_formula(std::string_view text) {
  const RowFormula parsed = parse_over_rows(text);
  const auto row_of = [expressions = parsed.expressions](const void* state) {
    const auto read = std::make_shared<std::pair<Row, std::vector<Datum>>>();
    auto& [row, fields] = *read;
    fields.reserve(expressions->fields().size());
    expressions->read_fields(*static_cast<const Value*>(state), fields);
    row.fields = fields.data();
    return std::shared_ptr<const void>(read, &row);
  };
  return Formula<Value>(
      make_term({.op = Operator::contramap, .operands = {parsed.term}, .projection = row_of}));
}

Formula<Value> unchanged_paths(const std::vector<std::string>& paths) {
  std::string arguments;
  for (const std::string& path : paths) {
    arguments += arguments.empty() ? "this" : ", this";
    for (std::size_t start = 0, end = 0; start <= path.size(); start = end + 1) {
      end = std::min(path.find('.', start), path.size());
      arguments += "[" + to_json(path.substr(start, end - start)) + "]";
    }
  }
  return parse_formula("unchanged(" + arguments + ")");
}

Formula<Value> changed_paths(const std::vector<std::string>& paths) {
  return !unchanged_paths(paths);
}

}  // namespace plumbline::ltl
