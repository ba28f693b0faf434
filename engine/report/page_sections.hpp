#pragma once

#include <string>

#include <plumbline/page.hpp>

#include "page_figure.hpp"

// The text of the lanes page, around its drawings.
namespace plumbline::page {

/// The verdict and the facts of the whole history.
std::string header_markup(const BoundModel& model, const Result& result, const Lanes& lanes,
                          const PageOptions& options);

/// Why it is a violation or is unknown, and which view reads were not judged.
std::string findings_markup(const BoundModel& model, const Result& result);

/// A heading, a summary, the drawing and its table. The first two are markup.
std::string section_markup(const BoundModel& model, const Lanes& lanes, const Figure& figure,
                           const std::string& heading, const std::string& summary);

/// `1,234 calls`.
std::string amount(std::uint64_t count, std::string_view noun);

}  // namespace plumbline::page
