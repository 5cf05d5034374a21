// Recorded runs of the two-bit programs. Each program's recordings are fetched when first shown.

views.atlas = (root, initial, host) => {
  const { chosen } = initial;
  const loaded = new Map();
  const film = player(host);
  const note = html("p", { class: "nesy-note", "aria-live": "polite" });
  const program = menu(initial.programs, chosen.split, () => show());
  const [model, loss, seed] = ["model", "loss", "seed"].map((name) => menu(initial.choices[name], chosen[name], () => show()));
  const RECORDED = "This is a recording of real training, made by the command nesy atlas.";
  let turn = 0;

  async function show(remark = "") {
    const [split, mine] = [program.value, ++turn];
    if (!loaded.has(split)) loaded.set(split, host.ask({ split }));
    const films = await loaded.get(split);
    if (films.error) loaded.delete(split);
    if (mine !== turn) return;
    note.textContent = films.error ?? `${RECORDED} ${remark}`;
    film.node.hidden = Boolean(films.error);
    if (!films.error) film.load(films[`${model.value} ${loss.value} ${seed.value}`]);
  }

  if (initial.follow) {
    follow(host, (answer) => {
      const name = Object.fromEntries(initial.programs)[answer.split];
      if (name && !answer.partial) {
        program.value = answer.split;
        const same = [name, "xor"].includes(answer.state.program.trim());
        show(same ? "" : `Your program groups the four worlds just as ${name} does, so it trains alike.`);
        return;
      }
      turn += 1;
      film.node.hidden = true;
      const elsewhere = host.kernel ? "Press Train in the editor" : "Use the command or the notebook that the editor offers";
      note.textContent = `There is no recording of your program. ${elsewhere}, or choose a recorded one here.`;
    });
  }

  const choices = [field("Recorded β", program), field("Model", model), field("Loss", loss), field("Seed", seed, "nesy-narrow")];
  root.append(row(choices), film.node, note);
  film.load(initial.film);
  note.textContent = RECORDED;
};
