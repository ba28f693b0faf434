// One function for each level of precedence, from the loosest. A bracket may hold a formula or a
// sum, so every level gives a Phrase, which becomes an atom when a formula is needed.

#include "parser.hpp"

#include <map>
#include <utility>

#include <plumbline/ltl/text.hpp>

#include "operands.hpp"
#include "value/spelling.hpp"

namespace plumbline::ltl {
namespace {

constexpr std::size_t deepest_phrase = 200;
constexpr std::size_t deepest_expression = 1000;
/// Each level multiplies the work for one state by the length of an array.
constexpr std::size_t deepest_quantifier = 3;

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text), operands_(tokens_, *expressions_) {}

  RowFormula whole() {
    Term term = formula(implication());
    if (tokens_.peek().type != Token::Type::end) tokens_.refuse_expecting("an operator or the end");
    return {std::move(term), expressions_};
  }

 private:
  /// A formula, or else a value.
  struct Phrase {
    Term term;
    ExpressionId value = 0;
    const Token* first = nullptr;
    std::string spelling;
  };
  using Level = Phrase (Parser::*)();
  using Words = std::initializer_list<std::string_view>;

  Phrase nested(Level level) {
    if (++depth_ > deepest_phrase) {
      tokens_.refuse(tokens_.peek(), "the formula is nested more than 200 deep; flatten it");
    }
    Phrase phrase = (this->*level)();
    --depth_;
    return phrase;
  }

  Term atom(ExpressionId id, const std::string& spelling) {
    if (quantifiers_ > 0) return item_tests_.emplace(atom_term({}), id).first->first;
    if (!(*expressions_)[id].variables.empty()) return expressions_->test(id, spelling);
    Term& known = atoms_[spelling];
    if (!known) known = expressions_->test(id, spelling);
    return known;
  }

  Term formula(const Phrase& phrase) {
    if (phrase.term) return phrase.term;
    if (phrase.spelling == "true") return make_term(Operator::truth);
    if (phrase.spelling == "false") return make_term(Operator::falsity);
    const Expression::Kind kind = (*expressions_)[phrase.value].kind;
    if (kind == Expression::Kind::literal || kind == Expression::Kind::arithmetic ||
        kind == Expression::Kind::sum) {
      tokens_.refuse(*phrase.first, "this is a value, where a formula is needed; compare it");
    }
    return atom(phrase.value, phrase.spelling);
  }

  ExpressionId value(const Phrase& phrase, const Token& first) {
    if (phrase.term) tokens_.refuse(first, "this is a formula, where a value is needed");
    return phrase.value;
  }

  static Term negated(Term term) { return make_term(Operator::negation, {std::move(term)}); }

  Phrase implication() {
    Phrase left = disjunction();
    if (!tokens_.at({"->", "implies", "~>", "leads_to", "<->", "iff"})) return left;
    const bool leads = tokens_.at({"~>", "leads_to"});
    const bool mutual = tokens_.at({"<->", "iff"});
    tokens_.take();
    const Term a = formula(left);
    const Term b = formula(nested(&Parser::implication));
    if (leads) return {leads_to_term(a, b)};
    const Term forward = make_term(Operator::implication, {a, b});
    if (!mutual) return {forward};
    return {make_term(Operator::conjunction, {forward, make_term(Operator::implication, {b, a})})};
  }

  Phrase chain(Operator op, Words words, Level level) {
    std::vector<Term> operands;
    do {
      Phrase phrase = (this->*level)();
      if (operands.empty() && !tokens_.at(words)) return phrase;
      operands.push_back(formula(phrase));
      if (op == Operator::conjunction && is_presence(phrase) && tokens_.accept(words)) {
        // `exists(x) & f` is `!(exists(x) -> !f)`, whose guard keeps f from being read.
        const Term rest = negated(formula(nested(&Parser::conjunction)));
        operands.back() = negated(make_term(Operator::implication, {operands.back(), rest}));
      }
    } while (tokens_.accept(words));
    return {make_term(op, std::move(operands))};
  }
  static bool is_presence(const Phrase& phrase) {
    return !phrase.term && phrase.first->text == "exists" && phrase.spelling.ends_with(')');
  }
  Phrase disjunction() {
    return chain(Operator::disjunction, {"|", "||", "or"}, &Parser::conjunction);
  }
  Phrase conjunction() { return chain(Operator::conjunction, {"&", "&&", "and"}, &Parser::until); }

  Phrase until() {
    Phrase left = prefixed();
    const Operator op = tokens_.at({"U", "until"}) ? Operator::until : Operator::release;
    if (!tokens_.accept({"U", "until", "R", "release"})) return left;
    const std::uint64_t count = steps();
    return {make_term(op, {formula(left), formula(nested(&Parser::until))}, count)};
  }

  std::uint64_t steps() {
    if (!tokens_.accept({"["})) return 0;
    if (!tokens_.accept({"steps"})) {
      tokens_.refuse_expecting("`steps=N` (for a deadline, write `within[N]` or `throughout[N]`)");
    }
    tokens_.expect("=");
    return closed_count();
  }

  std::uint64_t closed_count() {
    const std::uint64_t count = operands_.count();
    tokens_.expect("]");
    return count;
  }

  Term operand() { return formula(nested(&Parser::prefixed)); }

  Phrase prefixed() {
    if (tokens_.accept({"!", "not"})) return {negated(operand())};
    if (tokens_.accept({"strong_next"})) return {make_term(Operator::strong_next, {operand()})};
    if (tokens_.accept({"required_next"})) return {make_term(Operator::required_next, {operand()})};
    if (tokens_.accept({"always"})) return {lettered("G")};
    if (tokens_.accept({"eventually"})) return {lettered("F")};
    if (!operands_.at_next_path() && tokens_.accept({"next", "weak_next"})) return {lettered("X")};
    if (is_operator_letters(tokens_.peek())) return {lettered(tokens_.take().text)};
    if (tokens_.accept({"bind"})) return nested(&Parser::binding);
    const Operator op = tokens_.at({"within"}) ? Operator::within : Operator::throughout;
    if (!tokens_.accept({"within", "throughout"})) return relation();
    tokens_.expect("[");
    const std::uint64_t deadline = closed_count();
    return {make_term(op, {operand()}, deadline)};
  }

  /// What is in brackets after the letters belongs to the last of them.
  Term lettered(std::string_view letters) {
    bool strong = letters.back() == 'X' && tokens_.accept({"["});
    if (strong) {
      tokens_.expect("!");
      tokens_.expect("]");
    }
    std::uint64_t count = letters.back() == 'X' ? 0 : steps();
    Term term = operand();
    for (; !letters.empty(); letters.remove_suffix(1), count = 0, strong = false) {
      if (letters.back() == 'X') {
        term = make_term(strong ? Operator::strong_next : Operator::weak_next, {term});
      } else {
        term = letters.back() == 'G' ? always_term(term, count) : eventually_term(term, count);
      }
    }
    return term;
  }

  Phrase binding() {
    const Token& name = operands_.new_name();
    tokens_.expect("=");
    const Token& first = tokens_.peek();
    const ExpressionId captured = value(sum(), first);
    if (first.text == name.text) {
      tokens_.refuse(name, "this name would hide the field that it captures; choose another");
    }
    if ((*expressions_)[captured].reads_next || !(*expressions_)[captured].variables.empty()) {
      tokens_.refuse(first, "a bind captures fields of the current state only");
    }
    const auto [variable, reading] =
        expressions_->variable(name.text, captured, tokens_.since(first));
    operands_.bind(name.text, reading);
    const bool more = tokens_.accept({","});
    if (!more) tokens_.expect("in");
    const Term body = formula(nested(more ? &Parser::binding : &Parser::implication));
    operands_.unbind();
    return {make_term({.op = Operator::bind, .operands = {body}, .variable = variable})};
  }

  [[nodiscard]] bool at_relation() const {
    return tokens_.at({"==", "=", "!=", "<", "<=", ">", ">=", "in"});
  }

  Phrase relation() {
    const Token& first = tokens_.peek();
    Phrase left = sum();
    const bool outside = tokens_.peek(1).text == "in" && tokens_.accept({"not"});
    if (!at_relation()) return left;
    value(left, first);
    const Term test = related(left, tokens_.take().text);
    return {outside ? negated(test) : test};
  }

  Term related(const Phrase& left, std::string_view op) {
    const Token& first = tokens_.peek();
    ExpressionId a = left.value;
    ExpressionId b = value(sum(), first);
    auto kind = op.ends_with('=') ? Expression::Kind::less_or_equal : Expression::Kind::less;
    const bool equality = op[0] == '=' || op[0] == '!';
    if (equality) kind = Expression::Kind::equal;
    if (op == "in") kind = Expression::Kind::contains;
    if (op[0] == '>') std::swap(a, b);
    const Term test =
        atom(expressions_->binary(kind, a, b),
             left.spelling + " " + std::string(equality ? "==" : op) + " " + tokens_.since(first));
    return op == "!=" ? negated(test) : test;
  }

  Phrase arithmetic(Words operators, Level level) {
    const Token& first = tokens_.peek();
    Phrase left = (this->*level)();
    if (!tokens_.at(operators)) return left;
    ExpressionId result = value(left, first);
    while (tokens_.at(operators)) {
      const char op = tokens_.take().text[0];
      const Token& second = tokens_.peek();
      const ExpressionId right = value((this->*level)(), second);
      result = expressions_->binary(Expression::Kind::arithmetic, result, right, op);
      if ((*expressions_)[result].depth > deepest_expression) {
        tokens_.refuse(first, "this calculation has more than 1000 terms; split it up");
      }
    }
    return valued(result, first);
  }
  Phrase sum() { return arithmetic({"+", "-"}, &Parser::product); }
  Phrase product() { return arithmetic({"*", "/", "%"}, &Parser::primary); }

  Phrase valued(ExpressionId id, const Token& first) {
    return {.value = id, .first = &first, .spelling = tokens_.since(first)};
  }

  Phrase primary() {
    const Token& first = tokens_.peek();
    if (tokens_.accept({"-"})) {
      const ExpressionId positive = value(nested(&Parser::primary), first);
      return valued(expressions_->binary(Expression::Kind::arithmetic, expressions_->literal(0),
                                         positive, '-'),
                    first);
    }
    if (tokens_.accept({"match"})) return nested(&Parser::match);
    if (operands_.at_call({"all", "any", "sum"})) return nested(&Parser::quantified);
    const bool is_call = operands_.at_call({"tag", "changed", "unchanged"});
    if (is_call) tokens_.take();
    if (!tokens_.accept({"("})) return valued(operands_.operand(), first);
    Phrase inner = !is_call              ? nested(&Parser::implication)
                   : first.text == "tag" ? nested(&Parser::tagged)
                                         : unchanged();
    tokens_.expect(")");
    return first.text == "changed" ? Phrase{negated(inner.term)} : inner;
  }

  /// `sum(item in array: value)`, or `sum(array)`, and the same for `all` and `any`.
  Phrase quantified() {
    const Token& first = tokens_.take();
    tokens_.expect("(");
    if (++quantifiers_ > deepest_quantifier)
      tokens_.refuse(first, "over 3 of `all`, `any` and `sum` are nested");
    const bool named = tokens_.peek(1).text == "in";
    const std::string_view name = named ? operands_.new_name().text : "";
    if (named) tokens_.take();
    const ExpressionId array = value(sum(), first);
    const ExpressionId item = expressions_->item();
    ExpressionId body = item;
    if (named) {
      tokens_.expect(":");
      operands_.bind(name, item);
      const Token& start = tokens_.peek();
      const Phrase phrase = implication();
      body = first.text == "sum" ? value(phrase, start) : item_test(formula(phrase), start);
      operands_.unbind();
    }
    tokens_.expect(")");
    --quantifiers_;
    const auto kind = first.text == "sum" ? Expression::Kind::sum : Expression::Kind::any;
    const auto dual = [&](ExpressionId id) { return first.text == "all" ? opposite(id) : id; };
    return valued(dual(expressions_->quantifier(kind, item, array, dual(body))), first);
  }

  ExpressionId opposite(ExpressionId test) {
    return expressions_->binary(Expression::Kind::implies, test, expressions_->literal(false));
  }

  /// The body of a quantifier is parsed as a formula, but evaluated within one atom. `a | b`
  /// becomes
  /// `!a -> b`, and `a & b` becomes `!(a -> !b)`.
  ExpressionId item_test(const Term& term, const Token& first) {
    const Operator op = term->op;
    if (op == Operator::atom) return item_tests_.at(term);
    if (op < Operator::atom) return expressions_->literal(op == Operator::truth);
    if (op > Operator::implication) {
      tokens_.refuse(first, "a test of items can have no temporal operator, `tag` or `bind`");
    }
    ExpressionId rest = item_test(term->operands.back(), first);
    if (op == Operator::negation || op == Operator::conjunction) rest = opposite(rest);
    for (std::size_t i = term->operands.size() - 1; i-- > 0;) {
      const ExpressionId left = item_test(term->operands[i], first);
      rest = expressions_->binary(Expression::Kind::implies,
                                  op == Operator::disjunction ? opposite(left) : left, rest);
    }
    if ((*expressions_)[rest].depth > deepest_expression)
      tokens_.refuse(first, "this test has more than 1000 terms; split it up");
    return op == Operator::conjunction ? opposite(rest) : rest;
  }

  Phrase tagged() {
    const bool bare = tokens_.peek().type == Token::Type::name;
    const std::string name = bare ? std::string(tokens_.take().text) : operands_.string();
    tokens_.expect(",");
    return {tag_term(name, formula(implication()))};
  }

  Phrase unchanged() {
    std::vector<Term> tests;
    do {
      const Token& first = tokens_.peek();
      const auto [field, in_next_state] = operands_.path();
      if (in_next_state) tokens_.refuse(first, "name the field without `next`");
      const ExpressionId same =
          expressions_->binary(Expression::Kind::equal, expressions_->field(field, false),
                               expressions_->field(field, true));
      tests.push_back(atom(same, "unchanged(" + field.spelling + ")"));
    } while (tokens_.accept({","}));
    return {make_term(Operator::conjunction, std::move(tests))};
  }

  Phrase match() {
    const bool exhaustive = tokens_.peek(1).text != "{" && tokens_.accept({"exhaustive"});
    const Token& first = tokens_.peek();
    const Phrase selected = sum();
    value(selected, first);
    if (selected.spelling.size() > 1000) tokens_.refuse(first, "this selector is over 1000 bytes");
    tokens_.expect("{");
    std::vector<Clause> clauses;
    do {
      const Term test = related(selected, at_relation() ? tokens_.take().text : "==");
      tokens_.expect("=>");
      clauses.push_back({test, formula(implication())});
    } while (tokens_.accept({","}) && !tokens_.at({"}"}));
    tokens_.expect("}");
    return {match_term(clauses, exhaustive)};
  }

  std::shared_ptr<Expressions> expressions_ = std::make_shared<Expressions>();
  Tokens tokens_;
  OperandReader operands_;
  std::map<std::string, Term> atoms_;
  std::size_t depth_ = 0;
  std::size_t quantifiers_ = 0;              ///< around the phrase at hand
  std::map<Term, ExpressionId> item_tests_;  ///< what the atoms inside quantifiers stand for
};

}  // namespace

RowFormula parse_over_rows(std::string_view text) {
  if (text.size() > max_formula_bytes) {
    throw Refusal("ltl.limit", "the formula is longer than 1 MiB; split it up");
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return Parser(text).whole();
}

}  // namespace plumbline::ltl
