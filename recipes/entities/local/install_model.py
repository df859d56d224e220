"""Make a trained model the package's built-in one for its language.

    python install_model.py MODEL

It then uses the built-in grammar instead of a copy, and its card gets the credits of sources/LANGUAGE.md.
"""

import sys
from dataclasses import replace
from pathlib import Path

import msgspec

from lattice_ie.bundle import CARD_FILE
from lattice_ie.entities.model import BUILT_IN, load_model


def main() -> None:
    folder = Path(sys.argv[1])
    model = load_model(folder)
    language = model.settings.language
    settings = msgspec.structs.replace(model.settings, built_in_grammar=language)
    replace(model, settings=settings).save(BUILT_IN / language)
    sources = Path(__file__).parent.parent / "sources" / f"{language}.md"
    (BUILT_IN / language / CARD_FILE).write_text(f"{(folder / CARD_FILE).read_text()}\n{sources.read_text()}")


if __name__ == "__main__":
    main()
