// Compiles a predicate's syntax tree: each path becomes a position among the fields that it can
// see, and each literal takes the type that it is compared with.

#include "ir/guard.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include <plumbline/refusal.hpp>

#include "numbers/arithmetic.hpp"

namespace plumbline::ess {
namespace {

std::vector<Value> falsy_values(const Type& type) {
  if (type.kind == Type::Kind::boolean) return {false};
  if (literal_of(type, 0) == 0) return {0};
  return {"", "false"};
}

class GuardCompiler {
 public:
  GuardCompiler(const System& system, const Visible& visible, Guard& guard)
      : system_(system), visible_(visible), guard_(guard) {}

  GuardNode compile(const Predicate& written) {
    using enum Predicate::Kind;
    GuardNode node{.kind = written.kind,
                   .value = written.value,
                   .comparison = written.comparison,
                   .test = written.test,
                   .trimmed = written.trimmed,
                   .window = written.window};
    switch (written.kind) {
      case constant:
      case all:
      case any:
      case negation:
        for (const Predicate& child : written.children) node.children.push_back(compile(child));
        break;
      case defined:
        resolve(written.left.path, node.left);
        break;
      case truthy:
        node.values = falsy_values(*resolve(written.left.path, node.left));
        break;
      case window:
        operand(written.left, node.left);
        break;
      case compare:
        comparison(written, node);
        break;
      case any_of:
      case none_of:
      case text:
        test_with_values(written, node);
        break;
      case forall:
      case exists:
      case distinct:
        quantifier(written, node);
        break;
    }
    return node;
  }

 private:
  static bool is_instant(const Type* type) {
    return type != nullptr && type->kind == Type::Kind::timestamp;
  }

  void comparison(const Predicate& written, GuardNode& node) {
    const Type* left = operand(written.left, node.left);
    const Type* right = operand(written.right, node.right);
    node.instants = written.as_timestamp || is_instant(left) || is_instant(right);
    if (written.right.kind != Operand::Kind::literal) return;
    const Value& literal = written.right.literal;
    guard_.literals.push_back(literal);
    if (left != nullptr) node.right.literal = literal_of(*left, literal);
    const std::vector<Access>& accesses = node.left.accesses;
    if (!accesses.empty() && accesses.back().kind == Access::Kind::count &&
        literal.is(Value::Type::integer)) {
      const Path& path = written.left.path;
      guard_.counts.push_back({to_string(Path(path.begin(), path.end() - 1)), literal.integer()});
    }
  }

  void test_with_values(const Predicate& written, GuardNode& node) {
    const Type* type = resolve(written.left.path, node.left);
    node.instants = is_instant(type);
    for (const Value& value : written.values) node.values.push_back(literal_of(*type, value));
    const bool tests_text = written.kind == Predicate::Kind::text;
    const bool searches = tests_text && written.test <= TextTest::contains;
    if (!tests_text || searches) {
      guard_.literals.insert(guard_.literals.end(), written.values.begin(), written.values.end());
    }
    if (!tests_text) return;
    guard_.searches_text |= searches;
    if (!written.right.path.empty()) resolve(written.right.path, node.right);
  }

  void quantifier(const Predicate& written, GuardNode& node) {
    const Type* collection = resolve(written.left.path, node.left);
    if (collection->kind != Type::Kind::list && collection->kind != Type::Kind::map) {
      throw Unsupported("quantifies over `" + to_string(written.left.path) +
                        "`, which is no list or map");
    }
    variables_.push_back({.name = written.variable, .type = collection->of});
    if (written.kind == Predicate::Kind::distinct) {
      node.instants = is_instant(resolve(written.right.path, node.right));
    } else {
      node.children.push_back(compile(written.children.at(0)));
    }
    variables_.pop_back();
  }

  /// Returns the operand's underlying type; nullptr for a literal.
  const Type* operand(const Operand& written, Term& term) {
    term.offset = written.offset;
    switch (written.kind) {
      case Operand::Kind::literal:
        term.literal = written.literal;
        return nullptr;
      case Operand::Kind::now:
        term.kind = written.kind;
        guard_.now_offsets.push_back(written.offset);
        return primitive(Type::Kind::timestamp);
      case Operand::Kind::path:
        return resolve(written.path, term);
      case Operand::Kind::utf8_bytes:
        resolve(written.path, term);
        term.accesses.push_back({.kind = Access::Kind::utf8_bytes});
        return primitive(Type::Kind::integer);
      case Operand::Kind::function:
        break;
    }
    term.kind = written.kind;
    term.function = written.function;
    const Type* type = nullptr;
    for (const Operand& argument : written.arguments) {
      Term& compiled = term.arguments.emplace_back();
      const Type* own = operand(argument, compiled);
      if (own == nullptr && type != nullptr) compiled.literal = literal_of(*type, argument.literal);
      if (type == nullptr) type = own;
    }
    if (term.arguments.empty()) throw Unsupported("calls `" + term.function + "` on nothing");
    return term.function == "coalesce" ? type : primitive(Type::Kind::string);
  }

  const Type* resolve(const Path& path, Term& term) {
    term.kind = Operand::Kind::path;
    std::size_t next = 0;
    const Type* type = path.empty() ? nullptr : resolve_root(path, term, next);
    for (; type != nullptr && next < path.size(); ++next) {
      type = descend(*type, path[next], term.accesses.emplace_back());
    }
    if (type == nullptr) {
      throw Unsupported("reads `" + to_string(path) + "`, which names nothing that it can see");
    }
    if (term.root != Root::variable) guard_.reads.push_back({term.root, term.field});
    return type;
  }

  /// Sets `next` to the first segment after the root.
  const Type* resolve_root(const Path& path, Term& term, std::size_t& next) const {
    const auto within = [&](Root root, std::span<const Field> fields, std::size_t segment) {
      const Index field = segment < path.size() ? index_of(fields, path[segment]) : none;
      if (field == none) return static_cast<const Type*>(nullptr);
      term.root = root;
      term.field = field;
      next = segment + 1;
      return &system_.underlying(fields[field].type);
    };
    for (std::size_t depth = variables_.size(); depth-- > 0;) {
      if (const Type* type = within(Root::variable, {&variables_[depth], 1}, 0)) {
        term.field = static_cast<Index>(depth);
        return type;
      }
    }
    if (const Type* self = visible_.self) {
      term.root = Root::self;
      if (self->kind != Type::Kind::newtype) return self;
      next = path[0] == "value" ? 1 : 0;
      return &system_.underlying(self->of);
    }
    const Type* type = nullptr;
    if (path[0] == visible_.input_prefix) type = within(Root::input, visible_.input, 1);
    if (path[0] == "subject") type = within(Root::subject, visible_.subject, 1);
    if (path[0] == "caller") type = within(Root::caller, system_.caller, 1);
    if (type != nullptr) return type;
    return within(visible_.bare, visible_.bare == Root::row ? visible_.row : visible_.input, 0);
  }

  const Type* descend(const Type& type, const std::string& segment, Access& access) const {
    using enum Type::Kind;
    access.member = segment;
    if (type.kind == structure) {
      const Index member = index_of(type.fields, segment);
      return member == none ? nullptr : &system_.underlying(type.fields[member].type);
    }
    if (type.kind == choice) return segment == type.tag ? primitive(string) : nullptr;
    if (segment == "count" || segment == "utf8_bytes") {
      access.kind = segment == "count" ? Access::Kind::count : Access::Kind::utf8_bytes;
      return primitive(integer);
    }
    const char* end = segment.data() + segment.size();
    if (type.kind != list || std::from_chars(segment.data(), end, access.element).ptr != end) {
      return nullptr;
    }
    access.kind = Access::Kind::element;
    return &system_.underlying(type.of);
  }

  [[nodiscard]] const Type* primitive(Type::Kind kind) const {
    return &system_.types[primitive_type(kind)];
  }

  const System& system_;
  const Visible& visible_;
  Guard& guard_;
  std::vector<Field> variables_;
};

}  // namespace

Guard compile_guard(const System& system, const Value& written, const Visible& visible) {
  Guard guard;
  if (written.is_null()) return guard;
  guard.text = spelling_of(written);
  try {
    const Predicate predicate = parse_predicate(written);
    guard.root =
        std::make_shared<GuardNode>(GuardCompiler(system, visible, guard).compile(predicate));
  } catch (const Refusal& refusal) {
    throw Unsupported("has the predicate `" + guard.text + "`: " + refusal.what());
  }
  return guard;
}

bool is_capitalised_uuid(std::string_view text) {
  constexpr std::string_view pattern = "00000000-0000-0000-0000-000000000000";
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'F'; };
  const auto fits = [](char c, char wanted) {
    return wanted == '-' ? c == '-' : std::isxdigit(static_cast<unsigned char>(c)) != 0;
  };
  return text.size() == pattern.size() && std::count_if(text.begin(), text.end(), is_capital) > 0 &&
         std::equal(text.begin(), text.end(), pattern.begin(), fits);
}

Value folded_uuid(const Value& text) {
  if (!is_capitalised_uuid(text.text())) return text;
  std::string folded = text.text();
  // Digits and hyphens have this bit already.
  for (char& c : folded) c = static_cast<char>(c | 0x20);
  return folded;
}

Value literal_of(const Type& type, const Value& scalar) {
  const std::string text = spelling_of(scalar);
  switch (type.kind) {
    case Type::Kind::boolean:
      return text == "true" || text == "false" ? Value(text == "true") : scalar;
    case Type::Kind::integer:
    case Type::Kind::decimal:
    case Type::Kind::binary64:
      return parse_number(text).value_or(scalar);
    case Type::Kind::uuid:
      return folded_uuid(text);
    default:
      return text;
  }
}

}  // namespace plumbline::ess
