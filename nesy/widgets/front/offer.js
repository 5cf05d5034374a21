// On the site: how to train the editor's program with PyTorch, in a terminal or a notebook.

function trainingOffer(answer, state, host) {
  const { line, support } = answer.command;
  const flags = ["model", "loss", "seed"].filter((name) => state[name] !== TRAINING[name]).map((name) => ` --${name} ${state[name]}`);
  const separate = familyOf(answer) === "shared" ? "" : " --family separate";
  const file = support && html("a", { href: `data:text/csv,${encodeURIComponent(support)}`, download: "seen.csv" }, "seen.csv");
  // JSON's strings and lists are Python's too.
  const python = (value) => new Map([[null, "None"], [true, "True"], [false, "False"]]).get(value) ?? JSON.stringify(value);
  const unseen = state.unseen?.map((world) => world.split(",").map(Number)) ?? null;
  const settings = Object.entries({ beta: state.program, concepts: state.concepts, values: state.values, family: state.family, unseen, learned: state.learned });
  const cell = settings.map(([name, value]) => `${name} = ${python(value)}`).join("\n");
  const save = async (event) => {
    event.preventDefault();
    const notebook = await fetch(host.notebook).then((response) => response.json());
    notebook.cells.find(({ metadata }) => metadata.tags?.includes("parameters")).source = cell;
    const href = URL.createObjectURL(new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" }));
    html("a", { href, download: "playground.ipynb" }).click();
  };
  // A page that is opened from a file may not fetch the notebook, to write the program into it.
  const writes = location.protocol !== "file:";
  const link = html("a", { href: host.notebook, download: true, ...(writes ? { onclick: save } : {}) }, `this page as a notebook${writes ? ", with your program in it" : ""}`);
  return [
    html("p", {}, "In a terminal:"),
    html("pre", { class: "nesy-command" }, line + separate + flags.join("")),
    file && html("p", {}, "Save the seen worlds beside it first: ", file),
    html("p", {}, "Or download ", link, ". In any other copy, such as Colab’s, make this its second cell of code:"),
    html("pre", {}, cell),
  ].filter(Boolean);
}
