// A program's decision diagram, with the paths to one label picked out. Python lays out the layers.

views.diagram = (root, initial, host) => {
  const [LEFT, WIDTH, ROW] = [96, 440, 46];
  let [waiting, asking] = [undefined, false];
  const edited = () => ((preset.value = ""), ask(null));
  const program = html("input", { type: "text", value: initial.state.program, oninput: edited, spellcheck: "false", autocapitalize: "off" });
  const values = html("input", { type: "number", min: 2, placeholder: "auto", value: initial.state.values, oninput: edited });
  const preset = menu([["", "Your own"], ...initial.presets.map(([name]) => name)], "", () => {
    if (!preset.value) return;
    const [text, count] = initial.presets.find(([name]) => name === preset.value)[1];
    [program.value, values.value] = [text, count ?? ""];
    ask(null);
  });
  const label = slider(0, 0, 1, 0, () => ask(label.valueAsNumber));
  const labelField = field("Label", label);
  const notice = html("p", { class: "nesy-note" });
  const error = html("pre", { class: "nesy-error", role: "alert", hidden: true });
  const status = html("p", { role: "status" });
  const picture = svg("svg", { role: "img" });

  // A newer question replaces one that still waits.
  async function ask(place) {
    waiting = place;
    if (asking) return;
    asking = true;
    root.setAttribute("aria-busy", "true");
    while (waiting !== undefined) {
      const question = { state: { program: program.value, values: values.value === "" ? null : values.valueAsNumber }, draw: waiting };
      waiting = undefined;
      const answer = await host.ask(question, (words) => (notice.textContent = words));
      if (waiting === undefined) draw(answer);
    }
    asking = false;
    root.removeAttribute("aria-busy");
  }

  function draw(answer) {
    [error.hidden, error.textContent] = [!answer.error, answer.error ?? ""];
    root.classList.toggle("nesy-stale", Boolean(answer.error));
    if (answer.error) return;
    Object.assign(label, { max: answer.widths.at(-1) - 1, value: answer.place });
    labelField.firstChild.textContent = `Label: ${answer.label}`;
    label.setAttribute("aria-valuetext", answer.label);
    status.textContent = answer.words;
    const at = (depth, node) => [LEFT + (WIDTH * (node + 0.5)) / answer.nodes[depth].length, 16 + ROW * depth];
    const last = answer.names.length;
    const edges = [...answer.edges].sort((a, b) => a[3] - b[3]).flatMap(([depth, from, to, used, read]) => {
      const [start, end] = [at(depth, from), at(depth + 1, to)];
      const line = polyline([start, end], { class: used ? "nesy-used" : "nesy-edge" });
      line.append(svg("title", {}, `${answer.names[depth]} = ${read.join(" or ")}`));
      const few = answer.edges.filter((edge) => edge[0] === depth && edge[3]).length <= 10 && read.length <= 3;
      const [x, y] = [0, 1].map((axis) => 0.4 * start[axis] + 0.6 * end[axis]);
      return used && few ? [line, svg("text", { x, y, class: "nesy-value" }, read.join(","))] : [line];
    });
    const layers = answer.nodes.flatMap((nodes, depth) => {
      const [width, y] = [answer.widths[depth], at(depth, 0)[1]];
      const count = `${nodes.length < width ? `${nodes.length} of ` : ""}${width.toLocaleString("en")}`;
      return [
        svg("text", { x: 0, y: y - 6, class: "nesy-layer" }, (answer.names[depth] ?? "label").slice(0, 12)),
        svg("text", { x: 0, y: y + 9, class: "nesy-count" }, count),
        ...nodes.map((used, node) => svg("circle", { cx: at(depth, node)[0], cy: y, r: 4.5, class: used ? "nesy-used" : "" })),
      ];
    });
    const leaves = answer.leaves.map((text, leaf) => svg("text", { x: at(last, leaf)[0], y: at(last, leaf)[1] + 17 }, text));
    picture.setAttribute("viewBox", `0 0 ${LEFT + WIDTH} ${44 + ROW * last}`);
    picture.setAttribute("aria-label", `A decision diagram that reads ${answer.names.join(", ")}. ${answer.words}`);
    picture.replaceChildren(...edges, ...layers, ...leaves);
  }

  const fields = row(field("Program", program, "nesy-grow nesy-code"), field("Values", values, "nesy-narrow"), field("Example", preset));
  const key = html("p", { class: "nesy-note" }, "Beside each layer is the concept that it reads, and its number of nodes. Blue paths lead to the label.");
  root.append(fields, labelField, notice, error, status, html("div", { class: "nesy-pictures" }, picture), key);
  draw(initial.answer);
};
