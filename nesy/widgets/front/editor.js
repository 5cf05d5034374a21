// The β editor. Python does all the analysis; this draws its answers.

views.editor = (root, initial, host) => {
  let state = { ...initial.answer.state };
  let shown = initial.answer;
  let page = 0;
  // Concepts that a preset or a click filled in give way when the reader types another program.
  let conceptsAreTyped = false;
  const waiting = [];
  let asking = false;

  const text = (placeholder, oninput) =>
    html("input", { type: "text", placeholder, oninput, spellcheck: "false", autocomplete: "off", autocapitalize: "off" });
  const program = text("a xor b", () => edit({ program: program.value, ...(conceptsAreTyped ? {} : { concepts: "" }) }));
  const concepts = text("as in the program", () => {
    conceptsAreTyped = concepts.value !== "";
    edit({ concepts: concepts.value });
  });
  const values = html("input", {
    type: "number",
    min: 2,
    placeholder: "auto",
    oninput: () => edit({ values: values.value === "" ? null : values.valueAsNumber }),
  });
  const family = menu(initial.families, state.family, () => edit({ family: family.value }));
  const preset = menu([["", "Your own"], ...initial.presets.map(([name]) => name)], "", () => {
    conceptsAreTyped = false;
    if (preset.value) edit(initial.presets.find(([name]) => name === preset.value)[1]);
  });
  const notice = html("p", { class: "nesy-note nesy-notice" });
  const error = html("pre", { class: "nesy-error", role: "alert", hidden: true });
  const status = html("p", { class: "nesy-status", role: "status" });
  const pictures = html("div", { class: "nesy-pictures" });
  const details = html("div");
  const offer = html("div", { class: "nesy-offer" });

  function syncControls() {
    const set = (control, value) => control.value !== value && (control.value = value);
    set(program, state.program);
    set(concepts, state.concepts);
    if (document.activeElement !== values) set(values, String(state.values ?? ""));
    set(family, state.family);
    const same = (other) =>
      other.program === state.program && other.values === state.values && ["", state.concepts].includes(other.concepts);
    preset.value = (!state.unseen?.length && initial.presets.find(([, other]) => same(other))?.[0]) || "";
  }

  function edit(changes, click = null) {
    state = { ...state, ...changes };
    syncControls();
    // A newer edit replaces one that still waits. Clicks build on each other, so all are kept.
    if (click === null) waiting.length = 0;
    waiting.push(click);
    if (!asking) drain();
  }

  async function drain() {
    asking = true;
    root.setAttribute("aria-busy", "true");
    while (waiting.length) {
      const [asked, click] = [state, waiting.shift()];
      const answer = await host.ask({ state: asked, click });
      if (state !== asked && (answer.error || waiting.includes(null))) continue;
      error.textContent = answer.error ?? "";
      error.hidden = !answer.error;
      root.classList.toggle("nesy-stale", Boolean(answer.error));
      program.setAttribute("aria-invalid", String(Boolean(answer.error)));
      if (answer.error) continue;
      // Worlds that were unticked for one program mean nothing for a program with other worlds.
      const inherited = state.unseen && state.unseen === shown.state.unseen;
      if (inherited && String(answer.table?.worlds) !== String(shown.table?.worlds)) {
        edit({ unseen: null });
        continue;
      }
      [state, shown, page] = [answer.state, answer, 0];
      syncControls();
      draw();
      host.save?.(state);
      announce(answer);
    }
    asking = false;
    root.setAttribute("aria-busy", "false");
  }

  // The table belongs to the last good answer, so a click on it returns from a broken program.
  const base = () => (error.hidden ? {} : shown.state);

  function switchSeen(world, seen) {
    const { worlds, seen: flags } = shown.table;
    const current = (asking && state.unseen) || worlds.filter((_, index) => !flags[index]);
    const unseen = current.filter((other) => other !== world);
    edit({ ...base(), unseen: seen ? unseen : [...unseen, world] });
  }

  function shortcutPanel(table) {
    const count = table.shortcuts.length;
    const turn = (by, name) =>
      button(by < 0 ? "‹" : "›", () => ((page = (page + by + count) % count), draw()), { "aria-label": name, "data-focus": name });
    const title = count ? `Shortcut ${page + 1} of ${table.more ? "the first " : ""}${count}` : "No world is misread";
    return html(
      "div",
      {},
      html("div", { class: "nesy-title" }, title, count > 1 && [turn(-1, "Previous shortcut"), turn(1, "Next shortcut")]),
      html("div", { class: "nesy-scroll" }, arrowPicture(table, table.shortcuts[page])),
      html("p", { class: "nesy-note" }, table.shortcuts[page]?.text),
    );
  }

  function tablePanel(table) {
    const grid = truthTable(table, (world) => edit(base(), world), switchSeen);
    const [down, across] = [table.names.slice(0, table.down), table.names.slice(table.down)];
    const layout = down.length ? `Rows: ${down.join(", ")}. Columns: ${across.join(", ")}. ` : "";
    return html(
      "div",
      {},
      html("div", { class: "nesy-title" }, "Truth table"),
      html("div", { class: "nesy-scroll" }, grid),
      html("p", { class: "nesy-note" }, `${layout}Click a label to change it. Untick a world to leave it out of training.`),
    );
  }

  function draw() {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.focus;
    const scrolled = [...pictures.querySelectorAll(".nesy-scroll")].map((box) => box.scrollLeft);
    status.textContent = shown.headline;
    pictures.classList.toggle("nesy-wide", !shown.table || shown.table.columns > 3);
    pictures.replaceChildren(
      ...(shown.table
        ? [tablePanel(shown.table), shortcutPanel(shown.table)]
        : [html("p", { class: "nesy-note" }, "There are too many worlds to draw.")]),
    );
    const confused = shown.confusion.filter(([, images]) => images.length > 1);
    const sets = confused.map(([world, images]) => html("div", {}, `${world} → ${images.join(" ")}`));
    const entries = [...shown.sections, ...(sets.length ? [["Confusion sets", sets]] : [])];
    details.replaceChildren(html("dl", {}, entries.flatMap(([title, words]) => [html("dt", {}, title), html("dd", {}, words)])));
    if (!host.kernel) offer.replaceChildren(...trainingOffer(shown, host));
    pictures.querySelectorAll(".nesy-scroll").forEach((box, index) => (box.scrollLeft = scrolled[index] ?? 0));
    [...root.querySelectorAll("[data-focus]")].find((node) => node.dataset.focus === focused)?.focus();
  }

  root.append(
    row(field("Program", program, "nesy-grow nesy-code"), field("Preset", preset)),
    row(field("Family", family, "nesy-grow"), field("Concepts", concepts, "nesy-code"), field("Values", values, "nesy-narrow")),
    notice,
    error,
    status,
    pictures,
    details,
    host.kernel ? trainer(initial, host) : offer,
  );
  syncControls();
  draw();
  host.start?.({
    say: (words) => (notice.textContent = words),
    restore: (saved) => edit({ ...initial.answer.state, ...saved }),
    families: initial.families.map(([name]) => name),
  });
};
