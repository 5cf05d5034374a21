// The starvation paper's experiment, live: each group's accuracy with few images, and with more.

views.starver = (root, initial, host) => {
  const GROUPS = ["Threes", "Threes with the mark", "Eights", "Eights with the mark"];
  const UNSEEN = 1;
  const settings = { ...initial.settings };
  let [pool, frames, digits] = [null, null, null];

  const count = (n) => n.toLocaleString("en");
  const dials = [
    ["size", [200, 1000, 100], (n) => `Size: ${count(n)} images`],
    ["share", [0, 1, 0.1], (x) => `Share: ${percent(x)} of eights are marked`],
    ["strength", [0, 1, 0.1], (x) => `Strength of the mark: ${percent(x)}`],
  ].map(([name, limits, words]) => {
    const control = slider(...limits, settings[name], () => change({ [name]: control.valueAsNumber }));
    return { control, node: field("", control), words: () => words(settings[name]) };
  });
  const selection = menu(["typical", "random", "atypical"], settings.selection, () => change({ selection: selection.value }));
  const seed = html("input", { type: "number", min: 0, step: SEEDS, value: 0, oninput: () => change({}) });
  const progress = html("span", { class: "nesy-caption" });
  const outcome = html("p", { class: "nesy-outcome", "aria-live": "polite" });
  const [key, stage] = [html("div"), html("div", { class: "nesy-groups" })];

  function change(changes) {
    pool?.terminate();
    [pool, frames, outcome.textContent] = [null, null, ""];
    Object.assign(settings, changes);
    paint();
  }

  function train() {
    change({});
    const first = (seed.value = Math.min(999_999_999, Math.max(0, Math.round(seed.valueAsNumber) || 0)));
    const fail = (error) => mine === pool && (change({}), (outcome.textContent = `Training failed. ${error.message}`));
    const mine = (pool = workerPool(range(SEEDS).map((index) => first + index), receive, fail));
    loadDigits(host, initial.digits).then((found) => mine.train({ starving: settings, digits: (digits = found) }), fail);
    paint();
  }

  function receive(message) {
    frames = message.frames;
    paint();
    if (frames[0].epoch < frames[0].epochs) return;
    pool.terminate();
    const likeTraining = ({ trained, accuracy }) => mean(accuracy.map((x, group) => x * trained[group])) / mean(trained);
    const [usual, unseen] = [likeTraining, (set) => set.accuracy[UNSEEN]].map((measure) =>
      ["start", "grown"].map((set) => percent(mean(frames.map((frame) => measure(frame[set]))))).join(" to "),
    );
    const fell = frames.filter(({ start, grown }) => grown.accuracy[UNSEEN] < start.accuracy[UNSEEN]).length;
    outcome.textContent =
      `With ${count(settings.size - settings.start)} more ${settings.selection} images, accuracy on images like training went from ${usual}. ` +
      `On threes with the mark it went from ${unseen}, and it fell on ${fell} of ${SEEDS} seeds.`;
  }

  function bar(set, group, role) {
    const seeds = frames?.map((frame) => frame[set].accuracy[group]) ?? [];
    const ticks = seeds.map((x) => html("i", { style: `bottom: ${100 * x}%` }));
    const filled = html("div", { class: `nesy-bar nesy-${role}`, style: `height: ${frames ? 100 * mean(seeds) : 0}%` });
    return html("div", {}, html("div", { class: "nesy-track" }, filled, ticks), frames ? percent(mean(seeds)) : "–");
  }

  function picture(group) {
    const pixels = digits ? Float32Array.from(digits[group >> 1].test[1]) : new Float32Array(SIDE ** 2);
    if (group % 2) for (const at of settings.mark) pixels[at] = settings.strength;
    return digitCanvas(pixels);
  }

  function paint() {
    for (const { control, node, words } of dials) control.setAttribute("aria-valuetext", (node.firstChild.textContent = words()));
    progress.textContent = frames ? `Epoch ${frames[0].epoch} of ${frames[0].epochs}` : pool ? "Starting…" : "Not trained yet.";
    key.replaceChildren(swatches({ few: `Trained on ${settings.start} images`, truth: `Trained on ${count(settings.size)}` }));
    const cards = GROUPS.map((name, group) =>
      html(
        "div",
        { class: group === UNSEEN && "nesy-unseen", role: "group", "aria-label": name },
        html("div", { class: "nesy-bars" }, bar("start", group, "few"), bar("grown", group, "truth")),
        picture(group),
        html("b", {}, name),
        group === UNSEEN && "never in training",
      ),
    );
    stage.replaceChildren(...cards);
  }

  host.signal.addEventListener("abort", () => pool?.terminate());
  const note =
    `A bar is the mean test accuracy of ${SEEDS} seeds, and a tick is one seed. Both training sets get the same number of epochs. ` +
    "The network has one hidden layer of 48, reads MNIST digits of 14×14, and trains in your browser.";
  const controls = html(
    "div",
    {},
    dials.map(({ node }) => node),
    row(field("Added images", selection), field("First seed", seed, "nesy-tiny")),
    html("div", { class: "nesy-controls" }, button("Train", train, { class: "nesy-main" }), progress),
  );
  root.append(html("div", { class: "nesy-beside" }, controls, html("div", {}, key, stage)), outcome, html("p", { class: "nesy-note" }, note));
  paint();
  loadDigits(host, initial.digits).then((found) => ((digits = found), paint()), (error) => (outcome.textContent = error.message));
};
