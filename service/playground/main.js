import { credentials, curlCommand, post } from "./api.js";
import { Card } from "./card.js";
import { copy } from "./dom.js";

const SENTENCES_AT_ONCE = 8;
const TYPING_PAUSE_MS = 120;

const find = (id) => document.getElementById(id);
let models = [];
let unshown = [];
let running = new AbortController();
let timer;

function report(error) {
  if (error.name === "AbortError") return;
  const isOffline = error instanceof TypeError;
  find("error").textContent = isOffline ? "The server cannot be reached." : error.message;
  if (error.status === 401) {
    find("key-field").hidden = false;
    find("error").textContent = "This server needs an API key. Enter it above.";
  }
  find("error").hidden = false;
  find("error").scrollIntoView({ block: "nearest" });
}

const request = () => ({ text: find("text").value.toWellFormed(), model: find("model").value });

async function nextCards(signal) {
  const model = models[find("model").selectedIndex];
  const cards = unshown.splice(0, SENTENCES_AT_ONCE).map((each) => new Card(each, model, report));
  await Promise.all(cards.map((card) => card.draw(1, signal)));
  signal.throwIfAborted();
  find("more").hidden = !unshown.length;
  return cards.map((card) => card.root);
}

async function parse() {
  running.abort();
  const { signal } = (running = new AbortController());
  find("status").textContent = "Parsing…";
  try {
    const began = performance.now();
    const reply = await post("v1/parse", { ...request(), include: ["tokens", "confidence"] }, signal);
    unshown = (await reply.json()).sentences;
    const count = `${unshown.length} sentence${unshown.length === 1 ? "" : "s"}`;
    const summary = unshown.length ? `${count} in ${Math.ceil(performance.now() - began)} ms` : "";
    find("results").replaceChildren(...(await nextCards(signal)));
    find("status").textContent = summary;
    find("error").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    find("results").replaceChildren();
    find("status").textContent = "";
    find("more").hidden = true;
    report(error);
  }
}

function parseSoon() {
  credentials.key = find("key").value;
  clearTimeout(timer);
  timer = setTimeout(parse, TYPING_PAUSE_MS);
}

try {
  ({ models } = await (await fetch("v1/models")).json());
  find("model").append(...models.map(({ name, engine }) => new Option(`${name} (${engine})`, name)));
  find("text").oninput = find("key").oninput = parseSoon;
  find("model").onchange = parse;
  find("copy-curl").onclick = () => copy(find("copy-curl"), curlCommand(request())).catch(report);
  find("more").onclick = () =>
    nextCards(running.signal).then((cards) => find("results").append(...cards), report);
  await parse();
} catch (error) {
  report(error);
}
