// Ordinary types are hashed, compared, measured and shown with no code of their own.

#include <chrono>
#include <functional>
#include <memory>
#include <ostream>

#include <doctest/doctest.h>

#include <plumbline/detail/as_value.hpp>
#include <plumbline/detail/interned.hpp>

namespace plumbline::typed {
namespace {

enum class Colour { red, green };
std::ostream& operator<<(std::ostream& out, Colour colour) {
  return out << (colour == Colour::red ? "red" : "green");
}

struct Padded {
  char letter;
  long number;
};

struct Nested {
  std::optional<int> maybe;
  std::vector<Padded> rows;
  Colour colour;
  std::string text;
};

struct MoreThanVector : std::vector<int> {
  int cursor;
};

/// Every value collides.
class Opaque {
 public:
  explicit Opaque(std::string secret) : secret_(std::move(secret)) {}
  bool operator==(const Opaque&) const = default;
  [[nodiscard]] static std::size_t hash() { return 7; }

 private:
  std::string secret_;
};

static_assert(!is_hashable<MoreThanVector>());
static_assert(!is_hashable<std::function<void()>>());
static_assert(!is_hashable<std::vector<std::pair<int, MoreThanVector>>>());

/// The values must all differ.
template <class T>
void require_distinct(const std::vector<T>& values) {
  static_assert(is_hashable<T>());
  Interned<T> table;
  for (int round = 0; round < 2; ++round) {
    for (std::uint32_t at = 0; at < values.size(); ++at) REQUIRE(table.intern(T(values[at])) == at);
  }
  for (std::size_t a = 0; a < values.size(); ++a) {
    for (std::size_t b = 0; b < values.size(); ++b) {
      REQUIRE(same<T>(values[a], values[b]) == (a == b));
    }
  }
}

TEST_CASE("equal values share a number, and no others") {
  using Ints = std::deque<int>;
  require_distinct<bool>({false, true});
  require_distinct<double>({0.0, -0.0, 1.5});
  require_distinct<std::chrono::seconds>({std::chrono::seconds(1), std::chrono::seconds(2)});
  require_distinct<std::string>({"", "a", std::string("a\0", 2)});
  require_distinct<std::vector<bool>>({{}, {false}, {true}, {false, false}});
  require_distinct<std::vector<std::string>>({{}, {""}, {"a", "b"}, {"ab"}});
  require_distinct<std::array<std::string, 2>>({{"a", ""}, {"", "a"}});
  require_distinct<std::optional<int>>({std::nullopt, 0});
  require_distinct<std::variant<std::monostate, int, unsigned>>({std::monostate{}, 1, 1U});
  require_distinct<std::tuple<int, std::string>>({{1, "a"}, {1, "b"}, {2, "a"}});
  require_distinct<std::map<int, Padded>>({{}, {{1, {'a', 1}}}, {{1, {'a', 2}}}});
  require_distinct<std::unordered_map<int, Padded>>({{}, {{1, {'a', 1}}}, {{1, {'a', 2}}}});
  require_distinct<std::unordered_multiset<int>>({{1, 1, 2}, {1, 2, 2}, {1, 2, 3}});
  require_distinct<std::queue<int>>({std::queue(Ints{1, 2}), std::queue(Ints{2, 1})});
  require_distinct<Nested>({{}, {.maybe = 0}, {.rows = {{}}}, {.colour = Colour::green}});
  require_distinct<Opaque>({Opaque("a"), Opaque("b")});
  require_distinct<Value>({Value(), 1, "1"});
}

TEST_CASE("neither the order of a hash table nor padding tells values apart") {
  std::unordered_set<int> up;
  std::unordered_set<int> down(1000);
  for (int item = 0; item < 50; ++item) {
    up.insert(item);
    down.insert(49 - item);
  }
  CHECK(same(up, down));
  CHECK(hash_of(up, 0) == hash_of(down, 0));

  Padded rows[2];
  for (int row = 0; row < 2; ++row) {
    std::memset(&rows[row], row, sizeof(Padded));
    rows[row].letter = 'a';
    rows[row].number = 1;
  }
  CHECK(same(rows[0], rows[1]));
  CHECK(hash_of(rows[0], 0) == hash_of(rows[1], 0));
}

TEST_CASE("a type that cannot be compared gets a new number each time") {
  Interned<MoreThanVector> table;
  CHECK(table.intern({}) == 0);
  CHECK(table.intern({}) == 1);
}

TEST_CASE("the table grows, and counts what its values own") {
  Interned<Nested> table;
  for (int round = 0; round < 2; ++round) {
    for (int at = 0; at < 1000; ++at) {
      REQUIRE(table.intern({.maybe = at, .text = std::string(1000, 'x')}) == at);
    }
  }
  CHECK(table.bytes() > 1'000'000);
  CHECK(table.bytes() < 1'300'000);
}

TEST_CASE("values are shown as EDN") {
  CHECK(in_words(Nested{std::nullopt, {{1, 2}}, Colour::green, "x"}) ==
        R"([nil [[1 2]] "green" "x"])");
  CHECK(in_words(std::map<std::string, std::set<int>>{{"k", {1}}}) == R"({"k" #{1}})");
  CHECK(in_words(std::pair{2.0, ~std::uint64_t{0}}) == "[2.0 18446744073709551615]");
  CHECK(in_words(Colour::red) == "red");
}

}  // namespace
}  // namespace plumbline::typed
