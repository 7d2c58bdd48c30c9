// Users' text only ever becomes text nodes.
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export const percent = (share) => (share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`);

export async function copy(button, text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Browsers withhold the clipboard from plain HTTP on another machine.
    const field = document.body.appendChild(element("textarea", text));
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1200);
}
