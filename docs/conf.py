"""How Sphinx builds the site for `make docs`."""

import jinja2

import sg_agents
import sg_env
from sg_env.catalog import CATALOG

project = "sgplay"
release = sg_agents.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]

html_theme = "furo"
html_title = f"sgplay {release}"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_show_copyright = html_show_sourcelink = False
smartquotes_action = "D"  # dashes only: quoted values must stay as they are typed
myst_heading_anchors = 4

default_role = "py:obj"  # `name` in a docstring is code, and a link if the reference has that name
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
autodoc_typehints = "none"  # the aliases would be spelled out in full; the docstrings give types and shapes
toc_object_entries_show_parents = "hide"
add_module_names = False

for name in ("parallel_env", "env", "gym_env", "vector_env"):
    getattr(sg_env, name).__name__ = name  # or autodoc would say only "alias of" their classes


def fill_in_registries(app, page, source):
    """The reference lists whatever is registered, so a new game or learner needs no entry by hand."""
    if page.startswith("reference/"):
        source[0] = jinja2.Template(source[0]).render(games=CATALOG, learners=sg_agents.LEARNERS)


def keep_first_line(app, what, name, value, options, lines):
    """Napoleon takes what precedes a colon in an attribute's first line for its type. An empty comment goes first."""
    if lines and what in ("attribute", "property"):
        lines[:0] = ["..", ""]


def setup(app):
    app.connect("autodoc-process-docstring", keep_first_line, priority=400)
    app.connect("source-read", fill_in_registries)
