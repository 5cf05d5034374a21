// Loads Pyodide and nesy.logic, then answers the editor's questions.
import { loadPyodide } from "./pyodide.mjs";

try {
  const download = fetch(new URL("nesy.zip", import.meta.url)).then((response) => response.arrayBuffer());
  const [pyodide, archive] = await Promise.all([loadPyodide(), download]);
  pyodide.unpackArchive(archive, "zip");
  const answer = pyodide.pyimport("nesy.widgets.answers").answer_json;
  const syntax = pyodide.pyimport("nesy.logic.language.syntax");
  syntax.CACHE = "grammar.pickle";
  // The reader's first edit should not wait for the parser.
  syntax.parse("a");
  onmessage = ({ data }) => {
    try {
      postMessage({ answer: JSON.parse(answer(data)) });
    } catch (error) {
      postMessage({ answer: { error: `The analysis failed: ${String(error).trim().split("\n").at(-1)}` } });
    }
  };
  postMessage({ ready: true });
} catch {
  postMessage({ ready: false });
}
