"""From a book and its settings to a finished site."""

import sys

# jsonschema can do without this checker, which comes with JupyterLab and takes a second to import.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
