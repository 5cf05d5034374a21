// The starvation paper's experiment on two digits, of which only the second ever has a mark in training.

const STARVING = { epochs: 10, scoringEpochs: 2, batch: 16, rate: 0.002 };

function shuffled(items, random) {
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [result[i], result[j]] = [result[j], result[i]];
  }
  return result;
}

// The groups are numbered 2 × label + mark, so group 1 is the one that training never shows.
function exampleOf(pixels, label, marked, { mark, strength }) {
  const image = Float32Array.from(pixels);
  if (marked) for (const at of mark) image[at] = strength;
  return { image, label, group: 2 * label + marked };
}

function classifier(seed) {
  const net = network({ sizes: [2], worlds: [[0], [1]] }, "independent", generator(seed));
  const update = adam(Object.values(net.parameters), STARVING.rate);
  const read = (tape, examples) => net.logTable(tape, stacked(examples.map(({ image }) => image)));
  return {
    epoch(examples, random) {
      const order = shuffled(examples, random);
      for (let first = 0; first < order.length; first += STARVING.batch) {
        const [tape, batch] = [[], order.slice(first, first + STARVING.batch)];
        meanLoss(LOSSES.semantic, read(tape, batch), batch.map(({ label }) => [[label, 1]]));
        rewind(tape);
        update();
      }
    },
    // With two classes, the paper's error ‖p − y‖ is √2 times the probability of the wrong one.
    errors(examples) {
      const { data } = read(null, examples);
      return examples.map(({ label }, n) => Math.SQRT2 * Math.exp(data[2 * n + 1 - label]));
    },
  };
}

// A random start, and the same start grown to `size` by the selection, with each group's share kept.
function trainingSets(digits, settings, seed) {
  const { size, share, selection } = settings;
  const random = generator(~seed - 1);
  const counts = (total, marked = Math.round((share * total) / 2)) => [total / 2, 0, total / 2 - marked, marked];
  const piles = digits.flatMap(({ train }, label) => {
    const [images, marked] = [shuffled(train, random), label * Math.round(share * train.length)];
    return [images.slice(marked), images.slice(0, marked)].map((some, mark) => some.map((pixels) => exampleOf(pixels, label, mark, settings)));
  });
  const [first, last] = [counts(settings.start), counts(size)];
  let rest = piles.map((pile, group) => pile.slice(first[group]));
  if (selection !== "random") {
    const [scorer, sign] = [classifier(seed), selection === "typical" ? 1 : -1];
    for (let epoch = 0; epoch < STARVING.scoringEpochs; epoch++) scorer.epoch(piles.flat(), random);
    rest = rest.map((pile) => {
      const errors = pile.length ? scorer.errors(pile) : [];
      return indices(pile.length).sort((a, b) => sign * (errors[a] - errors[b])).map((n) => pile[n]);
    });
  }
  const start = piles.flatMap((pile, group) => pile.slice(0, first[group]));
  return [start, [...start, ...rest.flatMap((pile, group) => pile.slice(0, last[group] - first[group]))]];
}

// After each epoch, every group's test accuracy for the start's network and for the grown set's.
function* starved(digits, settings, seed) {
  const tests = digits.flatMap(({ test }, label) => [0, 1].map((mark) => test.map((pixels) => exampleOf(pixels, label, mark, settings))));
  const learners = trainingSets(digits, settings, seed).map((examples) => ({ examples, net: classifier(seed), random: generator(seed + 1e9) }));
  for (let epoch = 1; epoch <= STARVING.epochs; epoch++) {
    const [start, grown] = learners.map(({ examples, net, random }) => {
      net.epoch(examples, random);
      return {
        trained: indices(4).map((group) => examples.filter((example) => example.group === group).length),
        accuracy: tests.map((group) => net.errors(group).filter((error) => error < Math.SQRT1_2).length / group.length),
      };
    });
    yield { epoch, epochs: STARVING.epochs, start, grown };
  }
}
