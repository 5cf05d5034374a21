// A distribution over four worlds is a point in a tetrahedron, with a world at each corner.

views.tetrahedron = (root, initial) => {
  const CORNERS = [[-1, -1, 1], [-1, 1, -1], [1, -1, -1], [1, 1, 1]];
  const TRUTH = 1;
  // Where each example's other remapping sends the true world (0,1).
  const EXAMPLES = [["2", "XOR: flip both bits"], ["0", "Example 4.8: flip b only"]];
  const SIZE = 380;
  let tilt = 0.32;

  const example = menu(EXAMPLES, "2", draw);
  const paths = menu([["", "None"], ...initial.paths.map(({ name }) => name)], "", draw);
  const weight = slider(0, 1, 0.01, 0.5, draw);
  const turn = slider(-180, 180, 1, 24, draw);
  const picture = svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img", class: "nesy-turnable" });
  const chart = html("div");
  const verdict = html("p", { class: "nesy-outcome", "aria-live": "polite" });

  function project(shares) {
    const [x, y, z] = range(3).map((axis) => shares.reduce((sum, share, world) => sum + share * CORNERS[world][axis], 0));
    const angle = (turn.value * Math.PI) / 180;
    const [across, depth] = [x * Math.cos(angle) - y * Math.sin(angle), x * Math.sin(angle) + y * Math.cos(angle)];
    return [SIZE / 2 + 104 * across, SIZE / 2 - 104 * (z * Math.cos(tilt) + depth * Math.sin(tilt))];
  }

  const corner = (world) => range(4).map((other) => Number(other === world));
  const line = (points, className) => polyline(points.map(project), { class: className });
  const dot = (shares, r, className) => svg("circle", { cx: project(shares)[0], cy: project(shares)[1], r, class: className });

  function surface() {
    const STEPS = 12;
    return range(STEPS * STEPS).map((cell) => {
      const [i, j] = [Math.floor(cell / STEPS), cell % STEPS];
      const quad = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1], [i, j]];
      return line(quad.map(([a, b]) => independent(a / STEPS, b / STEPS)), "nesy-surface");
    });
  }

  function name(world) {
    const [x, y] = project(corner(world));
    const role = world === TRUTH ? " truth" : world === Number(example.value) ? " shortcut" : "";
    return svg("text", { x: Math.min(SIZE - 55, Math.max(55, x)), y: y + (y > SIZE / 2 ? 18 : -16) }, FOUR_WORLDS[world] + role);
  }

  function draw() {
    const [other, share] = [Number(example.value), Number(weight.value)];
    const mixture = range(4).map((world) => (world === TRUTH ? 1 - share : world === other ? share : 0));
    const nearest = independent(mixture[2] + mixture[3], mixture[1] + mixture[3]);
    const gap = Math.abs(mixture[0] * mixture[3] - mixture[1] * mixture[2]);
    const edges = range(4).flatMap((one) => range(one).map((two) => line([corner(one), corner(two)], "nesy-edge")));
    const runs = initial.paths.find((path) => path.name === paths.value)?.runs ?? [];
    picture.replaceChildren(
      ...surface(),
      ...edges,
      line([corner(TRUTH), corner(other)], "nesy-mixtures"),
      ...runs.flatMap((points) => [line(points, "nesy-path"), dot(points.at(-1), 4, "nesy-end")]),
      line([mixture, nearest], "nesy-gap"),
      dot(nearest, 4, "nesy-ring"),
      dot(mixture, 7, "nesy-point"),
      ...range(4).map(name),
    );
    const roles = range(4).map((world) => (world === TRUTH ? "truth" : world === other ? "shortcut" : "wrong"));
    const panel = (title, shares) => {
      const { node, show } = bars(FOUR_WORLDS, roles);
      show(shares);
      return html("div", {}, html("div", { class: "nesy-title" }, title), node);
    };
    chart.replaceChildren(panel("● The mixture", mixture), panel("○ Independent, with the same marginals", nearest));
    verdict.textContent =
      gap < 1e-9
        ? "On the surface: an independent model can express this mixture."
        : `Off the surface: an independent model with these marginals puts ${percent(2 * gap)} on worlds with the wrong label.`;
    picture.setAttribute("aria-label", `A tetrahedron with the saddle of independent distributions inside it. ${verdict.textContent}`);
  }

  picture.addEventListener("pointerdown", (event) => picture.setPointerCapture(event.pointerId));
  picture.addEventListener("pointermove", (event) => {
    if (!picture.hasPointerCapture(event.pointerId)) return;
    turn.value = ((Number(turn.value) + event.movementX + 540) % 360) - 180;
    tilt = Math.min(1.2, Math.max(-1.2, tilt + event.movementY / 150));
    draw();
  });

  root.append(
    row(field("Remappings", example), field("Recorded training on XOR", paths)),
    row(field("Weight of the shortcut", weight, "nesy-grow"), field("Turn (or drag the picture)", turn, "nesy-grow")),
    html("div", { class: "nesy-beside" }, picture, chart),
    verdict,
  );
  draw();
};
