// Elements. Strings enter the page only as text nodes and attribute values.

export const $ = (id) => document.getElementById(id);

// Half of a surrogate pair has no UTF-8.
export const wellFormed = (text) => text.replace(/\p{Surrogate}/gu, "\ufffd");
export const valueOf = (id) => wellFormed($(id).value);

// Replaces a node's children. A child may be an array, of any length, or false for none.
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  return fill(node, children);
}

// Sets properties, and also custom styles such as --hue and attributes such as aria-label.
export function set(node, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  return node;
}

export const button = (className, onclick, ...children) =>
  set(element("button", className, children), { type: "button", onclick });

// Its picture comes from the style sheet.
export const iconButton = (icon, title, onclick) =>
  set(button(`icon ${icon}`, onclick), { title, "aria-label": title });

export function save(blob, name) {
  const link = set(element("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Gives `take` the files that are dropped anywhere on the page while `view` is shown.
export function onDrop(view, take) {
  const bringsFiles = ({ dataTransfer }) => !view.hidden && dataTransfer.types.includes("Files");
  const showDragging = (on) => view.classList.toggle("dragging", on);
  document.addEventListener("dragover", (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    showDragging(true);
  });
  document.addEventListener("dragleave", () => showDragging(false));
  document.addEventListener("drop", (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    showDragging(false);
    take(event.dataTransfer.files);
  });
}

export function setOptions(select, pairs, chosen) {
  fill(select, pairs.map(([value, text]) => new Option(text, value)));
  select.value = chosen;
}
