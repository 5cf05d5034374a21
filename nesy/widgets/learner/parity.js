// Is a sum of digits odd? A network learns by gradient descent, and a search anneals over clusters.

const PARITY = { sweeps: 50, stepsPerSweep: 20, searched: 1000, tested: 500, hot: 0.03, cold: 0.002 };

// Odd and even sums in turn, so that a constant answer gets exactly half of them right.
function paritySums({ digits, members, length }, split, count, random) {
  const term = () => {
    const digit = Math.floor(random() * digits.length);
    const image = Math.floor(random() * digits[digit][split].length);
    return { digit, pixels: digits[digit][split][image], cluster: members[digit][split][image] };
  };
  const sums = [];
  while (sums.length < count) {
    const terms = indices(length).map(term);
    const label = sum(terms.map(({ digit }) => digit)) % 2;
    if (label === sums.length % 2) sums.push({ terms, label });
  }
  return sums;
}

// The independent model with the semantic loss, on new sums at every step. It yields its test accuracy.
function* parityDescent(task, test, random) {
  const worlds = indices(2 ** task.length).map((w) => indices(task.length).map((i) => (w >> i) & 1));
  const parities = worlds.map((world) => world.reduce((a, b) => a ^ b));
  const byLabel = [0, 1].map((label) => indices(worlds.length).filter((w) => parities[w] === label).map((w) => [w, 1]));
  const net = network({ sizes: Array(task.length).fill(2), worlds }, "independent", random);
  const update = adam(Object.values(net.parameters), RATE);
  const read = (tape, sums) => net.logTable(tape, stacked(sums.flatMap(({ terms }) => terms).map(({ pixels }) => pixels)));
  while (true) {
    // The likeliest world has the likeliest parity, as the digits are independent.
    const { data, columns } = read(null, test);
    const answer = (n) => parities[largest(data.subarray(n * columns, (n + 1) * columns))];
    yield test.filter(({ label }, n) => answer(n) === label).length / test.length;
    for (let step = 0; step < PARITY.stepsPerSweep; step++) {
      const tape = [];
      const batch = paritySums(task, "train", BATCH, random);
      meanLoss(LOSSES.semantic, read(tape, batch), batch.map(({ label }) => byLabel[label]));
      rewind(tape);
      update();
    }
  }
}

// One chain of the library's annealing. It yields each cluster's value, and their test accuracy.
function* paritySearch(task, test, random) {
  const train = paritySums(task, "train", PARITY.searched, random);
  const values = indices(task.clusters).map(() => Math.floor(2 * random()));
  const answer = (terms) => terms.reduce((parity, { cluster }) => parity ^ values[cluster], 0);
  const accuracy = (sums) => sums.filter(({ terms, label }) => answer(terms) === label).length / sums.length;
  for (let sweep = 0; ; sweep++) {
    yield { values: [...values], accuracy: accuracy(test) };
    const temperature = PARITY.hot * (PARITY.cold / PARITY.hot) ** (sweep / (PARITY.sweeps - 1));
    for (const cluster of shuffled(indices(task.clusters), random)) {
      const before = accuracy(train);
      values[cluster] ^= 1;
      const chance = 1 / (1 + Math.exp((before - accuracy(train)) / temperature));
      if (random() > chance) values[cluster] ^= 1;
    }
  }
}

// Both are tested on the same sums, whose images are from the test split.
function* parityFrames(task, seed) {
  const test = paritySums(task, "test", PARITY.tested, generator(-1));
  const descent = parityDescent(task, test, generator(seed));
  const search = paritySearch(task, test, generator(~seed - 1));
  for (let sweep = 0; sweep <= PARITY.sweeps; sweep++) {
    const step = sweep * PARITY.stepsPerSweep;
    yield { sweep, sweeps: PARITY.sweeps, step, descent: descent.next().value, search: search.next().value };
  }
}
