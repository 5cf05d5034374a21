// Bars of probabilities, and a player that moves them through a training run.

function bars(names, roles) {
  const columns = names.map((name, index) => {
    const number = html("span", { class: "nesy-number" });
    const bar = html("span", { class: `nesy-bar nesy-${roles[index]}` });
    const column = html("div", {}, html("div", { class: "nesy-track" }, number, bar), html("span", {}, name));
    return { number, bar, column };
  });
  const crowded = names.length > 4 ? "nesy-crowded" : "";
  const node = html("div", { class: `nesy-bars ${crowded}`, role: "img" }, columns.map(({ column }) => column));
  const show = (values) => {
    columns.forEach(({ number, bar }, index) => {
      number.textContent = crowded && values[index] < 0.05 ? "" : values[index].toFixed(2);
      bar.style.height = `${78 * values[index]}%`;
    });
    node.setAttribute("aria-label", names.map((name, index) => `${name}: ${values[index].toFixed(2)}`).join(", "));
  };
  return { node, show };
}

function player(host) {
  let frames = [];
  let charts = [];
  let timer = null;
  const grid = html("div", { class: "nesy-panels" });
  const caption = html("p", { class: "nesy-caption" });
  const outcome = html("p", { class: "nesy-outcome", "aria-live": "polite" });
  const step = slider(0, 0, 1, 0, () => (pause(), show(Number(step.value))));
  const toggle = button("Play", () => (timer ? pause() : play()), { class: "nesy-main" });
  const key = [["truth", "true"], ["shortcut", "same label"], ["wrong", "other"]].map(([role, text]) =>
    html("span", {}, html("span", { class: `nesy-swatch nesy-${role}` }), text),
  );
  step.setAttribute("aria-label", "Training step");

  function show(index) {
    const frame = frames[index];
    if (!frame) return;
    step.value = index;
    charts.forEach((chart, panel) => chart.show(frame.rows[panel]));
    caption.textContent = `Step ${frame.step}: labels ${percent(frame.labels)} right, concepts ${percent(frame.concepts)}`;
    step.setAttribute("aria-valuetext", caption.textContent);
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    toggle.textContent = "Play";
  }

  function play() {
    if (Number(step.value) === frames.length - 1) show(0);
    toggle.textContent = "Pause";
    timer = setInterval(() => (Number(step.value) < frames.length - 1 ? show(Number(step.value) + 1) : pause()), 130);
  }

  function extend(more, words) {
    frames = [...frames, ...more];
    step.max = frames.length - 1;
    outcome.textContent = words ?? "";
    if (more.length) show(frames.length - 1);
  }

  function load(film) {
    pause();
    frames = [];
    charts = film.panels.map((panel) => bars(panel.bars, panel.roles));
    grid.classList.toggle("nesy-wide", film.panels[0].bars.length > 4);
    grid.replaceChildren(
      ...film.panels.map((panel, index) => {
        const digits = html("div", { class: "nesy-digits" }, panel.images.map((src) => html("img", { src, alt: "" })));
        return html("div", {}, html("div", { class: "nesy-title" }, digits, panel.title), charts[index].node);
      }),
    );
    extend(film.frames ?? [], film.outcome);
  }

  host.signal.addEventListener("abort", pause);
  const controls = html("div", { class: "nesy-controls" }, toggle, step);
  const node = html("div", { class: "nesy-player" }, controls, caption, grid, html("div", { class: "nesy-key" }, key), outcome);
  return { node, load, extend };
}
