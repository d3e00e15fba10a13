/** The style sheet of the report. */
import { Markup } from "./markup.ts";

const SPLIT_HUES = [30, 160, 280, 75, 200, 340];
const COLOURS = ["startup", "opening", "waiting", "work", "node", "rack", "offRack", "replica"];

/** Colours that stand side by side differ in lightness too, for eyes that do not tell their hues apart. */
export const STYLE: Markup = new Markup(`
:root {
  color-scheme: light dark;
  --page: #fff; --ink: #1c2128; --quiet: #59636e; --lane: #f0f2f5; --line: #d1d9e0; --mark: #e3f1e6; --link: #0b5cad;
  --startup: #77828f; --opening: #c9a3e6; --waiting: #d9dee4; --work: #2a6fbb; --node: var(--work); --rack: #f0b429; --offRack: #c8382d;
  --replica: #7d93b2; --tint: 82%; --label: 9.5rem;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14181d; --ink: #e6edf3; --quiet: #9ba6b2; --lane: #21272f; --line: #39424d; --mark: #1b3324; --link: #7ab8f5;
    --startup: #8b96a3; --opening: #d2b0ee; --waiting: #414b57; --work: #3d84d0; --rack: #f3c74f; --offRack: #e5534b;
    --replica: #7189ab; --tint: 30%;
  }
}
* { box-sizing: border-box }
body { max-width: 1100px; margin: 1.5rem auto; padding: 0 1rem; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.4rem } h2 { margin: 2rem 0 .3rem; font-size: 1.25rem } h3 { margin: .8rem 0 .3rem; font-size: .9rem }
p { margin: .4rem 0 } a[href] { color: var(--link) } em { font-style: normal; font-weight: 600 }
.quiet, small, dt span { color: var(--quiet); font-weight: 400 }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px }
.word { display: inline-block; max-width: 100% }
pre { margin: .5rem 0; padding: .5rem .7rem; border: 1px solid var(--line); border-radius: 6px; background: var(--page); white-space: pre-wrap; font-size: 13px; user-select: all }
.finding { margin: .6rem 0; padding: .4rem 1rem; border-radius: 6px; background: var(--lane) } .finding:first-of-type { background: var(--mark) }

.key { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: .4rem 0; padding: 0; list-style: none; font-size: 13px }
.key i { display: inline-block; width: .9em; height: .9em; margin-right: .35em; vertical-align: -.1em }
.key .idle { border: 1px solid var(--line); background: var(--lane) }
.bars { margin: 0; padding: 0; list-style: none } .bars p { margin: .35rem 0 0; font-size: 14px } .bars strong { margin: 0 .3rem }
.bars em, summary em { padding: 0 .4rem; border-radius: 4px; background: var(--mark) }
.bar { display: flex; min-width: 2px; height: 14px; background: var(--work) }
.axis { position: relative; height: 1.7rem; margin-top: .3rem; border-top: 1px solid var(--line); color: var(--quiet); font-size: 12px; white-space: nowrap }
.axis > span { position: absolute; width: 1px; height: 5px; margin-left: -1px; background: var(--quiet) }
.axis span span { position: absolute; top: 5px; transform: translateX(-50%) }
.axis .last span { transform: translateX(-100%) } .axis > :first-child span { transform: none }

.row { display: grid; grid-template-columns: var(--label) 1fr; align-items: center; margin-bottom: 4px } .chart .axis { margin-left: var(--label) }
.row.apart { margin-bottom: 10px } .label { padding-right: .5rem; text-align: right; font-size: 12px; line-height: 1.15 }
.lane { position: relative; height: 22px; background: var(--lane) } .thin .lane { height: 12px } .tall .lane { height: 40px }
.lane svg { display: block; width: 100%; height: 100% } .crowd { display: block; text-align: center; font-size: 12px; line-height: 22px }
.figure { position: absolute; right: .3rem; font-size: 12px; line-height: 22px }
.box, .task { position: absolute; min-width: 2px; height: 100%; box-shadow: inset -1px -1px var(--page) }
/* A label that does not fit wraps below the empty item before it, out of sight. */
a.box::before { content: ""; width: 1px; height: 100% }
a.box { display: flex; flex-wrap: wrap; justify-content: center; overflow: hidden; color: var(--ink); font-size: 11px; line-height: 21px; padding-right: 2px; text-decoration: none; white-space: nowrap }
.task { background: linear-gradient(90deg, var(--node) var(--node-end), var(--rack) 0 var(--rack-end), var(--offRack) 0) }
.task.last { z-index: 1; outline: 1.5px solid var(--ink); box-shadow: none }
.file { background: hsl(215 10% var(--tint)) } .block { background: hsl(215 35% var(--tint)) }
${SPLIT_HUES.map((hue, index) => `.s${index} { background: hsl(${hue} 55% var(--tint)) }`).join(" ")}
${COLOURS.map((name) => `.${name} { fill: var(--${name}); background: var(--${name}) }`).join(" ")}

table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .3rem .5rem; border-bottom: 1px solid var(--line); text-align: right } th:first-child { text-align: left }
thead th { vertical-align: bottom } tr.recommended { background: var(--mark) } small { display: block }
summary { padding: .4rem 0; cursor: pointer } .plan { border-bottom: 1px solid var(--line) } .plan > summary strong { margin-right: .3rem }
/* A plan's name stays in view wherever a link leads inside it. */
.plan > summary { position: sticky; top: 0; z-index: 2; background: var(--page) } html { scroll-padding-top: 3rem }
.list { max-height: 22rem; margin-bottom: .8rem; padding: 0 .7rem; overflow-y: auto; border: 1px solid var(--line); border-radius: 6px; font-size: 13px }
dt { margin-top: .4rem; font-weight: 600 } dd { margin: 0 } dt:target, dt:target + dd { background: var(--mark) }
.terms { columns: 2 22rem; font-size: 14px } .terms div { break-inside: avoid; padding: 1px 0 }

@media (max-width: 1100px) {
  thead { display: none } table, tbody { display: block }
  tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(5.4rem, 1fr)); padding: .3rem 0; border-bottom: 1px solid var(--line) }
  th, td { padding: .1rem .4rem; border: 0; text-align: left } tbody th { grid-column: 1 / -1 }
  td::before { content: attr(data-label); display: block; color: var(--quiet); font-size: 11px }
}
@media (max-width: 600px) { :root { --label: 6rem } .finding { padding: .3rem .6rem } }
`);
