// One seed's training on real digits, and its figures on test digits.

const BATCH = 32;
const RATE = 0.003;
const IMAGES_PER_VALUE = 4;
const NEIGHBOURS = 60;
const COMMITTED = 2 / 3;

const pick = (items, random) => items[Math.floor(random() * items.length)];
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((best, number, i) => (number > numbers[best] ? i : best), 0);

function stacked(images) {
  const rows = matrix(images.length, PIXELS, false);
  images.forEach((pixels, row) => rows.data.set(pixels, row * PIXELS));
  return rows;
}

// `digits[value][split]` is a list of images. One is drawn for each concept of each world.
const imagesOf = (worlds, digits, split, random) => stacked(worlds.flat().map((value) => pick(digits[value][split], random)));

// The images of `pool` that are most like `image`, by the angle between their pixels.
function nearest(image, pool) {
  const scored = pool.map((other) => {
    let [product, square] = [0, 0];
    for (let i = 0; i < PIXELS; i++) {
      product += image[i] * other[i];
      square += other[i] ** 2;
    }
    return { other, likeness: product / Math.sqrt(square) };
  });
  scored.sort((a, b) => b.likeness - a.likeness);
  return scored.slice(0, NEIGHBOURS).map(({ other }) => other);
}

// A training label is drawn from p(y|c). Test labels are the likeliest ones.
function labelOf(lesson, w, random) {
  if (lesson.chances[w].includes(1)) return lesson.labels[w];
  let left = random();
  return Math.max(0, lesson.chances[w].findIndex((chance) => (left -= chance) < 0));
}

const seenWorlds = (lesson) => indices(lesson.worlds.length).filter((w) => lesson.seen[w]);

// The same test examples for every seed and step, and equally many of each seen world.
function probeOf(lesson, digits) {
  const seen = seenWorlds(lesson);
  const each = Math.max(8, Math.ceil(200 / seen.length));
  const truths = seen.flatMap((w) => Array(each).fill(w));
  return { truths, each, images: imagesOf(truths.map((w) => lesson.worlds[w]), digits, "test", generator(-1)) };
}

// A few fixed training examples of each labelled value. A pin is [concept or null, value]. A network
// would learn so few by heart, so each label also reaches the images that look most like its own.
function labelledExamples(lesson, pins, digits, random) {
  const chosen = pins.flatMap(([pinned, value]) => {
    const places = seenWorlds(lesson).flatMap((w) =>
      lesson.worlds[w].flatMap((shown, i) => (shown === value && [null, i].includes(pinned) ? [[lesson.worlds[w], i, value]] : [])),
    );
    return indices(IMAGES_PER_VALUE).map(() => pick(places, random));
  });
  if (!chosen.length) return null;
  const images = imagesOf(chosen.map(([world]) => world), digits, "train", random);
  const starts = chosen.map(([world, i], n) => (n * world.length + i) * PIXELS);
  const clusters = chosen.map(([, i], n) => {
    const shown = new Set(seenWorlds(lesson).map((w) => lesson.worlds[w][i]));
    const pool = [...shown].flatMap((value) => digits[value].train);
    return nearest(images.data.subarray(starts[n], starts[n] + PIXELS), pool);
  });
  return () => {
    clusters.forEach((cluster, n) => images.data.set(pick(cluster, random), starts[n]));
    return { images, values: chosen.map(([, ...pair]) => pair) };
  };
}

function beliefOf(lesson, chances, probabilities) {
  const marginals = lesson.sizes.map((size) => Array(size).fill(0));
  const labels = lesson.spellings.map(() => 0);
  for (let w = 0; w < probabilities.length; w++) {
    for (let y = 0; y < labels.length; y++) labels[y] += chances[w][y] * probabilities[w];
    for (let i = 0; i < marginals.length; i++) marginals[i][lesson.worlds[w][i]] += probabilities[w];
  }
  return { probabilities, marginals, labels };
}

function startRun(lesson, settings, digits, probe, seed) {
  const random = generator(seed);
  const net = network(lesson, settings.model, random);
  const update = adam(Object.values(net.parameters), RATE);
  // Its own generator, so that a seed has the same batches with labels and without.
  const labelled = labelledExamples(lesson, settings.pins, digits, generator(~seed - 1));
  const seen = seenWorlds(lesson);
  const stays = (image, [pinned, value]) =>
    seen.every((w) => lesson.worlds[w].every((shown, i) => shown !== value || ![null, i].includes(pinned) || lesson.worlds[image[w]][i] === value));
  const allowed = lesson.remappings.filter((image) => settings.pins.every((pin) => stays(image, pin)));
  let [step, mixing] = [0, allowed];

  function trainTo(last) {
    for (; step < last; step++) {
      const drawn = indices(BATCH).map(() => pick(seen, random));
      const batch = { images: imagesOf(drawn.map((w) => lesson.worlds[w]), digits, "train", random), labels: drawn.map((w) => labelOf(lesson, w, random)) };
      objective(lesson, settings, net, batch, labelled?.(), step < settings.steps / 2);
      update();
    }
  }

  function beliefs(images, refit) {
    const { data, rows, columns } = net.logTable(null, images);
    const own = indices(rows).map((n) => Float64Array.from(data.subarray(n * columns, (n + 1) * columns)).map(Math.exp));
    const chances = chancesOf(lesson, net.logChances?.(null));
    if (settings.model !== "remapping-mixture") return own.map((row) => beliefOf(lesson, chances, row));
    if (refit) {
      // A network that reads unseen worlds is mixed over only the remappings that keep its labels.
      const read = own.map(largest);
      mixing = allowed.filter((image) => read.filter((w) => lesson.outcomes[image[w]] === lesson.outcomes[w]).length >= 0.95 * rows);
    }
    return own.map((row) => beliefOf(lesson, chances, mixed(row, mixing)));
  }

  return { trainTo, frame: () => ({ step, ...measured(lesson, probe, beliefs(probe.images, true)) }), read: (images) => beliefs(images, false)[0] };
}

// Accuracies, and the mean belief for each seen world and for each true value of each concept.
function measured(lesson, { truths, each }, beliefs) {
  const rows = new Map(truths.map((w) => [w, lesson.worlds.map(() => 0)]));
  const values = lesson.sizes.map((size) => indices(size).map(() => Array(size).fill(0)));
  // What each example gives to its own likeliest reading, summed as the beliefs are.
  const sureRows = new Map(truths.map((w) => [w, 0]));
  const sureValues = lesson.sizes.map((size) => Array(size).fill(0));
  const byLabel = lesson.spellings.map(() => [0, 0]);
  beliefs.forEach(({ probabilities, marginals, labels }, n) => {
    const [w, row] = [truths[n], rows.get(truths[n])];
    probabilities.forEach((p, other) => (row[other] += p / each));
    sureRows.set(w, sureRows.get(w) + Math.max(...probabilities) / each);
    lesson.worlds[w].forEach((value, i) => {
      marginals[i].forEach((p, other) => (values[i][value][other] += p));
      sureValues[i][value] += Math.max(...marginals[i]);
    });
    byLabel[lesson.labels[w]][0] += largest(labels) === lesson.labels[w];
    byLabel[lesson.labels[w]][1] += 1;
  });
  const total = (row) => sum(row) || 1;
  const normalised = (row) => row.map((p) => p / total(row));
  return {
    labels: sum(byLabel.map(([right]) => right)) / truths.length,
    weakest: Math.min(...byLabel.filter(([, count]) => count).map(([right, count]) => right / count)),
    rows: [...rows.values()],
    values: values.map((concept) => concept.map((row) => normalised(row))),
    sureRows: [...sureRows.values()],
    sureValues: sureValues.map((concept, i) => concept.map((sure, value) => sure / total(values[i][value]))),
  };
}

// Each of the rows of readings, as the first whose readings overlap its own by more than half.
const firstAlike = (rows) => rows.map((row) => rows.findIndex((other) => sum(row.map((p, v) => Math.min(p, other[v]))) > 0.5));

// What a run has learned, and each [seen world, its reading] that differs, by their places.
function verdictOf(lesson, settings, frame) {
  if (frame.labels < 0.8 || frame.weakest < 0.5) return { kind: "unfit" };
  const seen = seenWorlds(lesson);
  const place = new Map(lesson.worlds.map((world, w) => [String(world), w]));
  const arrowsTo = (readings) => seen.map((w, n) => [w, readings[n]]).filter(([w, read]) => w !== read);
  // An independent network reads each image alone, so all of a value's examples speak for it.
  const alone = !["joint", "autoregressive"].includes(settings.model);
  if (lesson.learned) {
    const firsts = frame.values.map(firstAlike);
    const merged = alone ? seen.map((w) => place.get(String(lesson.worlds[w].map((value, i) => firsts[i][value])))) : firstAlike(frame.rows).map((n) => seen[n]);
    if (seen.some((w, n) => lesson.outcomes[w] !== lesson.outcomes[seen[merged.indexOf(merged[n])]])) return { kind: "unfit" };
    if (arrowsTo(merged).length) return { kind: "merged", arrows: arrowsTo(merged) };
  }
  const shares = seen.map((w, n) => (alone ? lesson.worlds[w].map((value, i) => frame.values[i][value]) : [frame.rows[n]]));
  const readings = shares.map((rows) => (alone ? place.get(String(rows.map(largest))) : largest(rows[0])));
  const sure = seen.flatMap((w, n) => (alone ? lesson.worlds[w].map((value, i) => frame.sureValues[i][value]) : [frame.sureRows[n]]));
  const unsettled = shares.flat().map((row, n) => [Math.max(...row), sure[n]]).filter(([share]) => share < COMMITTED);
  if (unsettled.length) {
    // As in the library: do the examples differ more than each one doubts?
    const [agreement, sureness] = [0, 1].map((k) => sum(unsettled.map((pair) => pair[k])) / unsettled.length);
    return { kind: sureness >= COMMITTED && sureness - agreement > 1 - sureness ? "inconsistent" : "hedged" };
  }
  if (!lesson.learned && seen.some((w, n) => lesson.outcomes[readings[n]] !== lesson.outcomes[w])) return { kind: "unfit" };
  const arrows = arrowsTo(readings);
  return { kind: !arrows.length ? "truth" : lesson.learned ? "renamed" : "shortcut", arrows };
}
