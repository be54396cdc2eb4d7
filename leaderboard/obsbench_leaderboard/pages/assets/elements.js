// Children are appended as nodes or as text, so nothing from the data is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child != null && child !== false && child !== ""));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const chip = (text, tone = "") => html("span", { class: `chip ${tone}` }, text);
const byId = (id) => document.getElementById(id);
const percent = (rate) => `${Math.round(rate * 100)}%`;
const dollars = (cost) => `$${cost >= 0.1 || cost === 0 ? cost.toFixed(2) : cost.toPrecision(2)}`;
const address = () => new URLSearchParams(location.hash.slice(1));
