// One test example of a reasoning task, solved a step at a time beside recorded networks' answers.

views.stepper = (root, initial) => {
  let [index, step] = [0, 0];
  const move = (example, to) => () => {
    [index, step] = [example(), to()];
    draw();
  };
  const restart = move(() => 0, () => 0);
  const task = menu(Object.keys(initial.tasks), initial.task, restart);
  const kind = menu([["breaking", "breaks the rule"], ["following", "follows the rule"]], "breaking", restart);
  const back = button("Back", move(() => index, () => step - 1));
  const next = button("Next step", move(() => index, () => step + 1), { class: "nesy-main" });
  const another = button("Another example", move(() => index + 1, () => 0));
  const [rule, note] = [html("p"), html("p", { class: "nesy-note" })];
  const cells = html("div", { class: "nesy-cells" });
  const words = html("p", { class: "nesy-words", "aria-live": "polite" });
  const answers = html("div", { class: "nesy-scroll" });

  function seeds(given, answer, truth) {
    return given.map((network, seed) => {
      const [value, probability] = network[answer];
      const title = `Seed ${seed} says ${value}, with probability ${probability}`;
      return html("span", { class: `nesy-chip ${value === truth ? "" : "nesy-missed"}`, title }, `${value}`);
    });
  }

  function draw() {
    const shown = initial.tasks[task.value];
    const examples = shown[kind.value];
    const example = examples[index % examples.length];
    const [done, now] = [example.steps.slice(0, step), example.steps[step - 1]];
    rule.textContent = `The spurious rule: ${shown.rule}.`;
    note.textContent = `Each box is one seed's answer, and a hatched one is wrong. ${shown.note}`;
    cells.replaceChildren(
      ...example.cells.map((text, cell) => {
        const state = now?.cell === cell ? "nesy-now" : done.some((s) => s.cell === cell) ? "nesy-done" : "";
        return html("span", { class: state }, `${text}`);
      }),
    );
    const verdict = kind.value === "breaking" ? " Here the spurious rule is wrong." : " Here the spurious rule agrees.";
    words.textContent = now ? now.words + (now.ruled ? verdict : "") : "Work it out yourself, or press Next step.";
    const heads = ["", "Truth", ...shown.sizes.map((size) => `Trained on ${size.toLocaleString("en")}`)];
    const rows = example.names.map((name, answer) => {
      const [known, truth] = [done.some((s) => s.answer === answer), example.answers[answer]];
      const parts = [`${truth}`, ...example.given.map((given) => seeds(given, answer, truth))];
      return html("tr", {}, html("th", { scope: "row" }, name), parts.map((part) => html("td", {}, known ? part : "?")));
    });
    answers.replaceChildren(html("table", {}, html("tr", {}, heads.map((head) => html("th", { scope: "col" }, head))), rows));
    // A disabled button drops the keyboard's focus, so hand it on first.
    const [first, last] = [step === 0, step === example.steps.length];
    const stuck = (first && document.activeElement === back) || (last && document.activeElement === next);
    [back.disabled, next.disabled] = [first, last];
    if (stuck) (first ? next : another).focus();
  }

  root.append(row(field("Task", task), field("This example", kind)), rule, cells, row(back, next, another), words, answers, note);
  draw();
};
