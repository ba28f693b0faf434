#pragma once

// The stylesheet of the lanes page, for light and dark screens.

#include <string_view>

namespace plumbline::page {

/// Every mark has a word or a line style as well as its colour.
inline constexpr std::string_view stylesheet = R"css(
:root { color-scheme: light dark;
  --paper: #fff; --panel: #f6f7f9; --ink: #1b2129; --faint: #596472; --rule: #d9dee5;
  --grid: #eef0f4; --bar: #e3edfb; --edge: #7d9cc9; --order: #2457a6; --band: #7a4fd11f;
  --bad: #b4232a; --bad-fill: #fde2e1; --warn: #8f5a00; --warn-fill: #fff0c7; --good: #17703a; }
@media (prefers-color-scheme: dark) { :root {
  --paper: #12161c; --panel: #1a2029; --ink: #e4e9f0; --faint: #9aa6b5; --rule: #323b48;
  --grid: #1d232d; --bar: #1e3250; --edge: #4f72a5; --order: #8fb8f7; --band: #a98bf226;
  --bad: #ff8e88; --bad-fill: #521c20; --warn: #f0be55; --warn-fill: #43330f; --good: #66d08c; } }
* { box-sizing: border-box; }
body { margin: 0; padding: 20px clamp(12px, 3vw, 40px) 40px; background: var(--paper);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; }
h1 small { font-size: 16px; font-weight: 400; color: var(--faint); margin-left: 8px; }
h2 { margin: 16px 0 0; font-size: 18px; }
p, ul { margin: 4px 0; max-width: 140ch; }
a { color: inherit; }
#failing { scroll-margin: 200px; }
ul { padding-left: 22px; }
code, svg { font: 12px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
code { font-size: 13px; background: var(--grid); padding: 1px 4px; border-radius: 4px; }
.Violation { --verdict: var(--bad); } .Unknown { --verdict: var(--warn); }
.Linearizable { --verdict: var(--good); }
.verdict { color: var(--verdict); }
.facts { display: flex; flex-wrap: wrap; gap: 0 20px; margin: 6px 0 0; font-size: 13px; }
.facts div { display: flex; gap: 6px; }
.facts dt { white-space: nowrap; } .facts dd { margin: 0; }
.facts dt, .summary, .legend, summary, th { color: var(--faint); }
.reason, .notice { margin-top: 14px; padding: 6px 16px; background: var(--panel);
  border-left: 4px solid var(--verdict); border-radius: 0 6px 6px 0; }
.summary, .legend, details { font-size: 13px; max-width: none; }
.figure { display: flex; width: fit-content; max-width: 100%; margin: 8px 0;
  border: 1px solid var(--rule); border-radius: 6px; overflow: hidden; }
.names { flex: none; background: var(--panel); }
.scroll { overflow-x: auto; min-width: 0; }
.from-end { direction: rtl; }
.canvas { direction: ltr; position: relative; width: max-content; }
.target { position: absolute; top: 0; width: 1px; height: 1px;
  scroll-initial-target: nearest; scroll-snap-align: none end; }
svg { display: block; }
text { fill: var(--ink); white-space: pre; unicode-bidi: isolate-override; }
.tick { font-size: 10px; } .tick, .name, .again { fill: var(--faint); }
.fault { font-style: italic; pointer-events: none; }
.rule { stroke: var(--rule); } .grid { stroke: var(--grid); }
.omission { stroke: var(--faint); stroke-width: 4; stroke-dasharray: 1 5; }
.nemesis { fill: var(--band); }
.link { stroke: var(--edge); }
.op, .head { fill: var(--bar); stroke: var(--edge); }
rect.open { fill: var(--paper); stroke-dasharray: 5 3; }
.op.failed { fill: var(--paper); stroke: var(--rule); }
.op.failed + text { fill: var(--faint); }
rect.conflict { fill: var(--warn-fill); stroke: var(--warn); stroke-width: 2; }
rect.failing { fill: var(--bad-fill); stroke: var(--bad); stroke-width: 2.5; }
g:hover > rect[rx] { stroke: var(--ink); }
.point { fill: var(--order); stroke: var(--paper); }
.thread { fill: none; stroke: var(--order); opacity: .45; }
summary { cursor: pointer; }
.rows { overflow-x: auto; }
table { border-collapse: collapse; margin-top: 6px; }
th, td { padding: 2px 16px 2px 0; border-bottom: 1px solid var(--rule); text-align: left;
  white-space: nowrap; vertical-align: top; }
td.words { white-space: normal; min-width: 16ch; font-family: ui-monospace, monospace; }
tr.fails { background: var(--bad-fill); } tr.conflicts { background: var(--warn-fill); }
.differences { font-size: 13px; } .differences td { white-space: normal; }
)css";

}  // namespace plumbline::page
