This file is left out, and is no manifest.
