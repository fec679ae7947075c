"use strict";
// Makes elements and words numbers. A string only ever becomes a text node: the page's policy forbids parsing one.

const byId = (id) => document.getElementById(id);
const figures = JSON.parse(byId("figures").textContent);

const present = (children) =>
  children.flat(Infinity).filter((child) => child instanceof Node || (child && typeof child === "string"));

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const dated = (date, parts = { day: "numeric", month: "short", year: "numeric" }) =>
  new Date(date).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });

/** Text with its `code spans` set as code. No other Markdown is read. */
function prose(text) {
  const parts = text.split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/);
  return parts.map((part, at) => (at % 3 === 0 ? part : at % 3 === 2 && html("code", {}, part)));
}

const empty = (text) => html("p", { class: "empty" }, prose(text));
const tag = (kind, text) => html("span", { class: `tag ${kind}` }, text);

/** The terms of a definition list, from [name, text] pairs. One with no text is left out. */
const terms = (pairs) =>
  pairs.filter(([, text]) => text).map(([name, text]) => [html("dt", {}, name), html("dd", {}, prose(text))]);

/** Shows the first `step` items, and a button for more. */
function paged(items, step, draw, list = html("div", {})) {
  const more = html("button", { type: "button", click: () => focusOn(extend(Math.max(step, 50))) });
  // The button may be gone now, and the focus must not go with it.
  const focusOn = (row) => (row.querySelector("summary, a") ?? Object.assign(row, { tabIndex: -1 })).focus();
  function extend(count) {
    const rows = items.slice(list.children.length, list.children.length + count).map(draw);
    list.append(...rows);
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
    return rows[0];
  }
  extend(step);
  return [list, more];
}
