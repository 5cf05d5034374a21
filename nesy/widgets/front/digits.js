// The small MNIST digits that the page trains on, and a pad on which the reader draws one.

const SIDE = 14;
const digitCache = new Map();

function unpacked(text) {
  const bytes = atob(text);
  const pixels = new Float32Array(2 * bytes.length);
  for (let i = 0; i < bytes.length; i++) {
    pixels[2 * i] = (bytes.charCodeAt(i) >> 4) / 15;
    pixels[2 * i + 1] = (bytes.charCodeAt(i) & 15) / 15;
  }
  return range(pixels.length / SIDE ** 2).map((n) => pixels.subarray(n * SIDE ** 2, (n + 1) * SIDE ** 2));
}

// For each of the digits `values`, its `train` and `test` images.
function loadDigits(host, values) {
  const load = async (value) => {
    const { train, test, error } = await host.digit(value);
    if (!error) return { train: unpacked(train), test: unpacked(test) };
    digitCache.delete(value);
    throw new Error("The digits could not be loaded.");
  };
  return Promise.all(values.map((value) => digitCache.get(value) ?? digitCache.set(value, load(value)).get(value)));
}

function digitCanvas(pixels) {
  const canvas = html("canvas", { width: SIDE, height: SIDE });
  const image = new ImageData(SIDE, SIDE);
  pixels.forEach((ink, i) => image.data.set([255 * ink, 255 * ink, 255 * ink, 255], 4 * i));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// As MNIST was made: the ink fills 20 of 28 pixels, and its centre of mass is in the middle.
function asDigit(canvas) {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const ink = range(data.length / 4).filter((i) => data[4 * i] > 30).map((i) => [i % width, Math.floor(i / width), data[4 * i] / 255]);
  const pixels = new Float32Array(SIDE ** 2);
  if (!ink.length) return pixels;
  const total = ink.reduce((sum, point) => sum + point[2], 0);
  const centre = [0, 1].map((axis) => ink.reduce((sum, point) => sum + point[axis] * point[2], 0) / total);
  const extent = Math.max(...[0, 1].map((axis) => 1 + Math.max(...ink.map((p) => p[axis])) - Math.min(...ink.map((p) => p[axis]))));
  const scale = (SIDE * 20) / 28 / Math.max(extent, width / 4);
  for (const point of ink) {
    const [x, y] = [0, 1].map((axis) => Math.floor((point[axis] - centre[axis]) * scale + SIDE / 2));
    if (x >= 0 && x < SIDE && y >= 0 && y < SIDE) pixels[y * SIDE + x] += point[2] * scale ** 2;
  }
  return pixels.map((value) => Math.min(1, value));
}

// It shows a test digit until the reader draws over it.
function digitPad(name, onChange) {
  const WIDTH = 112;
  const canvas = html("canvas", { width: WIDTH, height: WIDTH, role: "img", "aria-label": `A pad to draw ${name} on` });
  const pen = Object.assign(canvas.getContext("2d", { willReadFrequently: true }), { strokeStyle: "white", lineWidth: 11, lineCap: "round" });
  const pad = { canvas, pixels: null, drawn: false, set, clear };
  let last = null;

  function set(pixels) {
    Object.assign(pad, { pixels, drawn: false });
    pen.drawImage(digitCanvas(pixels), 0, 0, WIDTH, WIDTH);
  }

  function clear() {
    set(new Float32Array(SIDE ** 2));
    onChange();
  }

  function stroke(event) {
    if (!last) return;
    const point = [event.offsetX, event.offsetY].map((x) => (x * WIDTH) / canvas.clientWidth);
    pen.beginPath();
    pen.moveTo(...(last.length ? last : [point[0] - 0.1, point[1]]));
    pen.lineTo(...point);
    pen.stroke();
    [last, pad.pixels] = [point, asDigit(canvas)];
    onChange();
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (!pad.drawn) pen.fillRect(0, 0, WIDTH, WIDTH);
    [pad.drawn, last] = [true, []];
    canvas.setPointerCapture(event.pointerId);
    stroke(event);
  });
  canvas.addEventListener("pointermove", stroke);
  canvas.addEventListener("lostpointercapture", () => (last = null));
  return pad;
}

// A pad for each concept. `ask` sends their pixels to the trained network, whose answer comes to `show`.
function drawingBoard(lesson, digits, ask) {
  const any = (items) => items[Math.floor(Math.random() * items.length)];
  const read = () => ask(Float32Array.from(pads.flatMap((pad) => [...pad.pixels])));
  const pads = lesson.names.map((name) => digitPad(name, read));
  const captions = pads.map(() => html("span"));
  const words = html("p", { class: "nesy-drawn", "aria-live": "polite" });

  function deal() {
    const world = any(lesson.worlds.filter((_, w) => lesson.seen[w]));
    pads.forEach((pad, i) => pad.set(any(digits[world[i]].test)));
  }

  function show({ marginals, labels }) {
    const best = (shares) => shares.indexOf(Math.max(...shares));
    marginals.forEach((shares, i) => {
      const [digit, name] = [best(shares), lesson.values[i][best(shares)]];
      captions[i].textContent = `${lesson.names[i]} = ${name === String(digit) ? name : `${name}, the digit ${digit}`} (${percent(shares[digit])})`;
    });
    words.textContent = `So the label is ${lesson.spellings[best(labels)]} (${percent(labels[best(labels)])}).`;
  }

  deal();
  const cells = pads.map((pad, i) => html("div", {}, pad.canvas, captions[i], button("Clear", pad.clear, { "aria-label": `Clear ${lesson.names[i]}` })));
  const node = html(
    "div",
    { class: "nesy-board" },
    html("div", { class: "nesy-title" }, "Draw a digit over one of these", button("Other digits", () => (deal(), read()))),
    html("div", { class: "nesy-pads" }, cells),
    words,
  );
  return { node, read, show };
}
