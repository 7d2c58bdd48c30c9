import { post } from "./api.js";
import { copy, element, percent } from "./dom.js";
import { heatMap } from "./heatmap.js";

const BEST_TREES = 10;
const SMALLEST_SCALE = 0.72;
const MOVES = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

// One sentence: its words, its tree, and its other trees or its steps.
export class Card {
  constructor(sentence, model, report) {
    this.root = document.querySelector("#sentence").content.firstElementChild.cloneNode(true);
    this.model = model;
    this.request = { tokens: [sentence.tokens.map((token) => token.text)], model: model.name };
    this.brackets = sentence.tree;
    this.spans = sentence.tokens.map((token) => element("span", token.text));
    sentence.tokens.forEach((token, index) => {
      if (index && token.start > sentence.tokens[index - 1].end) this.part("words").append(" ");
      this.part("words").append(this.spans[index]);
    });
    const approximate = sentence.approximate ? " (approximate search)" : "";
    this.part("rating").textContent = `Whole tree: ${percent(sentence.confidence)} certain${approximate}`;
    this.part("explore").textContent = model.engine === "chart" ? "Other trees" : "Step through";

    const onClick = (name, action) => {
      this.part(name).onclick = () => Promise.resolve(action()).catch(report);
    };
    onClick("copy", () => copy(this.part("copy"), this.part("brackets").textContent));
    onClick("save", () => this.save());
    onClick("explore", () => this.toggle());
    onClick("previous", () => this.turnTo(this.page - 1));
    onClick("next", () => this.turnTo(this.page + 1));
    const tree = this.part("tree");
    tree.onpointerover = (event) => this.light(event.target.closest(".node"));
    tree.onmouseleave = tree.onblur = () => this.light(null);
    tree.onkeydown = (event) => this.move(event);
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  async draw(rank = 1, signal = undefined) {
    this.rank = rank;
    const reply = await post("v1/draw", { ...this.request, rank, confidence: true }, signal);
    const source = await reply.text();
    if (this.rank !== rank) return;
    this.source = source;
    const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    // A wide tree shrinks while it stays legible, and then scrolls.
    svg.style.maxWidth = `max(100%, ${SMALLEST_SCALE * svg.getAttribute("width")}px)`;
    this.part("tree").replaceChildren(svg);
    this.part("brackets").textContent = rank === 1 ? this.brackets : this.pages[rank - 1].tree;
  }

  light(node) {
    for (const lit of this.root.querySelectorAll(".lit")) lit.classList.remove("lit");
    const label = node?.querySelector("text").textContent;
    const note = [label, node?.querySelector("title")?.textContent];
    this.part("node-note").textContent = note.filter(Boolean).join(": ");
    if (!node) return;
    const covered = (items) => [...items].slice(node.dataset.start, node.dataset.end);
    const words = [...covered(this.spans), ...covered(this.root.querySelectorAll(".word"))];
    for (const each of [node, ...words]) each.classList.add("lit");
  }

  move(event) {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    const nodes = [...this.root.querySelectorAll(".node")];
    const now = nodes.findIndex((node) => node.classList.contains("lit"));
    const next = nodes.at(now < 0 ? 0 : (now + MOVES[event.key]) % nodes.length);
    this.light(next);
    next.querySelector("text").scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  save() {
    const href = URL.createObjectURL(new Blob([this.source], { type: "image/svg+xml" }));
    Object.assign(element("a"), { href, download: "tree.svg" }).click();
    URL.revokeObjectURL(href);
  }

  async toggle() {
    const opens = this.part("explorer").hidden;
    this.pages ??= await this.fetchPages();
    await this.turnTo(0);
    this.part("explorer").hidden = !opens;
    this.part("explore").setAttribute("aria-expanded", opens);
  }

  async fetchPages() {
    if (this.model.engine === "greedy") {
      return (await (await post("v1/steps", this.request)).json()).iterations;
    }
    const reply = await post("v1/parse", { ...this.request, k: BEST_TREES });
    return (await reply.json()).sentences[0].alternatives;
  }

  async turnTo(page) {
    if (!this.pages[page]) return;
    this.page = page;
    this.part("previous").setAttribute("aria-disabled", page === 0);
    this.part("next").setAttribute("aria-disabled", page === this.pages.length - 1);
    const place = `${page + 1} of ${this.pages.length}`;
    if (this.model.engine === "chart") {
      const share = percent(Math.exp(this.pages[page].log_probability));
      this.part("position").textContent = `Tree ${place}, with ${share} of the probability`;
      await this.draw(page + 1);
    } else {
      this.part("position").textContent = `Iteration ${place}. Viterbi's choices are outlined.`;
      this.part("heat").replaceChildren(heatMap(this.pages[page], this.request.tokens[0]));
      this.part("heat").hidden = false;
    }
  }
}
