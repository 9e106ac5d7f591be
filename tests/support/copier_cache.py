"""Caches the work that Copier would repeat for every book that a test makes, about a second each."""

import copy
from functools import cache

import jinja2
from jinja2_ansible_filters import core_filters

from threadbook.commands.scaffold import init, render, update, update_plan


def install_caches(patch):
    _cache_compiled_templates(patch)
    _cache_yaml_filter(patch)
    _cache_renders(patch)


def _cache_compiled_templates(patch):
    """Compile each Jinja template once. Copier makes a new environment, with an empty cache, for each run."""
    compiled, compile_template = {}, jinja2.Environment.compile

    def compile_once(environment, source, *args, **options):
        if not isinstance(source, str):
            return compile_template(environment, source, *args, **options)
        # Environments share a lexer if their syntax settings are the same.
        settings = type(environment), environment.lexer, environment.autoescape, *environment.extensions
        key = settings, source, args, *options.items()
        if key not in compiled:
            compiled[key] = compile_template(environment, source, *args, **options)
        environment.preprocess(source)  # Copier's yield tag resets its state there
        return compiled[key]

    patch.setattr(jinja2.Environment, "compile", compile_once)


def _cache_yaml_filter(patch):
    """Parse each text once in the template's `from_yaml` filter, whose parser is pure Python."""
    parse = cache(core_filters.from_yaml)
    patch.setattr(core_filters, "from_yaml", lambda text: copy.deepcopy(parse(text)))


def _cache_renders(patch):
    """Let `init` and `update` render each version of the template once for each set of answers."""
    rendered = {}

    def render_once(version, *args, **options):
        key = repr((version.origin, version.repository is None, args, options))
        if key not in rendered:
            rendered[key] = render.render(version, *args, **options)
        return copy.deepcopy(rendered[key])

    for module in (init, update, update_plan):
        patch.setattr(module, "render", render_once)
