// Words for a user's values.

#include <cmath>
#include <sstream>

#include <fmt/format.h>

#include <plumbline/detail/as_value.hpp>

namespace plumbline::typed {

std::string streamed(const void* value, void (*print)(std::ostream&, const void*)) {
  std::ostringstream out;
  print(out, value);
  return std::move(out).str();
}

Value real_number(double number) {
  if (std::isnan(number)) return Value::symbol("##NaN");
  if (std::isinf(number)) return Value::symbol(number > 0 ? "##Inf" : "##-Inf");
  std::string spelling = fmt::format("{}", number);
  if (spelling.find_first_of(".e") == std::string::npos) spelling += ".0";
  return Value::number(std::move(spelling));
}

std::string words_of(const Value& value) {
  return value.is(Value::Type::string) ? value.text() : to_edn(value);
}

}  // namespace plumbline::typed
