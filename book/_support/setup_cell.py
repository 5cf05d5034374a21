# This cell installs the project if it is missing, and lets Colab show its widgets.
import importlib.util
import subprocess
import sys

REPOSITORY = ""  # The project's git address.
if importlib.util.find_spec("nesy") is None:
    if not REPOSITORY:
        raise RuntimeError(
            "nesy is not installed. Run `pip install .` in a clone of the "
            "project, or set REPOSITORY above to its git address."
        )
    pip = [sys.executable, "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, f"git+{REPOSITORY}"], check=True)
    importlib.invalidate_caches()
if "google.colab" in sys.modules:
    colab = importlib.import_module("google.colab.output")
    colab.enable_custom_widget_manager()
