const LABELS = {
  system: "System prompt", user: "Request", agent: "Agent", reasoning: "Reasoning",
  call: "Tool call", result: "Result", error: "Error",
};
const MARKS = { passed: "✓", failed: "✕" };
const FOLDED_FROM = 700;
const trials = JSON.parse(byId("trials").textContent);
const dialog = byId("trial");

async function unpack(packed) {
  if (!packed) return { checks: [], transcript: [] };
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function checkCard(check) {
  const status = check.passed ? "passed" : "failed";
  return html("div", { class: `check ${status}` },
    html("b", {}, `${MARKS[status]} ${check.id} `), html("small", {}, check.role),
    html("dl", {}, ["expected", "got", "why"].flatMap((name) => [html("dt", {}, name), html("dd", {}, check[name])])));
}

function entryCard([kind, title, text]) {
  const folded = kind === "system" || (["result", "reasoning"].includes(kind) && text.length > FOLDED_FROM);
  return html("details", { class: `entry ${kind}`, open: folded ? null : "" },
    html("summary", {}, LABELS[kind], title && html("b", {}, ` ${title}`), folded && ` · ${text.length.toLocaleString("en")} characters`),
    html("pre", {}, text));
}

function chosenTrial() {
  const asked = address();
  if (!asked.has("task")) return trials[asked.get("trial")];
  const ofTask = trials.filter((trial) => trial.task === asked.get("task"));
  return ofTask.find((trial) => trial.status === "failed") ?? ofTask[0];
}

async function show() {
  const trial = chosenTrial();
  if (!trial?.task) return dialog.close();
  const { checks, transcript } = await unpack(trial.detail);
  if (trial !== chosenTrial()) return;
  byId("trial-title").textContent = trial.task;
  byId("siblings").replaceChildren(...trials.flatMap((other, number) => other.task !== trial.task ? [] : html("a",
    { class: `square ${other.status}`, href: `#trial=${number}`, title: other.status, "aria-current": other === trial || null },
    MARKS[other.status] ?? "?")));
  byId("trial-facts").replaceChildren(
    chip([trial.status, trial.failure?.replaceAll("_", " ")].filter(Boolean).join(": "), { passed: "good", failed: "bad" }[trial.status]),
    ...[
      trial.score != null && `score ${percent(trial.score)}`,
      trial.seconds != null && `${trial.seconds.toFixed(1)} s`,
      trial.tokens && `${trial.tokens.toLocaleString("en")} tokens`,
      trial.cost_usd != null && dollars(trial.cost_usd),
      trial.trial,
    ].filter(Boolean).map((fact) => chip(fact)));
  const pane = (id, title, cards, none, note) => byId(id).replaceChildren(html("div", {},
    html("h3", {}, title), note && html("p", { class: "note" }, note), cards.length ? cards : html("p", { class: "note" }, none)));
  pane("checks", "Checks", checks.map(checkCard), "This trial has no verdict.", trial.cause);
  pane("transcript", "Transcript", transcript.map(entryCard), "The agent left no readable trajectory.");
  if (!dialog.open) dialog.showModal();
  for (const part of dialog.querySelectorAll(".panes, .panes section")) part.scrollTop = 0;
}

byId("close").onclick = () => dialog.close();
// An empty fragment would scroll to the top.
dialog.onclose = () => chosenTrial() && !dialog.open && location.replace("#-");
addEventListener("hashchange", show);
show();
