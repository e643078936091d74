"""`sgplay games`: the catalog."""

import inspect
import json
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table

from sg_core import specs
from sg_env.catalog import CATALOG
from sg_env.converters.toy_text import toy_text_ids
from sg_env.formats import FORMATS


@dataclass
class Games:
    """List the games that can be named, with their parameters."""

    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        summaries = {name: (inspect.getdoc(make) or "").partition("\n")[0] for name, make in CATALOG.items()}
        parameters = {name: specs.defaults(make) for name, make in CATALOG.items()}
        if self.json:
            games = [{"name": name, "summary": summaries[name], "parameters": parameters[name]} for name in CATALOG]
            print(json.dumps({"games": games, "gymnasium": toy_text_ids(), "formats": list(FORMATS)}))
            return
        table = Table("Game", "What it is", "Parameters", box=None, pad_edge=False)
        table.columns[0].no_wrap, table.columns[0].style = True, "bold"
        for name in CATALOG:
            settings = (key if value is None else f"{key}={value}" for key, value in parameters[name].items())
            table.add_row(name, summaries[name], " ".join(settings))
        Console(markup=False, highlight=False, emoji=False).print(
            table,
            "\nSet parameters after a colon, as in garnet:states=50,kind=team. A game may also be a file "
            f"({', '.join(FORMATS)}), your own module:function, openspiel/NAME, or one of Gymnasium's "
            f"{', '.join(toy_text_ids())}. Every game takes discount, and horizon to end it after that many steps.",
        )
