import { element } from "./dom.js";

// One iteration of the greedy loop: ancestors across, tags down, the chosen path outlined.
export function heatMap({ tags, ancestors }, tokens) {
  const headings = ancestors.map(({ label, token_start, token_end }) =>
    element("th", label, element("small", tokens.slice(token_start, token_end).join(" "))),
  );
  const rows = tags.map((tag, row) => {
    const cells = ancestors.map(({ scores, chosen }) => {
      const isShown = scores[row] >= 0.01 || chosen === tag;
      const cell = element("td", isShown ? scores[row].toFixed(2) : "");
      cell.style.setProperty("--score", scores[row]);
      cell.classList.toggle("chosen", chosen === tag);
      return cell;
    });
    return element("tr", element("th", tag), ...cells);
  });
  const head = element("thead", element("tr", element("th"), ...headings));
  return element("table", head, element("tbody", ...rows));
}
