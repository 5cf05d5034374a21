// Runs the widgets on the static site. It is bundled after their front ends, in the same scope.

const STATIC = new URL(".", document.currentScript.src);
const PATIENCE = 8000;
const OFFLINE = "Only the presets have recorded answers here.";

// Recorded data comes as scripts, since a page opened from a file may not fetch.
const recordings = new Map();
function recording(name) {
  if (!recordings.has(name)) {
    const load = (resolve) => {
      const onerror = () => (recordings.delete(name), resolve({ error: "The recording could not be loaded." }));
      const onload = () => resolve(window.nesyRecordings[name]);
      document.head.append(html("script", { src: new URL(`recordings/${name}.js`, STATIC), onload, onerror }));
    };
    recordings.set(name, new Promise(load));
  }
  return recordings.get(name);
}

function whyNoPython() {
  if (!PYODIDE) return "This copy of the book was built without Pyodide, which needs npm, so it cannot analyse new programs.";
  if (location.protocol === "file:") return "To analyse your own programs, serve the book: run make serve in the project.";
  return null;
}

// nesy.logic in a worker. A question that takes too long costs the worker, and never the page.
function python(say, root) {
  let worker, ready, finish;

  function boot() {
    root.dataset.python = "loading";
    say("Loading Python into the page. Edits are answered when it is ready.");
    worker = new Worker(new URL("python/worker.js", STATIC), { type: "module" });
    ready = new Promise((resolve) => {
      worker.onerror = () => resolve(false);
      worker.onmessage = ({ data }) => ("ready" in data ? resolve(data.ready) : finish?.(data.answer));
    }).then((works) => {
      root.dataset.python = works ? "ready" : "failed";
      say(works ? "" : `Python could not be loaded. ${OFFLINE}`);
      return works;
    });
  }

  function cutOff() {
    worker.terminate();
    finish({ error: "This program is too heavy for the page, and was cut off. The command nesy analyse allows it more time." });
    boot();
  }

  async function ask(question) {
    if (!(await ready)) return { error: `Python could not be loaded. ${OFFLINE}` };
    return new Promise((resolve) => {
      const timer = setTimeout(cutOff, PATIENCE);
      finish = (answer) => (clearTimeout(timer), (finish = null), resolve(answer));
      worker.postMessage(JSON.stringify(question));
    });
  }

  boot();
  return { ask, isReady: () => root.dataset.python === "ready" };
}

function toLink(state) {
  const link = new URLSearchParams({ program: state.program, family: state.family });
  if (state.concepts) link.set("concepts", state.concepts);
  if (state.values !== null) link.set("values", state.values);
  if (state.unseen !== null) link.set("unseen", state.unseen.join("_"));
  return `#${link}`;
}

// The state in the address: undefined if there is none, and null if it is mangled.
function fromLink(families) {
  const text = location.hash.slice(1);
  if (!text || document.getElementById(text)) return undefined;
  try {
    decodeURIComponent(text);
  } catch {
    return null;
  }
  const { program, family = "shared", concepts = "", values, unseen, ...others } = Object.fromEntries(new URLSearchParams(text));
  const worlds = unseen?.split("_").filter(Boolean) ?? null;
  const sound = program && families.includes(family) && /^\d{1,9}$/.test(values ?? "2") && !Object.keys(others).length;
  if (!sound || worlds?.some((world) => !/^\d+(,\d+)*$/.test(world))) return null;
  return { program, family, concepts, values: values === undefined ? null : Number(values), unseen: worlds };
}

function editorHost(block) {
  const missing = whyNoPython();
  const notes = { python: missing ? `${missing} ${OFFLINE}` : "", link: "" };
  let editor, engine, linked;
  const say = (changes) => editor.say(Object.values(Object.assign(notes, changes)).join(" ").trim());
  const mangled = () => {
    say({ link: "The link could not be read, so this is the default program." });
    editor.restore({});
  };

  function openLink() {
    linked = fromLink(editor.families);
    if (linked === null) mangled();
    else if (linked) editor.restore(linked);
  }

  async function answerTo(question) {
    if (!engine?.isReady() && question.click === null) {
      const { program, concepts, values, family, unseen } = question.state;
      const found = (await recording("answers"))[JSON.stringify([program, concepts, values, family, unseen])];
      if (found) return found;
    }
    return engine ? engine.ask(question) : { error: `${missing} ${OFFLINE}` };
  }

  return {
    notebook: document.querySelector("a.nesy-colab")?.href ?? new URL(`../notebooks/${block.dataset.notebook}`, STATIC),
    start(hooks) {
      editor = hooks;
      say({});
      if (!missing) engine = python((words) => say({ python: words }), block);
      addEventListener("hashchange", openLink);
      openLink();
    },
    async ask(question) {
      const fromAddress = linked?.program === question.state.program;
      linked = undefined;
      const answer = await answerTo(question);
      if (fromAddress && answer.error && engine?.isReady()) mangled();
      return answer;
    },
    save(state) {
      if (notes.link && toLink(state) !== block.dataset.first) say({ link: "" });
      history.replaceState(null, "", toLink(state));
    },
  };
}

// Python is loaded at the first question, so that a reader who only looks downloads none of it.
function diagramHost(block) {
  let engine;
  return { ask: (question, say) => (whyNoPython() ? { error: whyNoPython() } : (engine ??= python(say, block)).ask(question)) };
}

document.addEventListener("DOMContentLoaded", () => {
  for (const block of document.querySelectorAll(".nesy-widget")) {
    const initial = JSON.parse(block.querySelector("script").textContent);
    const { view } = block.dataset;
    if (view === "editor") block.dataset.first = toLink(initial.answer.state);
    const host = { editor: editorHost, diagram: diagramHost }[view]?.(block);
    mount(block, view, initial, host ?? { ask: ({ split }) => recording(`atlas-${split}`) });
    block.dataset.drawn = "true";
  }
});
