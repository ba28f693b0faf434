#pragma once

// Four-valued linear temporal logic over finite traces. docs/ltl.md is the manual.

#include <plumbline/ltl/bind.hpp>
#include <plumbline/ltl/formula.hpp>
#include <plumbline/ltl/monitor.hpp>
#include <plumbline/ltl/runner.hpp>
#include <plumbline/ltl/text.hpp>
