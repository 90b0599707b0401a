// A rollout's tokens, coloured by how far the trainer's logprob is from the sampler's.

// One scale for all, so that colours compare between rollouts.
const FULL_COLOUR = 0.5;

function tokenSpan([text, , , , , diff]) {
  const span = element("span", { className: diff === null ? "uncompared" : "" }, text);
  const strength = 0.75 * Math.min(1, Math.abs(diff) / FULL_COLOUR);
  if (diff) span.style.background = `rgb(${diff > 0 ? "0 114 178" : "213 94 0"} / ${strength})`;
  return span;
}

function tokenText([text, position, role, trainer, sampler, diff]) {
  return `${JSON.stringify(text)}, ${role} token at ${position}: trainer ${trainer ?? "none"}, ` +
    `sampler ${sampler ?? "none"}${diff === null ? "" : `, gap ${diff}`}`;
}

function rolloutViewer(place, rollouts) {
  const [choice, label] = picker("Rollout", rollouts.map((rollout) => rollout.title), redraw);
  const text = element("div", { tabIndex: 0, role: "application", ariaLabel: "Tokens. The arrow keys read their logprobs." });
  const readout = element("p", { className: "readout", role: "status" }), facts = element("p", { className: "muted" });
  const ramp = element("span", { className: "muted" }, `trainer lower by ${FULL_COLOUR} or more`,
    element("span", { className: "ramp" }), `higher by ${FULL_COLOUR} or more`);
  let spans = [], cursor = -1;
  place.append(element("div", { className: "controls" }, label, ramp), readout, text, facts);

  function read(at) {
    if (at < 0) return;
    spans[cursor]?.classList.remove("current");
    spans[cursor = at].classList.add("current");
    readout.textContent = tokenText(rollouts[choice.selectedIndex].tokens[at]);
  }

  text.onclick = text.onmousemove = (event) => read(spans.indexOf(event.target));
  text.onkeydown = (event) => {
    const to = movedBy(event, cursor, spans.length);
    if (to === undefined) return;
    event.preventDefault();
    read(to);
    spans[to].scrollIntoView({ block: "nearest" });
  };

  function redraw() {
    const rollout = rollouts[choice.selectedIndex];
    [spans, cursor] = [rollout.tokens.map(tokenSpan), -1];
    text.className = rollout.hasText ? "rollout" : "rollout ids";
    text.replaceChildren(...spans);
    readout.textContent = "Point at a token or tap it for its logprobs, or Tab to the text and use the left and right keys.";
    facts.textContent = `${rollout.facts} Grey tokens, such as the prompt's, are not compared.` +
      (rollout.hasText ? "" : " These are token ids: --tokenizer shows their text.");
  }
  redraw();
}
