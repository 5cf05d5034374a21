// Usage: node precompile.mjs FOLDER OUT
// Starts Python as the page does, from the files in FOLDER. For each of the two archives there, it
// writes to OUT the bytecode of the modules that were imported, and the parser's tables beside ours.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, out] = process.argv.slice(2).map((path) => resolve(path));
const { loadPyodide } = await import(pathToFileURL(join(folder, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL: `${folder}/` });
pyodide.unpackArchive(new Uint8Array(readFileSync(join(folder, "nesy.zip"))), "zip");
pyodide.mountNodeFS("/out", out);
pyodide.runPython(`
import importlib.util, marshal, os, pathlib, shutil, sys
from nesy.logic.language import syntax
from nesy.widgets import answers

syntax.CACHE = "grammar.pickle"
for preset in answers.PRESETS.values():
    answers.answer_json(answers.json.dumps({"state": preset}))
roots = {"nesy.zip": os.getcwd(), "python_stdlib.zip": next(p for p in sys.path if p.endswith(".zip"))}
for module in list(sys.modules.values()):
    file, loader = getattr(module, "__file__", None) or "", getattr(module, "__loader__", None)
    if file.endswith("/__init__.py") and "exports" in vars(module):
        continue  # nesy.lazy reads such a package's names from its source.
    for archive, root in roots.items():
        if file.startswith(root + "/") and file.endswith(".py") and hasattr(loader, "get_data"):
            target = pathlib.Path("/out", archive, file.removeprefix(root + "/") + "c")
            target.parent.mkdir(parents=True, exist_ok=True)
            code = compile(loader.get_data(file), file, "exec", dont_inherit=True)
            target.write_bytes(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
shutil.copyfile(syntax.CACHE, "/out/nesy.zip/" + syntax.CACHE)
`);
