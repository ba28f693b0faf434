#include "symbolic/domain.hpp"

#include <algorithm>
#include <utility>

#include "interpret/leaves.hpp"
#include "numbers/arithmetic.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// No longer text is built to show that a domain has one.
constexpr std::int64_t longest_sample = 1 << 16;

bool point_before(const Value& a, const Value& b) { return order_of(a, b, false) < 0; }

/// The characters that a sample text is filled with.
std::vector<std::string> fillers(const std::string& alphabet) {
  if (alphabet.empty()) return {"q", "Z", "7", "~", "\u00e9"};
  std::vector<std::string> characters;
  for (const char byte : alphabet) {
    if (characters.empty() || starts_character(byte)) characters.emplace_back();
    characters.back() += byte;
  }
  return characters;
}

/// The `number`-th of the texts of `length` characters.
std::string filling(const std::vector<std::string>& characters, std::size_t length,
                    std::size_t number) {
  std::string text;
  const std::size_t first = number % characters.size();
  for (std::size_t i = 0; i < length; ++i) {
    number /= characters.size();
    text += characters[(first + number) % characters.size()];
  }
  return text;
}

}  // namespace

Orders orders_of(Comparison comparison) {
  Orders orders = 0;
  if (satisfies(std::partial_ordering::less, comparison)) orders |= below;
  if (satisfies(std::partial_ordering::equivalent, comparison)) orders |= equal;
  if (satisfies(std::partial_ordering::greater, comparison)) orders |= above;
  return orders;
}

Orders mirrored(Orders orders) {
  return static_cast<Orders>((orders & equal) | (orders & below) << 2 | (orders & above) >> 2);
}

/// `direction` is 1 for the lower bound and -1 for the upper.
void Domain::tighten(Bound& bound, int direction, Bound wanted) const {
  if (sort == Sort::whole) {
    const Value inward =
        direction > 0 ? negate(round_down(negate(wanted.at))) : round_down(wanted.at);
    wanted = {wanted.strict && inward == wanted.at ? plumbline::add(inward, direction) : inward,
              false};
  }
  if (bound.at == wanted.at) {
    bound.strict |= wanted.strict;
  } else if (bound.at.is_null() || point_before(bound.at, wanted.at) == (direction > 0)) {
    bound = std::move(wanted);
  }
}

bool Domain::normalise() {
  for (const int direction : {1, -1}) {
    Bound& bound = direction > 0 ? lower : upper;
    while (!bound.at.is_null() && !bound.strict &&
           std::binary_search(excluded.begin(), excluded.end(), bound.at, point_before)) {
      tighten(bound, direction, {bound.at, true});
    }
  }
  std::erase_if(excluded, [&](const Value& point) {
    return (!lower.at.is_null() && !point_before(lower.at, point)) ||
           (!upper.at.is_null() && !point_before(point, upper.at));
  });
  if (lower.at.is_null() || upper.at.is_null()) return true;
  return lower.at == upper.at ? !lower.strict && !upper.strict : point_before(lower.at, upper.at);
}

bool Domain::keep_only(std::vector<Value> texts) {
  std::erase_if(texts, [&](const Value& text) { return !contains(text); });
  if (!std::is_sorted(texts.begin(), texts.end(), point_before))
    std::sort(texts.begin(), texts.end(), point_before);
  *this = {.sort = Sort::text, .listed = std::move(texts)};
  return !listed->empty();
}

bool Domain::restrict(Orders orders, const Value& point) {
  if (listed) {
    if (contains(point))
      listed->erase(std::lower_bound(listed->begin(), listed->end(), point, point_before));
    return !listed->empty();
  }
  if (orders == apart) {
    if (!contains(point)) return true;
    excluded.insert(std::lower_bound(excluded.begin(), excluded.end(), point, point_before), point);
  }
  const bool strict = (orders & equal) == 0;
  if ((orders & below) == 0) tighten(lower, 1, {point, strict});
  if ((orders & above) == 0) tighten(upper, -1, {point, strict});
  return normalise();
}

bool Domain::add(Rule rule) {
  const auto contradicts = [&](const Rule& other) {
    if (other.test != rule.test || other.trimmed != rule.trimmed) return false;
    const bool implies = passes(rule.operand, rule.test, false, other.operand);
    const bool implied = passes(other.operand, rule.test, false, rule.operand);
    if (rule.holds && other.holds) return rule.test != TextTest::contains && !implies && !implied;
    return (rule.holds && implies) || (other.holds && implied);
  };
  if (std::any_of(rules.begin(), rules.end(), contradicts)) return false;
  if (rule.holds ? rule.test <= TextTest::contains && !in_alphabet(rule.operand, alphabet)
                 : rule.test <= TextTest::contains && rule.operand.empty()) {
    return false;
  }
  const auto place = std::lower_bound(rules.begin(), rules.end(), rule);
  if (place == rules.end() || *place != rule) rules.insert(place, std::move(rule));
  return true;
}

void Domain::limit_alphabet(const std::string& allowed) {
  if (allowed.empty()) return;
  std::string common;
  for (const std::string& character : fillers(allowed)) {
    if (in_alphabet(character, alphabet)) common += character;
  }
  // Where nothing is in common, a lone continuation byte stands for that: no text contains one.
  alphabet = common.empty() ? "\x80" : common;
}

bool Domain::intersect(const Domain& other, const Value& offset) {
  if (other.listed) return keep_only(*other.listed);
  if (listed) {
    std::erase_if(*listed, [&](const Value& text) { return !other.contains(text); });
    return !listed->empty();
  }
  const auto moved = [&](const Value& point) {
    return is_number(point) ? plumbline::add(point, negate(offset)) : point;
  };
  if (!other.lower.at.is_null()) tighten(lower, 1, {moved(other.lower.at), other.lower.strict});
  if (!other.upper.at.is_null()) tighten(upper, -1, {moved(other.upper.at), other.upper.strict});
  limit_alphabet(other.alphabet);
  bool left = normalise();
  for (const Value& point : other.excluded) left = left&& restrict(apart, moved(point));
  for (const Rule& rule : other.rules) left = left && add(rule);
  return left;
}

bool Domain::contains(const Value& point) const {
  if (listed) return std::binary_search(listed->begin(), listed->end(), point, point_before);
  if (std::binary_search(excluded.begin(), excluded.end(), point, point_before)) return false;
  if (sort == Sort::text) {
    return in_alphabet(point.text(), alphabet) &&
           std::all_of(rules.begin(), rules.end(), [&](const Rule& rule) {
             return passes(point.text(), rule.test, rule.trimmed, rule.operand) == rule.holds;
           });
  }
  const auto within = [&](const Bound& bound, bool is_lower) {
    if (bound.at.is_null()) return true;
    return bound.at == point ? !bound.strict : point_before(bound.at, point) == is_lower;
  };
  return within(lower, true) && within(upper, false) &&
         (sort != Sort::whole || round_down(point) == point);
}

std::optional<Value> Domain::only() const {
  if (listed && listed->size() == 1) return listed->front();
  if (lower.at.is_null() || lower.at != upper.at) return std::nullopt;
  return lower.at;
}

std::optional<std::int64_t> Domain::width() const {
  constexpr std::int64_t vast = std::int64_t{1} << 32;
  if (sort != Sort::whole || lower.at.is_null() || upper.at.is_null()) return std::nullopt;
  const Value difference = plumbline::add(upper.at, negate(lower.at));
  if (point_before(vast, difference)) return std::nullopt;
  return difference.integer();
}

Value Domain::some_number() const {
  if (contains(0)) return 0;
  const bool upwards = !lower.at.is_null() && (upper.at.is_null() || point_before(0, upper.at));
  const Bound& start = upwards ? lower : upper;
  const Bound& end = upwards ? upper : lower;
  Value point = start.at.is_null() ? Value(0) : start.at;
  while (!contains(point)) {
    point = sort == Sort::dense && !end.at.is_null() ? midpoint(point, end.at)
                                                     : plumbline::add(point, upwards ? 1 : -1);
  }
  return point;
}

std::optional<Value> Domain::some_text(const Domain* lengths, std::size_t free) const {
  std::string head;
  std::string middle;
  std::string tail;
  for (const Rule& rule : rules) {
    if (!rule.holds) continue;
    std::string& part = rule.test == TextTest::ends_with ? tail : head;
    if (rule.test == TextTest::contains) {
      middle += rule.operand;
    } else if (rule.operand.size() > part.size()) {
      part = rule.operand;
    }
  }
  const auto fixed = static_cast<std::int64_t>(count_characters(head + middle + tail));
  const std::int64_t shortest = std::max(fixed + static_cast<std::int64_t>(free),
                                         lengths != nullptr ? lengths->lower.at.integer() : 0);
  const std::vector<std::string> characters = fillers(alphabet);
  if (shortest > longest_sample || (free > 0 && characters.size() < 2)) return std::nullopt;
  const std::int64_t longest =
      shortest + 4 + (lengths != nullptr ? std::ssize(lengths->excluded) : 0);
  for (std::int64_t length = shortest; length <= longest; ++length) {
    if (lengths != nullptr && !lengths->contains(length)) continue;
    for (std::size_t number = 0; number <= excluded.size() + characters.size(); ++number) {
      std::string text = head;
      text.append(middle).append(
          filling(characters, static_cast<std::size_t>(length - fixed), number));
      if (Value sample = text.append(tail); contains(sample)) return sample;
    }
  }
  return std::nullopt;
}

void Domain::append_key(std::string& key) const {
  for (const Bound* bound : {&lower, &upper}) {
    if (!bound->at.is_null()) append_json(key, bound->at);
    key += bound->strict ? '<' : ',';
  }
  key += listed ? '=' : '!';
  for (const Value& point : listed ? *listed : excluded) {
    append_json(key, point);
    key += ',';
  }
  for (const Rule& rule : rules) {
    key += static_cast<char>('A' + static_cast<int>(rule.test) * 4 + rule.trimmed * 2 + rule.holds);
    append_json_string(key, rule.operand);
  }
  key += '/';
  append_json_string(key, alphabet);
}

}  // namespace plumbline::ess
