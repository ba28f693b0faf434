// Writes the test cases of a JUnit report, with the text report as the body of each.

#include "junit.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/report.hpp>

namespace plumbline::cli {
namespace {

/// XML has no way to hold a control character, U+FFFE or U+FFFF, so those become visible escapes.
std::string xml_text(std::string_view text) {
  std::string xml;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.size(), text.find('\n', start));
    const std::string line = printable(text.substr(start, end - start));
    for (std::size_t at = 0; at < line.size(); ++at) {
      const std::string_view next = std::string_view(line).substr(at, 3);
      if (next == "\xef\xbf\xbe" || next == "\xef\xbf\xbf") {
        xml += next.back() == '\xbe' ? "\\ufffe" : "\\uffff";
        at += 2;
      } else if (std::string_view("<>&\"").find(line[at]) != std::string_view::npos) {
        xml += fmt::format("&#{};", static_cast<int>(line[at]));
      } else {
        xml += line[at];
      }
    }
    if (end < text.size()) xml += '\n';
    start = end + 1;
  }
  return xml;
}

}  // namespace

void JunitSuite::add(const Value& report, std::string_view history) {
  ++tests_;
  cases_ += fmt::format("  <testcase classname=\"plumbline\" name=\"{}\">\n",
                        xml_text(printable(history)));
  const auto add_fault = [&](std::string_view element, const Value& type,
                             const std::string& message, const std::string& body) {
    cases_ += fmt::format("    <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", element,
                          xml_text(type.text()), xml_text(message), xml_text(body));
    ++(element == "failure" ? failures_ : errors_);
  };
  const Value& verdict = report["verdict"];
  if (const Value* code = report.find("refused")) {
    add_fault("error", *code, report["detail"].text(), report["detail"].text());
  } else if (verdict == to_string(Verdict::violation)) {
    add_fault("failure", verdict, report["reason"].text(), text_report(report));
  } else if (verdict == to_string(Verdict::unknown)) {
    add_fault("error", verdict, "Unknown, with the limit " + report["limit"].text(),
              text_report(report));
  } else {
    cases_ += "    <system-out>" + xml_text(text_report(report)) + "</system-out>\n";
  }
  cases_ += "  </testcase>\n";
}

std::string JunitSuite::document() const {
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"plumbline\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}</testsuite>\n",
      tests_, failures_, errors_, cases_);
}

}  // namespace plumbline::cli
