"""Sphinx settings. Nothing that the site shows comes from another host."""

from docutils import nodes
from latex2mathml.converter import convert

project = html_title = "citecurve"
copyright = "The citecurve developers"
extensions = ["myst_nb"]
html_theme = "furo"
html_static_path = ["."]
exclude_patterns = ["*.py", "__pycache__"]
html_css_files = ["site.css"]
html_copy_source = False
# Summaries are fetched by script, which browsers refuse for a site opened from disk.
html_show_search_summary = False
html_math_renderer = "mathml"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_code_prompt_show = "Show code"
nb_code_prompt_hide = "Hide code"


def write_math(translator, node):
    """Browsers draw MathML themselves, so maths needs no script."""
    block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if block else "inline")
    translator.body.append(f'<div class="equation">{mathml}</div>' if block else mathml)
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_math, None), (write_math, None))
