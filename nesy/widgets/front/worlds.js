// The editor's two pictures of the worlds, on one grid: the truth table, and a shortcut's arrows.

function truthTable(table, onLabel, onSeen) {
  const values = (index, from, to) => table.worlds[index].split(",").slice(from, to).join(",");
  const heading = (scope, index, from, to) => {
    const names = table.names.slice(from, to).join(",");
    const short = names.length < 4 && table.columns <= 4;
    return html("th", { scope, title: names }, names && (short ? `${names}=` : "") + values(index, from, to));
  };
  const cell = (index) => {
    const world = table.worlds[index];
    const label = button(table.labels[index], () => onLabel(world), {
      "aria-label": `Label of (${world}): ${table.labels[index]}`,
      "data-focus": `label ${world}`,
    });
    const seen = html("input", {
      type: "checkbox",
      checked: Boolean(table.seen[index]),
      "aria-label": `(${world}) is seen in training`,
      "data-focus": `seen ${world}`,
      onchange: (event) => onSeen(world, event.target.checked),
    });
    return html("td", { class: table.seen[index] ? "" : "nesy-unseen" }, html("div", {}, label, seen));
  };
  const rows = range(table.worlds.length / table.columns).map((r) =>
    html("tr", {}, heading("row", r * table.columns, 0, table.down), range(table.columns).map((c) => cell(r * table.columns + c))),
  );
  const head = html("tr", {}, html("td"), range(table.columns).map((c) => heading("col", c, table.down)));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
}

function arrowPicture(table, shortcut) {
  const rows = table.worlds.length / table.columns;
  const packed = table.names.length > 3 && !/\d\d/.test(table.worlds.at(-1));
  const spelled = table.worlds.map((world) => (packed ? world.replaceAll(",", "") : `(${world})`));
  const width = Math.max(table.columns > 4 ? 64 : 130, 32 + 8 * spelled.at(-1).length);
  const height = table.columns > 4 ? 50 : 84;
  const centre = (index) => [((index % table.columns) + 0.5) * width, (Math.floor(index / table.columns) + 0.5) * height];
  const head = uniqueId();
  const names = spelled.map((world, index) => {
    const [x, y] = centre(index);
    return svg("text", { x, y, class: table.seen[index] ? "" : "nesy-faint" }, world);
  });
  const arrows = (shortcut?.arrows ?? []).map(([from, to]) => {
    const [[x1, y1], [x2, y2]] = [centre(from), centre(to)];
    const length = Math.hypot(x2 - x1, y2 - y1);
    const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
    // Stop at an ellipse around each name, and bend so that a swap shows as two arrows.
    const gap = 1 / Math.hypot(dx / (3 + 4 * spelled[from].length), dy / 13);
    const [bendX, bendY] = [-dy * 4, dx * 4];
    const start = [x1 + dx * gap + bendX, y1 + dy * gap + bendY];
    const end = [x2 - dx * gap + bendX, y2 - dy * gap + bendY];
    const middle = [(x1 + x2) / 2 + 4 * bendX, (y1 + y2) / 2 + 4 * bendY];
    return svg("path", { d: `M${start} Q${middle} ${end}`, class: "nesy-arrow", "marker-end": `url(#${head})` });
  });
  const marker = svg(
    "marker",
    { id: head, viewBox: "0 0 8 8", refX: 6, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
    svg("path", { d: "M0,0 L8,4 L0,8 z", class: "nesy-arrowhead" }),
  );
  const size = { viewBox: `0 0 ${width * table.columns} ${height * rows}`, width: width * table.columns };
  const words = shortcut ? `Arrows from each world to its reading. ${shortcut.text}` : "The worlds, with no arrows.";
  return svg("svg", { ...size, role: "img", "aria-label": words }, marker, arrows, names);
}
